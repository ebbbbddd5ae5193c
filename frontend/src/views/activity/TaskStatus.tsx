import type { TaskInfo } from "@/protocol/generated";
import { Badge } from "@/ui/Badge";
import type { Tone } from "@/ui/tone";

const STATUSES: Record<TaskInfo["status"], [string, Tone]> = {
  queued: ["Queued", "neutral"],
  running: ["Running", "accent"],
  completed: ["Done", "success"],
  failed: ["Failed", "danger"],
  cancelled: ["Stopped", "neutral"],
};

export function TaskStatus({ task }: { task: TaskInfo }) {
  const [label, tone] = task.waiting ? (["Waiting for a person", "warning"] as const) : STATUSES[task.status];
  return <Badge tone={tone}>{label}</Badge>;
}

/** How long it has run, or null if it never began. */
export function elapsedMs({ started_at, finished_at }: TaskInfo, now: number): number | null {
  return started_at
    ? Math.max(0, (finished_at ? Date.parse(finished_at) : now) - Date.parse(started_at))
    : null;
}
