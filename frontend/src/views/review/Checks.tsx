import { RefreshCw } from "lucide-react";
import type { ReactNode } from "react";
import { useAction, useIsOperator } from "@/gateway/queries";
import type { CaseResult, Check } from "@/protocol/generated";
import type { Kind } from "@/shell/addresses";
import { count } from "@/text/format";
import { Badge } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { Fold } from "@/ui/Fold";
import { Section } from "@/ui/Section";
import { Cases } from "./Cases";
import type { ReviewProps } from "./props";
import { CHECK_NAMES, isCode, Mark, markOf } from "./verdicts";

const UNITS: Partial<Record<Check["name"], string>> = { replay: "call", second_opinions: "input" };

export function Checks({ id, review }: ReviewProps) {
  const { checks, verification_id } = review.verification;
  const tally = Object.entries(Object.groupBy(checks, markOf))
    .map(([status, some]) => `${some.length} ${status}`)
    .join(", ");
  const verify = useAction("extension.verify");
  const action = (
    <span className="flex flex-wrap items-center justify-end gap-x-3 gap-y-1">
      <span className="text-muted">{tally}</span>
      {useIsOperator() && (
        <Button small icon={RefreshCw} busy={verify.isPending} onClick={() => verify.mutate(id)}>
          {review.summary.state === "rejected" ? "Reopen and check" : "Check again"}
        </Button>
      )}
    </span>
  );
  return (
    <Section title="Checks" action={action}>
      <ul key={verification_id} className="card divide-y">
        {checks.map((check) => (
          <li key={check.name}>
            <CheckRow
              kind={id.kind}
              check={check}
              actions={(result) => <Ruling id={id} review={review} check={check} result={result} />}
            />
          </li>
        ))}
      </ul>
    </Section>
  );
}

interface RowProps {
  kind: Kind;
  check: Check;
  actions(result: CaseResult): ReactNode;
}

function CheckRow({ kind, check, actions }: RowProps) {
  const layout = "flex w-full items-center gap-2.5 px-3 py-2.5";
  const summary = (
    <>
      <Mark status={markOf(check)} className="mt-0.5 self-start" />
      <span className="flex min-w-0 flex-1 gap-x-2 max-sm:flex-col">
        <span className="w-28 shrink-0 font-medium">{CHECK_NAMES[check.name]}</span>
        <span className="min-w-0 wrap-anywhere whitespace-pre-wrap text-muted">{check.detail}</span>
      </span>
      {check.changed > 0 && (
        <span className="flex max-sm:hidden">
          <Badge tone="warning">
            {check.changed} {isCode(kind) ? "changed" : "to judge"}
          </Badge>
        </span>
      )}
      {check.total > 0 && (
        <span className="shrink-0 text-xs text-muted tabular-nums max-sm:hidden">
          {count(check.total, UNITS[check.name] ?? "case")}
        </span>
      )}
    </>
  );
  if (!check.cases.length) return <div className={layout}>{summary}</div>;
  // Second opinions list only the inputs on which they differ.
  const hidden = check.name === "second_opinions" ? 0 : check.total - check.cases.length;
  return (
    <Fold
      summary={summary}
      summaryClassName={`${layout} gap-2.5! hover:bg-hover`}
      defaultOpen={check.cases.some(needsALook)}
    >
      <Cases kind={kind} results={check.cases} check={check.name} actions={actions} />
      {hidden > 0 && (
        <p className="border-t bg-sunken px-3 py-2 text-xs text-muted">
          {count(hidden, "more case")} not listed.
        </p>
      )}
    </Fold>
  );
}

const needsALook = (result: CaseResult) => !["passed", "noted", "skipped"].includes(result.status);

/** The buttons of a case on which an operator can rule. */
function Ruling({ id, review, check, result }: ReviewProps & { check: Check; result: CaseResult }) {
  const target = { kind: id.kind, name: id.name, case_id: result.case_id };
  const settle = useAction("extension.cases.settle");
  const verify = useAction("extension.verify");
  const retire = useAction("extension.cases.retire", { onSuccess: () => verify.mutate(id) });
  const askedToRetire = result.status === "failed" && review.verification.retire.includes(result.case_id);
  const isOpen =
    result.status === "disputed" || (result.status === "noted" && review.summary.state === "proposed");
  const [isRight, whose] =
    check.name === "second_opinions"
      ? ["The others are right", "the others’"]
      : ["The examiner is right", "the examiner’s"];

  if (!useIsOperator() || !(askedToRetire || isOpen)) return null;
  return (
    <div className="col-span-full flex flex-wrap items-center gap-2 md:col-start-2">
      {askedToRetire ? (
        <>
          <Button
            small
            busy={retire.isPending || verify.isPending}
            onClick={() => retire.mutate({ ...target, reason: review.verification.reason })}
          >
            Retire this case
          </Button>
          <span className="text-xs text-muted">The author says that it no longer holds.</span>
        </>
      ) : (
        <>
          <Button
            small
            disabled={settle.isPending}
            onClick={() => settle.mutate({ ...target, ruling: "uphold" })}
          >
            {result.status === "noted" ? `Require ${whose} answer` : isRight}
          </Button>
          {result.status === "disputed" && (
            <Button
              small
              disabled={settle.isPending}
              onClick={() => settle.mutate({ ...target, ruling: "dismiss", digest: review.summary.digest })}
            >
              The {id.kind} is right
            </Button>
          )}
        </>
      )}
    </div>
  );
}
