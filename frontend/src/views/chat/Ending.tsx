import { ChartGantt, GitFork, RotateCcw } from "lucide-react";
import { use } from "react";
import { Link } from "wouter";
import { gateway } from "@/gateway/connection";
import { useOnce } from "@/gateway/queries";
import { readPayload } from "@/gateway/transfer";
import type { TaskSubmitted } from "@/protocol/generated";
import { taskAt } from "@/shell/addresses";
import type { Item } from "@/state/items";
import { send } from "@/state/outbox";
import { spent } from "@/text/format";
import { Button, buttonClass, IconButton } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { notifyFailure } from "@/ui/Toasts";
import { SessionIdContext } from "./context";
import { useFork } from "./SessionMenu";

/** How a task ended, and what can be done from there. */
export function Ending({ item }: { item: Item<"ending"> }) {
  const sessionId = use(SessionIdContext);
  const taskId = item.taskId ?? "";
  const fork = useFork();
  const retry = useOnce({
    // The request is read from the log, since it may be on a page that was never loaded.
    async mutationFn() {
      const task = await gateway.call("task.get", { task_id: taskId });
      const { content, images, agent, model } = await readPayload<TaskSubmitted>(sessionId, task.seq_no);
      send({ session_id: sessionId, content, images, agent, model });
    },
    onError: notifyFailure,
  });

  if (item.outcome === "failed") {
    const action = (
      <Button small icon={RotateCcw} busy={retry.isPending} onClick={() => retry.mutate()}>
        Retry
      </Button>
    );
    return (
      <div className="mt-3">
        <Callout tone="danger" title="The task failed" action={action}>
          {item.error}
        </Callout>
      </div>
    );
  }
  return (
    <div className="mt-1.5 flex items-center text-xs text-muted tabular-nums">
      <span className="mr-2">{item.outcome === "cancelled" ? "Stopped" : spent(item.usage)}</span>
      <IconButton
        small
        icon={RotateCcw}
        label="Retry"
        busy={retry.isPending}
        onClick={() => retry.mutate()}
      />
      <IconButton
        small
        icon={GitFork}
        label="Fork from here"
        busy={fork.isPending}
        onClick={() => fork.mutate({ session_id: sessionId, seq_no: item.seq })}
      />
      <Link
        href={taskAt(taskId)}
        aria-label="Timeline"
        title="Timeline"
        className={buttonClass({ variant: "ghost", small: true }, true)}
      >
        <ChartGantt />
      </Link>
    </div>
  );
}
