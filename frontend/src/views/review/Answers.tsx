import clsx from "clsx";
import type { CaseResult } from "@/protocol/generated";

/** What the examiner and each second author make of one input, side by side. */
export function Answers({ result: { answers } }: { result: CaseResult }) {
  if (!answers.length) return null;
  return (
    <dl className="col-span-full col-start-2 grid grid-cols-[repeat(auto-fit,minmax(8rem,1fr))] gap-1.5">
      {answers.map(({ source, answer, agrees }) => (
        <div key={source} className="min-w-0 rounded-sm border px-2 py-1">
          <dt className="text-muted">
            {source}
            {agrees && " agrees"}
          </dt>
          <dd className={clsx("font-mono wrap-anywhere whitespace-pre-wrap", agrees && "text-muted")}>
            {answer}
          </dd>
        </div>
      ))}
    </dl>
  );
}
