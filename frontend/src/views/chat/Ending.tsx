import { ChartGantt, GitFork, RotateCcw } from "lucide-react";
import { use } from "react";
import { Link } from "wouter";
import { gateway } from "@/gateway/connection";
import { useOnce } from "@/gateway/queries";
import { readPayload } from "@/gateway/transfer";
import type { MessageCompleted, MessageDiscarded, TaskSubmitted } from "@/protocol/generated";
import { taskAt } from "@/shell/addresses";
import type { Item } from "@/state/items";
import { choicesOf, send } from "@/state/outbox";
import { replyOf } from "@/state/transcript";
import { spent } from "@/text/format";
import { Button, buttonClass, IconButton } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { CopyButton } from "@/ui/CopyButton";
import { notifyFailure } from "@/ui/Toasts";
import { ModelContext, SessionIdContext } from "./context";
import { useFork } from "./SessionMenu";

/** How a task ended, and what can be done from there. */
export function Ending({ item }: { item: Item<"ending"> }) {
  const [session_id, model] = [use(SessionIdContext), use(ModelContext)];
  const taskId = item.taskId ?? "";
  const fork = useFork();
  const retry = useOnce({
    // The request is read from the log, since it may be on a page that was never loaded.
    async mutationFn() {
      const { seq_no } = await gateway.call("task.get", { task_id: taskId, session_id });
      const first = await readPayload<TaskSubmitted>(session_id, seq_no);
      const { content, images, attachments, call } = first;
      const agent = choicesOf(session_id).get().agent ?? first.agent;
      if (first.summary_only) await gateway.call("session.compact", { session_id, model });
      else if (call?.name === "shell")
        await gateway.call("session.shell", { session_id, command: String(call.arguments.command) });
      else send({ session_id, content, images, attachments, agent, model });
    },
    onError: notifyFailure,
  });

  async function wholeReply(): Promise<string> {
    if (!item.reply?.cutAt) return item.reply?.text ?? "";
    const whole = await readPayload<MessageCompleted | MessageDiscarded>(session_id, item.reply.cutAt);
    return "message" in whole ? replyOf(whole.message).text : whole.text;
  }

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
      {item.reply?.text && <CopyButton text={wholeReply} label="Copy the reply" />}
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
        onClick={() => fork.mutate({ session_id, seq_no: item.seq })}
      />
      <Link
        href={taskAt(taskId, session_id)}
        aria-label="Timeline"
        title="Timeline"
        className={buttonClass({ variant: "ghost", small: true }, true)}
      >
        <ChartGantt />
      </Link>
    </div>
  );
}
