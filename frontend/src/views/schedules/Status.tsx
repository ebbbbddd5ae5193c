import type { RunInfo, ScheduleInfo } from "@/protocol/generated";
import { Badge } from "@/ui/Badge";
import type { Tone } from "@/ui/tone";

const STATUSES: Record<RunInfo["status"], [string, Tone]> = {
  running: ["Running", "accent"],
  completed: ["Done", "success"],
  failed: ["Failed", "danger"],
  missed: ["Missed", "warning"],
  skipped: ["Skipped", "neutral"],
};

export function RunStatus({ run }: { run: RunInfo }) {
  if (run.waiting) return <Badge tone="warning">Waiting for you</Badge>;
  if (run.status === "running" && !run.started_at) return <Badge>Queued</Badge>;
  const [label, tone] = STATUSES[run.status];
  return <Badge tone={tone}>{label}</Badge>;
}

export function ScheduleStatus({ schedule }: { schedule: ScheduleInfo }) {
  const { paused, failures, delivery_error, last_run } = schedule;
  if (last_run?.status === "running") return <RunStatus run={last_run} />;
  if (paused) return <Badge tone={failures ? "danger" : "neutral"}>Paused</Badge>;
  if (delivery_error) return <Badge tone="danger">Not delivered</Badge>;
  return last_run ? <RunStatus run={last_run} /> : <Badge>New</Badge>;
}

/** A moment that may be yet to come, in the reader's own time zone. */
export function Moment({ at }: { at: string }) {
  const date = new Date(at);
  const text = date.toLocaleString("en", {
    weekday: "short",
    year: date.getFullYear() === new Date().getFullYear() ? undefined : "numeric",
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    second: date.getSeconds() ? "2-digit" : undefined,
    hourCycle: "h23",
  });
  return (
    <time dateTime={at} title={date.toString()} className="whitespace-nowrap">
      {text}
    </time>
  );
}
