/** A skill or an agent is judged by doing the same tasks with it and with what is live. */
import clsx from "clsx";
import type { Trials } from "@/protocol/generated";
import { compact, count } from "@/text/format";
import { Badge } from "@/ui/Badge";
import { Section } from "@/ui/Section";
import { totalOf } from "./evidence";
import type { ReviewProps } from "./props";

export function Comparison({ id, review: { verification } }: ReviewProps) {
  const total = totalOf(verification.checks);
  if (!total) return null;
  const { cases, runs, passes, live_passes, tokens, live_tokens, loads } = total;
  const without = id.kind === "skill" ? "Without it" : "The default agent";
  const partial = verification.checks.some((check) => check.total > check.cases.length);
  const verdict =
    passes > live_passes ? (
      <Badge tone="success">Better</Badge>
    ) : passes < live_passes ? (
      <Badge tone="danger">Worse</Badge>
    ) : (
      <Badge tone="warning">No better</Badge>
    );
  return (
    <Section title="Compared with what was live" action={verdict}>
      <div className="card">
        <dl className="space-y-2.5 p-3">
          <Side ours label="This version" passes={passes} runs={runs} tokens={tokens} />
          <Side
            label={verification.base ? "The live version" : without}
            passes={live_passes}
            runs={runs}
            tokens={live_tokens}
          />
        </dl>
        <p className="border-t bg-sunken px-3 py-2 text-xs text-soft">
          {count(cases, partial ? "listed case" : "case")} and {count(runs, "run")} on each side: a small
          difference may be chance.{" "}
          {loads === 0 ? (
            <span className="font-medium text-warning">
              The skill was never loaded, so any difference is not due to its instructions.
            </span>
          ) : (
            loads !== null && `The skill was loaded in ${count(loads, "run")}.`
          )}
        </p>
      </div>
    </Section>
  );
}

interface SideProps extends Pick<Trials, "passes" | "runs" | "tokens"> {
  label: string;
  ours?: boolean;
}

function Side({ label, passes, runs, tokens, ours }: SideProps) {
  return (
    <div className="flex gap-x-3 max-sm:flex-col">
      <dt className={clsx("w-32 shrink-0", ours ? "font-medium" : "text-soft")}>{label}</dt>
      <dd className="flex flex-1 items-center gap-3 text-right whitespace-nowrap tabular-nums">
        <span aria-hidden className="h-2 flex-1 overflow-hidden rounded-full bg-selected">
          <span
            className={clsx("block h-full rounded-full", ours ? "bg-accent-fill" : "bg-muted")}
            style={{ width: `${(100 * passes) / runs}%` }}
          />
        </span>
        <span className="min-w-26">
          {passes} of {runs} passed
        </span>
        <span className="min-w-22 text-muted">{compact(tokens)} tokens</span>
      </dd>
    </div>
  );
}

/** The runs of one case. */
export function Runs({
  trials: { runs, passes, live_passes, tokens, live_tokens, loads },
}: {
  trials: Trials;
}) {
  return (
    <>
      <p
        className={clsx(
          "font-medium",
          passes < live_passes ? "text-danger" : passes < runs && "text-warning",
        )}
      >
        {passes} of {runs}, against {live_passes}
      </p>
      <p className="text-muted">
        {compact(tokens)} tokens, against {compact(live_tokens)}
      </p>
      {loads !== null && (
        <p className={loads ? "text-muted" : "text-warning"}>
          {loads ? `Loaded in ${loads}` : "Never loaded"}
        </p>
      )}
    </>
  );
}
