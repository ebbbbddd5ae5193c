import { useQuery } from "@tanstack/react-query";
import { MessageSquare } from "lucide-react";
import { useRef } from "react";
import { useSearchParams } from "wouter";
import { gateway } from "@/gateway/connection";
import { POLL_MS, useAction, useRead } from "@/gateway/queries";
import type { GatewayEvent, TaskInfo } from "@/protocol/generated";
import { chatAt } from "@/shell/addresses";
import { Intro, Page } from "@/shell/Page";
import { spansOf } from "@/state/spans";
import { compact, cost, DAY_MS, duration } from "@/text/format";
import { Button, ButtonLink } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Figure } from "@/ui/Section";
import { Loaded } from "@/ui/States";
import { Time, useNow } from "@/ui/Time";
import { Shares } from "./Shares";
import { elapsedMs, TaskStatus } from "./TaskStatus";
import { Waterfall } from "./Waterfall";

const TICK_MS = 1_000;
const ENDINGS = ["task.completed", "task.failed", "task.cancelled"];

export default function TaskView({ taskId }: { taskId: string }) {
  const session_id = useSearchParams()[0].get("session");
  const query = useRead("task.get", { task_id: taskId, session_id }, { poll: true });
  return (
    <Page title="Task" parent={{ label: "Activity", href: "/activity" }}>
      <Loaded query={query}>{(task) => <Task task={task} />}</Loaded>
    </Page>
  );
}

function Task({ task }: { task: TaskInfo }) {
  const now = useNow(TICK_MS);
  const events = useTaskEvents(task);
  const cancel = useAction("task.cancel");
  const ms = elapsedMs(task, now);
  const report = useRead(
    "usage.report",
    { task_id: task.task_id, count: daysSince(task, now) },
    { poll: true },
  );
  const purposes = report.data?.by_purpose ?? [];
  // The meter also has what the gate and memory asked for. It has no rows for an earlier release's task.
  const usage = purposes.length && report.data ? report.data.total.usage : task.usage;
  const ending = events.data?.at(-1);
  const actions = (
    <>
      {!task.finished_at && (
        <Button busy={cancel.isPending} onClick={() => cancel.mutate({ task_id: task.task_id })}>
          Stop
        </Button>
      )}
      <ButtonLink href={chatAt(task.session_id)} icon={MessageSquare}>
        Open the session
      </ButtonLink>
    </>
  );
  return (
    <>
      <Intro title={<span className="line-clamp-2">{task.title}</span>} action={actions}>
        <span className="flex flex-wrap items-center gap-x-2 text-sm">
          <TaskStatus task={task} />
          <span>
            {task.agent} agent · {task.owner} · <Time at={task.submitted_at} />
          </span>
        </span>
      </Intro>
      {ending?.type === "task.failed" && (
        <Callout tone="danger" title="The task failed">
          {ending.payload.error}
        </Callout>
      )}
      <dl className="grid grid-cols-2 gap-3 sm:grid-cols-4">
        <Figure label="Time">{ms === null ? "Not begun" : duration(ms)}</Figure>
        <Figure label="Cost">{cost(usage.cost_usd)}</Figure>
        <Figure label="Tokens in">{compact(usage.input_tokens)}</Figure>
        <Figure label="Tokens out">{compact(usage.output_tokens)}</Figure>
      </dl>
      {purposes.length > 1 && <Shares by="Purpose" shares={purposes} />}
      <Loaded query={events}>
        {(all) => (
          <Waterfall spans={spansOf(all)} nowMs={task.finished_at ? Date.parse(task.finished_at) : now} />
        )}
      </Loaded>
    </>
  );
}

/** How many days of the ledger hold all of a task, within what may be asked for. */
function daysSince(task: TaskInfo, nowMs: number) {
  return Math.min(1000, Math.max(0, Math.ceil((nowMs - Date.parse(task.submitted_at)) / DAY_MS)) + 2);
}

/** A task's events, without deltas. Each poll reads on from where the last one stopped. */
function useTaskEvents({ session_id, task_id, seq_no }: TaskInfo) {
  const read = useRef({ cursor: seq_no, events: [] as GatewayEvent[] });
  const ended = () => ENDINGS.includes(read.current.events.at(-1)?.type ?? "");
  return useQuery({
    queryKey: ["task.events", session_id, task_id],
    refetchInterval: () => !ended() && POLL_MS / 2,
    structuralSharing: false,
    async queryFn() {
      for (let more = true; more && !ended(); ) {
        const { cursor, events } = read.current;
        const page = await gateway.call("session.events", { session_id, after_seq: cursor, deltas: false });
        const own = (page.events as unknown as GatewayEvent[]).filter((event) => event.task_id === task_id);
        const end = own.findIndex((event) => ENDINGS.includes(event.type));
        read.current = {
          cursor: page.events.at(-1)?.seq_no ?? cursor,
          events: [...events, ...own.slice(0, end < 0 ? undefined : end + 1)],
        };
        more = page.has_more;
      }
      return read.current.events;
    },
  });
}
