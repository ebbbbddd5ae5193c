import clsx from "clsx";
import { Bot, Cpu, Hand, Wrench } from "lucide-react";
import { useState } from "react";
import type { Span } from "@/state/spans";
import { cost, duration } from "@/text/format";
import { Fact, Section } from "@/ui/Section";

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
          {spans.map((span) => (
            <Row key={span.id} span={span} beganMs={beganMs} totalMs={totalMs} nowMs={nowMs} />
          ))}
        </ol>
      </div>
    </Section>
  );
}

interface RowProps {
  span: Span;
  beganMs: number;
  totalMs: number;
  nowMs: number;
}

function Row({ span, beganMs, totalMs, nowMs }: RowProps) {
  const [open, setOpen] = useState(false);
  const { kind, label, depth, startMs, endMs } = span;
  const { icon: Icon, fill } = KINDS[kind];
  const failed = span.error !== null;
  const ms = Math.max(0, (endMs ?? nowMs) - startMs);
  const share = (part: number) => `${(100 * part) / totalMs}%`;
  return (
    <li>
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className={clsx(COLUMNS, "h-7 w-full text-left -outline-offset-2 hover:bg-hover")}
      >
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
        <span className="text-right text-xs whitespace-nowrap text-muted tabular-nums">{duration(ms)}</span>
      </button>
      {open && <Details span={span} afterMs={startMs - beganMs} />}
    </li>
  );
}

function Details({ span: { label, usage, error, endMs }, afterMs }: { span: Span; afterMs: number }) {
  const count = (tokens: number) => tokens.toLocaleString("en");
  return (
    <div className="my-1 space-y-2 border-y bg-sunken px-3 py-2">
      <p className="font-medium wrap-anywhere">{label}</p>
      <dl className="grid grid-cols-2 gap-3 tabular-nums sm:grid-cols-4">
        <Fact label="Began after">{duration(afterMs)}</Fact>
        <Fact label="Outcome">{endMs === null ? "Running" : error === null ? "Succeeded" : "Failed"}</Fact>
        {usage && (
          <>
            <Fact label="Cost">{cost(usage.cost_usd)}</Fact>
            <Fact label="Tokens in">{count(usage.input_tokens)}</Fact>
            <Fact label="Tokens out">{count(usage.output_tokens)}</Fact>
            <Fact label="Read from the cache">{count(usage.cache_read_tokens)}</Fact>
            <Fact label="Written to the cache">{count(usage.cache_write_tokens)}</Fact>
          </>
        )}
      </dl>
      {error && <p className="line-clamp-20 text-danger wrap-anywhere whitespace-pre-wrap">{error}</p>}
    </div>
  );
}
