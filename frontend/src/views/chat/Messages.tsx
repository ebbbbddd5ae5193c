import clsx from "clsx";
import { Brain, Pencil } from "lucide-react";
import { Suspense, useDeferredValue, useState } from "react";
import { optional } from "@/gateway/parts";
import type { MessageCompleted, MessageDiscarded, TaskSteered, TaskSubmitted } from "@/protocol/generated";
import type { Item } from "@/state/items";
import { replyOf } from "@/state/transcript";
import { Markdown } from "@/text/Markdown";
import { IconButton } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Fold } from "@/ui/Fold";
import { useWhole } from "./context";
import { Images, LoadWhole } from "./Previews";

const EditRequest = optional(() => import("./EditRequest"));

const STATES = {
  sent: null,
  steering: "Sent while it worked",
  dropped: "Cancelled before it began",
};

export function Request({ item: { said, state } }: { item: Item<"request"> }) {
  const whole = useWhole<TaskSteered>(said.seq);
  const { content, images, attachments, sender } = whole.data ?? said.payload;
  const partial = said.truncated && !whole.data;
  const [editing, setEditing] = useState(false);
  const { agent, generated } = said.payload as Partial<TaskSubmitted>;
  return (
    <article
      aria-label="Request"
      className="group/request mt-5 mb-3 ml-auto flex max-w-[85%] flex-col items-end gap-1"
    >
      {sender && <p className="text-xs font-medium text-muted">{sender}</p>}
      {!partial && <Images images={images} />}
      <div className="flex max-w-full items-end gap-1">
        {agent && !generated && (
          <IconButton
            small
            icon={Pencil}
            label="Edit and resend"
            className="mb-1 group-hover/request:opacity-100 focus-visible:opacity-100 pointer-fine:opacity-0"
            onClick={() => setEditing(true)}
          />
        )}
        <p
          className={clsx(
            "min-w-0 rounded-2xl rounded-br-md bg-selected px-3.5 py-2 text-base wrap-anywhere whitespace-pre-wrap",
            state === "dropped" && "text-muted line-through",
          )}
        >
          {content}
        </p>
      </div>
      {attachments?.map(({ name }) => (
        <p key={name} className="max-w-full truncate font-mono text-xs text-muted">
          Attached: {name}
        </p>
      ))}
      {partial && <LoadWhole whole={whole}>{images.length ? "Show the images" : "Show all"}</LoadWhole>}
      {STATES[state] && <p className="text-xs text-muted">{STATES[state]}</p>}
      <Suspense>{editing && <EditRequest seq={said.seq} onClose={() => setEditing(false)} />}</Suspense>
    </article>
  );
}

export function Reply({ item }: { item: Item<"reply"> }) {
  const whole = useWhole<MessageCompleted | MessageDiscarded>(item.cutAt);
  const loaded = whole.data && ("message" in whole.data ? replyOf(whole.data.message) : whole.data);
  // Parsing a long reply at every delta must not hold up typing or scrolling.
  const { text, thinking } = { ...useDeferredValue(item), ...loaded };
  if (!(text || thinking || item.note)) return null;
  return (
    <article aria-label="Reply" aria-busy={item.streaming} className="mt-3 mb-1 space-y-2">
      {thinking && (
        <Fold
          summaryClassName="gap-1.5! rounded-md text-muted hover:text-ink"
          summary={
            <>
              <Brain className="size-3.5" />
              {item.streaming && !text ? "Thinking…" : "Thinking"}
            </>
          }
        >
          <p className="mt-2 ml-1.5 border-l-2 pl-3 wrap-anywhere whitespace-pre-wrap text-muted">
            {thinking}
          </p>
        </Fold>
      )}
      {text && <Markdown text={text} streaming={item.streaming} />}
      {item.cutAt && !whole.data && text.includes("…") && (
        <LoadWhole whole={whole}>Show the whole reply</LoadWhole>
      )}
      {item.note && <Callout tone="warning" title={item.note} />}
    </article>
  );
}
