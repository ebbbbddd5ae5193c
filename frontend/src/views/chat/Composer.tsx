import { ArrowUp, CornerDownRight, ListPlus, Paperclip, Square } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef } from "react";
import { useAction } from "@/gateway/queries";
import type { SessionInfo } from "@/protocol/generated";
import { addFiles, attachedTo } from "@/state/attached";
import { choicesOf, choose, draftNameOf, draftOf, NO_CHOICES } from "@/state/outbox";
import { useStored } from "@/state/stored";
import type { Transcript } from "@/state/transcript";
import { Button, IconButton } from "@/ui/Button";
import { Options } from "@/ui/Options";
import { AttachedFiles } from "./AttachedFiles";
import { focusComposer } from "./focus";
import { recalled, sends } from "./keys";
import { useMentions } from "./mentions";
import { AgentPicker, ModelPicker, ModePicker } from "./Pickers";
import { type Route, useSending } from "./useSending";

interface Props {
  /** Without one, the first message starts a session. */
  session?: SessionInfo;
  transcript?: Transcript;
  /** The id of the question that a message would answer. */
  question?: string;
  lastChoice?: Transcript["choice"];
}

function placeholderFor({ transcript, question }: Props): string {
  if (!transcript) return "Describe a task…";
  if (question) return "Answer the question…";
  if (transcript.waiting.length) return "The task waits for your decision above…";
  return transcript.runningTask ? "Steer the task, or queue another…" : "Reply, or type @ to name a file…";
}

export function Composer(props: Props) {
  const { session, transcript, question, lastChoice } = props;
  const runningTask = transcript?.runningTask;
  const draftId = session?.session_id ?? null;
  const [draft, draftName] = [draftOf(draftId), draftNameOf(draftId)];
  const text = useStored(draft);
  const files = useStored(attachedTo(draftName));
  const choices = useStored(choicesOf(draftId));
  const chosen = { ...lastChoice, ...choices };
  const { agent, model, mode: firstMode } = chosen;
  const box = useRef<HTMLTextAreaElement>(null);
  const chooser = useRef<HTMLInputElement>(null);
  const mentions = useMentions(session?.session_id, box, text, draft.set);
  const sending = useSending(draftId, chosen);
  const cancel = useAction("task.cancel");
  const setMode = useAction("session.mode.set");

  // Once the session's last task has the same choices, there is nothing left to keep.
  const inForce = Boolean(session) && agent === lastChoice?.agent && model === lastChoice?.model;
  useEffect(() => {
    if (inForce && choices !== NO_CHOICES) choicesOf(draftId).set(NO_CHOICES);
  }, [inForce, choices, draftId]);

  const ready = Boolean(text.trim() || files.length);
  function submit(route: Route = question ? { question } : runningTask ? "steer" : "task") {
    sending.submit(route);
    if (document.activeElement !== box.current) focusComposer();
  }

  function stop() {
    if (runningTask) cancel.mutate({ task_id: runningTask });
    if (document.activeElement !== box.current) focusComposer();
  }

  function onKey(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing || mentions.onKey(event)) return;
    const earlier = transcript && !sending.busy ? recalled(event, text, transcript) : null;
    if (earlier !== null) draft.set(earlier);
    else if (sends(event.nativeEvent)) submit();
    else if (event.key === "Escape" && !event.repeat) stop();
    else return;
    event.preventDefault();
  }

  function add(event: { preventDefault(): void }, more: FileList | null) {
    if (!more?.length) return;
    event.preventDefault();
    addFiles(draftName, [...more]);
  }

  return (
    <form
      aria-label="Write a message"
      className="relative rounded-xl border border-edge bg-raised shadow-control transition has-[textarea:focus]:border-accent-fill/70 has-[textarea:focus]:ring-3 has-[textarea:focus]:ring-accent-fill/12"
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
    >
      <Options
        list={mentions.list}
        label="Paths"
        className="popup absolute inset-x-0 bottom-full z-10 mb-2"
      />
      <AttachedFiles draftName={draftName} />
      <textarea
        ref={box}
        id="composer"
        aria-label="Message"
        {...mentions.list.wiring}
        // biome-ignore lint/a11y/noAutofocus: writing is what this view is for, unless that raises a keyboard
        autoFocus={matchMedia("(pointer: fine)").matches}
        placeholder={placeholderFor(props)}
        value={text}
        readOnly={sending.busy}
        onChange={(event) => {
          draft.set(event.target.value);
          mentions.followCaret();
        }}
        onSelect={mentions.followCaret}
        onPaste={(event) =>
          !event.clipboardData.types.includes("text/plain") && add(event, event.clipboardData.files)
        }
        onKeyDown={onKey}
        className="block field-sizing-content max-h-[35dvh] min-h-14 w-full resize-none px-3.5 pt-3 text-base outline-none"
      />
      <div className="flex flex-wrap items-center gap-y-1 p-2">
        <div className="flex min-w-0 flex-1 basis-64 items-center">
          <input
            ref={chooser}
            hidden
            multiple
            type="file"
            onChange={(event) => {
              add(event, event.target.files);
              event.target.value = "";
            }}
          />
          <IconButton small icon={Paperclip} label="Attach files" onClick={() => chooser.current?.click()} />
          <AgentPicker
            sessionId={session?.session_id}
            value={agent}
            onChange={(agent) => choose(draftId, { agent })}
          />
          <ModelPicker value={model} onChange={(model) => choose(draftId, { model })} />
          <ModePicker
            value={session?.mode ?? firstMode}
            onChange={(mode) =>
              session ? setMode.mutate({ session_id: session.session_id, mode }) : choose(null, { mode })
            }
          />
        </div>
        <div className="ml-auto flex gap-1.5">
          {runningTask && ready && (
            <>
              <Button small icon={ListPlus} title="Run it after this task" onClick={() => submit("task")}>
                Queue
              </Button>
              <Button
                small
                type="submit"
                variant="primary"
                icon={CornerDownRight}
                title={question ? undefined : "The agent reads it at its next step"}
                busy={sending.busy}
              >
                {question ? "Answer" : "Steer"}
              </Button>
            </>
          )}
          {runningTask ? (
            <Button
              small
              icon={Square}
              aria-label="Stop"
              title="Stop (Escape)"
              className="[&>.lucide-square]:size-3 [&>.lucide-square]:fill-current"
              busy={cancel.isPending}
              onClick={stop}
            />
          ) : (
            <IconButton
              small
              type="submit"
              variant="primary"
              icon={ArrowUp}
              label="Send"
              disabled={!ready}
              busy={sending.busy}
            />
          )}
        </div>
      </div>
    </form>
  );
}
