import { Clock, ListPlus } from "lucide-react";
import { useAction } from "@/gateway/queries";
import type { Item } from "@/state/items";
import { outbox } from "@/state/outbox";
import { useStored } from "@/state/stored";
import { questionOf, type Transcript } from "@/state/transcript";
import { Button } from "@/ui/Button";
import { ApprovalCard } from "./ApprovalCard";
import { focusComposer } from "./focus";
import { TodoList } from "./TodoList";

const LINE = "flex min-h-9 items-center gap-2 rounded-lg border border-dashed border-edge px-3";

/** All that waits, pinned above the message box, where no scrolling can hide it. */
export function Waiting({ sessionId, transcript }: { sessionId: string; transcript: Transcript }) {
  const unsent = useStored(outbox).filter(({ params }) => params.session_id === sessionId);
  return (
    <section aria-label="Waiting" className="max-h-[55dvh] space-y-2 overflow-y-auto not-empty:mb-2">
      {transcript.waiting.map((item) => (
        <ApprovalCard key={item.id} item={item} answeredBelow={item === questionOf(transcript)} />
      ))}
      {transcript.queued.map((item) => (
        <Queued key={item.id} item={item} />
      ))}
      {unsent.map(({ key, params }) => (
        <p key={key} role="status" className={`${LINE} animate-late`}>
          <Clock className="size-3.5 text-muted" />
          <span className="flex-1 truncate">{params.content}</span>
          <span className="text-xs text-muted">Waiting to send</span>
        </p>
      ))}
      <TodoList todos={transcript.todos} />
    </section>
  );
}

function Queued({ item: { said, taskId } }: { item: Item<"request"> }) {
  const cancel = useAction("task.cancel");
  return (
    <article aria-label="Request" className={`${LINE} pr-1`}>
      <ListPlus className="size-3.5 text-muted" />
      <span title={said.payload.content} className="flex-1 truncate">
        {said.payload.content}
      </span>
      <span className="text-xs text-muted">Queued</span>
      <Button
        small
        variant="ghost"
        busy={cancel.isPending}
        onClick={() => {
          cancel.mutate({ task_id: taskId ?? "" });
          focusComposer();
        }}
      >
        Cancel
      </Button>
    </article>
  );
}
