import clsx from "clsx";
import { type ReactNode, useState } from "react";
import type { CaseResult, Trials } from "@/protocol/generated";
import { compact, count } from "@/text/format";
import { Mark } from "./verdicts";

const COLUMNS = "grid grid-cols-[1rem_1fr_1fr] gap-x-2.5 px-3 md:grid-cols-[1rem_1.4fr_1fr_1fr]";
const HIGHLIGHTS: Partial<Record<CaseResult["status"], string>> = {
  failed: "bg-danger-tint text-danger",
  disputed: "bg-warning-tint text-warning",
  changed: "bg-warning-tint text-warning",
};

interface Props {
  results: CaseResult[];
  /** Recorded calls have an earlier answer in place of an expectation. */
  replay: boolean;
  actions(result: CaseResult): ReactNode;
}

/** Expected beside actual. While some cases need a look, those that passed are kept out of their way. */
export function Cases({ results, replay, actions }: Props) {
  const [all, setAll] = useState(false);
  const notable = results.filter((result) => result.status in HIGHLIGHTS);
  const shown = all || !notable.length ? results : notable;
  const [before, after] = replay ? ["Answered before", "Answers now"] : ["Expected", "Actual"];
  return (
    <div className="border-t bg-sunken text-xs">
      <div aria-hidden className={clsx(COLUMNS, "pt-2 font-medium text-muted")}>
        <span className="col-start-2 max-md:hidden">Input</span>
        <span className="max-md:col-start-2">{before}</span>
        <span>{after}</span>
      </div>
      <ul className="divide-y">
        {shown.map((result) => (
          <li key={result.case_id} className={clsx(COLUMNS, "gap-y-1.5 py-2")}>
            <Mark status={result.status} className="m-px mt-0.5 size-3.5" />
            <Value label="Input" text={result.given} className="max-md:col-span-2" />
            <Value label={before} text={result.expected} className="max-md:col-start-2" />
            <Value label={after} text={result.actual} highlight={HIGHLIGHTS[result.status]} />
            {result.trials && (
              <p className="col-span-full col-start-2 text-soft">{describe(result.trials)}</p>
            )}
            {result.detail && (
              <p className="col-span-full col-start-2 wrap-anywhere whitespace-pre-wrap text-soft">
                {result.detail}
              </p>
            )}
            {actions(result)}
          </li>
        ))}
      </ul>
      {shown.length < results.length && (
        <button
          type="button"
          className="w-full border-t py-1.5 pl-9.5 text-left text-muted -outline-offset-2 hover:text-ink"
          onClick={() => setAll(true)}
        >
          Show {count(results.length - shown.length, "other case")}
        </button>
      )}
    </div>
  );
}

interface ValueProps {
  label: string;
  text: string;
  highlight?: string;
  className?: string;
}

function Value({ label, text, highlight, className }: ValueProps) {
  return (
    <p className={clsx("min-w-0 font-mono wrap-anywhere whitespace-pre-wrap", className)}>
      <span className="sr-only">{label}: </span>
      <span
        className={clsx(
          highlight && "-mx-1 rounded-sm box-decoration-clone px-1 py-0.5 font-medium",
          highlight,
        )}
      >
        {text}
      </span>
    </p>
  );
}

function describe({ runs, passes, live_passes, tokens, live_tokens, loads }: Trials): string {
  const loaded = loads === null ? "" : ` It was loaded in ${loads} of them.`;
  return (
    `Passed ${passes} of ${count(runs, "run")} on ${compact(tokens)} tokens, against ${live_passes} on ` +
    `${compact(live_tokens)} with what is live.${loaded}`
  );
}
