import clsx from "clsx";
import { Bot, Cpu, Hand, Wrench } from "lucide-react";
import type { Span } from "@/state/spans";
import { duration } from "@/text/format";
import { Section } from "@/ui/Section";

const KINDS = {
  model: { icon: Cpu, fill: "bg-accent-fill" },
  tool: { icon: Wrench, fill: "bg-success" },
  agent: { icon: Bot, fill: "bg-muted" },
  person: { icon: Hand, fill: "bg-warning" },
};
const COLUMNS =
  "grid grid-cols-[minmax(0,2fr)_3fr_3.5rem] items-center gap-3 px-3 sm:grid-cols-[12rem_1fr_4.5rem]";
const INDENT_REM = 0.75;

/** @param nowMs Where spans that have not ended are drawn to. */
export function Waterfall({ spans, nowMs }: { spans: Span[]; nowMs: number }) {
  const beganMs = spans[0]?.startMs ?? nowMs;
  const totalMs =
    spans.reduce((latest, span) => Math.max(latest, span.endMs ?? nowMs), beganMs + 1) - beganMs;
  const share = (ms: number) => `${(100 * ms) / totalMs}%`;
  return (
    <Section title="Model and tool calls" hint={spans.length ? undefined : "It has made none."}>
      <div hidden={!spans.length} className="card">
        <div aria-hidden className={clsx(COLUMNS, "h-8 border-b bg-sunken text-xs text-muted tabular-nums")}>
          <span className="col-start-2 flex justify-between">
            <span>0</span>
            <span className="max-sm:hidden">{duration(totalMs / 2)}</span>
            <span>{duration(totalMs)}</span>
          </span>
        </div>
        <ol className="py-1">
          {spans.map(({ id, kind, label, depth, startMs, endMs, failed }) => {
            const { icon: Icon, fill } = KINDS[kind];
            const ms = Math.max(0, (endMs ?? nowMs) - startMs);
            return (
              <li key={id} className={clsx(COLUMNS, "h-7 hover:bg-hover")}>
                <span
                  className={clsx("flex items-center gap-2", failed && "text-danger")}
                  style={{ paddingLeft: `${depth * INDENT_REM}rem` }}
                >
                  <Icon role="img" aria-label={kind} className={clsx("size-3.5", !failed && "text-muted")} />
                  <span className="truncate">
                    {label}
                    {failed && " (failed)"}
                  </span>
                </span>
                <span className="relative h-full border-x">
                  <span
                    className={clsx(
                      "absolute top-2 h-3 min-w-0.5 rounded-xs",
                      failed ? "bg-danger-fill" : fill,
                      endMs === null && "animate-pulse",
                    )}
                    style={{ left: share(startMs - beganMs), width: share(ms) }}
                  />
                </span>
                <span className="text-right text-xs whitespace-nowrap text-muted tabular-nums">
                  {duration(ms)}
                </span>
              </li>
            );
          })}
        </ol>
      </div>
    </Section>
  );
}
