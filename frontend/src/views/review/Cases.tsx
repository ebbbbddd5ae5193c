import clsx from "clsx";
import { Fragment, type ReactNode, useState } from "react";
import type { CaseResult, Check } from "@/protocol/generated";
import type { Kind } from "@/shell/addresses";
import { count } from "@/text/format";
import { Answers } from "./Answers";
import { stepsOf } from "./evidence";
import { Requests } from "./Requests";
import { Runs } from "./Trials";
import { Mark } from "./verdicts";

const COLUMNS = "grid grid-cols-[1rem_1fr_1fr] gap-x-2.5 px-3 md:grid-cols-[1rem_1.4fr_1fr_1fr]";
const HIGHLIGHTS: Partial<Record<CaseResult["status"], string>> = {
  failed: "bg-danger-tint text-danger",
  disputed: "bg-warning-tint text-warning",
  unfixed: "bg-warning-tint text-warning",
  changed: "bg-warning-tint text-warning",
};

type Headings = [given: string, expected: string, actual: string];

/** These checks have other answers in place of an expectation. */
const COMPARED: Partial<Record<Check["name"], Headings>> = {
  replay: ["Input", "Answered before", "Answers now"],
  second_opinions: ["Input", "The others answer", "It answers"],
};
const HEADINGS: Record<Kind, Headings> = {
  tool: ["Input", "Expected", "Actual"],
  skill: ["Task", "Expected", "Runs that passed"],
  agent: ["Task", "Expected", "Runs that passed"],
  environment: ["Action", "Expected", "Actual"],
};

interface Props {
  kind: Kind;
  results: CaseResult[];
  check: Check["name"];
  actions(result: CaseResult): ReactNode;
}

/** Expected beside actual. While some cases need a look, those that passed are kept out of their way. */
export function Cases({ kind, results, check, actions }: Props) {
  const [all, setAll] = useState(false);
  const notable = results.filter(
    (result) => result.status in HIGHLIGHTS || ["noted", "fixed"].includes(result.status),
  );
  const shown = all || !notable.length ? results : notable;
  const headings = COMPARED[check] ?? HEADINGS[kind];
  return (
    <div className="border-t bg-sunken text-xs">
      <div aria-hidden className={clsx(COLUMNS, "pt-2 font-medium text-muted max-md:hidden")}>
        {headings.map((heading) => (
          <span key={heading} className="first:col-start-2">
            {heading}
          </span>
        ))}
      </div>
      <ul className="divide-y">
        {shown.map((result) => (
          <li key={result.case_id} className={clsx(COLUMNS, "gap-y-1.5 py-2")}>
            <Case kind={kind} result={result} headings={headings} />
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

function Case({ kind, result, headings }: { kind: Kind; result: CaseResult; headings: Headings }) {
  const { status, expected, actual, detail, trials } = result;
  const onlyRequests = result.request_changes.length > 0 && expected === actual;
  const steps = kind === "environment" ? stepsOf(result) : [{ ...result, decisive: true }];
  return (
    <>
      <Mark status={status} className="m-px mt-0.5 size-3.5" />
      {steps.map((step, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a case's steps never change, and may repeat
        <Fragment key={index}>
          <Cell label={headings[0]} className="col-start-2 max-md:col-span-2">
            {steps.length > 1 && <span className="mr-2 text-muted tabular-nums">{index + 1}</span>}
            <Value text={step.given} />
          </Cell>
          <Cell label={headings[1]} className="max-md:col-start-2">
            <Value text={step.expected} />
          </Cell>
          <Cell label={headings[2]}>
            {trials ? (
              <Runs trials={trials} />
            ) : (
              <Value
                text={step.actual}
                highlight={step.decisive && !onlyRequests ? HIGHLIGHTS[status] : undefined}
              />
            )}
          </Cell>
        </Fragment>
      ))}
      <Answers result={result} />
      {detail && detail !== `Expected ${expected}, got ${actual}.` && (
        <p className="col-span-full col-start-2 wrap-anywhere whitespace-pre-wrap text-soft">{detail}</p>
      )}
      <Requests result={result} />
    </>
  );
}

/** Where there is no room for columns, each cell bears its own heading. */
function Cell({ label, className, children }: { label: string; className?: string; children: ReactNode }) {
  return (
    <div className={clsx("min-w-0", className)}>
      <span className="block text-muted md:sr-only">{label}: </span>
      {children}
    </div>
  );
}

function Value({ text, highlight }: { text: string; highlight?: string }) {
  const Tag = highlight ? "mark" : "span";
  return (
    <Tag
      className={clsx(
        "font-mono wrap-anywhere whitespace-pre-wrap",
        highlight && "-mx-1 rounded-sm box-decoration-clone px-1 py-0.5 font-medium",
        highlight,
      )}
    >
      {text}
    </Tag>
  );
}
