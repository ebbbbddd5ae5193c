import type { CaseResult } from "@/protocol/generated";

type Sent = Pick<CaseResult, "requests"> & Partial<Pick<CaseResult, "request_changes">>;

/** What a run asked of the version's hosts, and how that differs from what an earlier version asked. */
export function Requests({ result: { requests, request_changes = [] } }: { result: Sent }) {
  return (
    <>
      <Lines label="Sends differently" lines={request_changes} className="bg-warning-tint text-warning" />
      <Lines label="Requests" lines={requests} className="text-soft" />
    </>
  );
}

function Lines({ label, lines, className }: { label: string; lines: string[]; className: string }) {
  if (!lines.length) return null;
  return (
    <div className="col-span-full col-start-2 min-w-0">
      <span className="text-muted">{label}</span>
      <ul aria-label={label} className="mt-0.5 space-y-0.5 font-mono wrap-anywhere">
        {lines.map((line, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: the lines never change, and may repeat
          <li key={index} className={`-mx-1 w-fit rounded-sm px-1 ${className}`}>
            {line}
          </li>
        ))}
      </ul>
    </div>
  );
}
