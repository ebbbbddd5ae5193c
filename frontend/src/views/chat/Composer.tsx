import { ArrowUp, CornerDownRight, ListPlus, Paperclip, Square, X } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { gateway } from "@/gateway/connection";
import { useAction, useOnce } from "@/gateway/queries";
import type { SessionInfo } from "@/protocol/generated";
import { chatAt } from "@/shell/addresses";
import { choicesOf, choose, draftOf, NO_CHOICES, send } from "@/state/outbox";
import { useStored } from "@/state/stored";
import type { Transcript } from "@/state/transcript";
import { size } from "@/text/format";
import { Button, IconButton } from "@/ui/Button";
import { notify } from "@/ui/Toasts";
import { attach } from "./attachments";
import { sends } from "./keys";
import { AgentPicker, ModelPicker, ModePicker } from "./Pickers";

interface Props {
  /** Without one, the first message starts a session. */
  session?: SessionInfo;
  runningTask?: string | null;
  lastChoice?: Transcript["choice"];
}

/** Each draft's attachments. Storage cannot hold a file, so they last as long as the page. */
const attachments = new Map<string | null, File[]>();

export function Composer({ session, runningTask, lastChoice }: Props) {
  const draftId = session?.session_id ?? null;
  const draft = draftOf(draftId);
  const text = useStored(draft);
  const [files, showFiles] = useState(attachments.get(draftId) ?? []);
  const choices = useStored(choicesOf(draftId));
  const { agent, model, mode: firstMode, place = {} } = { ...lastChoice, ...choices };
  const chooser = useRef<HTMLInputElement>(null);
  // Kept across a failed upload, so that trying again leaves no empty session behind.
  const created = useRef<{ id: string; place: string }>(undefined);
  const stop = useAction("task.cancel");
  const setMode = useAction("session.mode.set");

  // Once the session's last task has the same choices, there is nothing left to keep.
  const inForce = Boolean(session) && agent === lastChoice?.agent && model === lastChoice?.model;
  useEffect(() => {
    if (inForce && choices !== NO_CHOICES) choicesOf(draftId).set(NO_CHOICES);
  }, [inForce, choices, draftId]);

  function setFiles(chosen: File[]) {
    attachments.set(draftId, chosen);
    showFiles(chosen);
  }

  async function begin(): Promise<string> {
    if (created.current?.place !== JSON.stringify(place)) {
      const { session_id } = await gateway.call("session.create", place);
      created.current = { id: session_id, place: JSON.stringify(place) };
    }
    const { id } = created.current;
    if (firstMode) await gateway.call("session.mode.set", { session_id: id, mode: firstMode });
    return id;
  }

  function post(sessionId: string, steer: boolean, { line, images }: Awaited<ReturnType<typeof attach>>) {
    const content = [draft.get().trim(), line].filter(Boolean).join("\n\n");
    if (content) send({ session_id: sessionId, content, agent, model, images, steer });
    draft.set("");
    setFiles([]);
  }

  const prepare = useOnce({
    async mutationFn(steer: boolean) {
      const sessionId = session?.session_id ?? (await begin());
      post(sessionId, steer, await attach(sessionId, files));
      if (session) return;
      choicesOf(null).set(NO_CHOICES);
      navigate(chatAt(sessionId));
    },
    onError: (error) => notify({ tone: "danger", title: "Your message was not sent", detail: error.message }),
  });

  const ready = Boolean(text.trim() || files.length);
  function submit(steer = Boolean(runningTask)) {
    if (!ready || prepare.isPending) return;
    // With nothing to wait for, the box is emptied before the next key can reach it.
    if (session && !files.length) post(session.session_id, steer, { line: "", images: [] });
    else prepare.mutate(steer);
  }

  function add(event: { preventDefault(): void }, more: FileList | null) {
    if (!more?.length) return;
    event.preventDefault();
    setFiles([...files, ...more]);
  }

  return (
    <form
      aria-label="Write a message"
      className="rounded-xl border border-edge bg-raised shadow-control transition has-[textarea:focus]:border-accent-fill/70 has-[textarea:focus]:ring-3 has-[textarea:focus]:ring-accent-fill/12"
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
      onDragOver={(event) => event.dataTransfer.types.includes("Files") && event.preventDefault()}
      onDrop={(event) => add(event, event.dataTransfer.files)}
    >
      <AttachedFiles files={files} onChange={setFiles} />
      <textarea
        id="composer"
        aria-label="Message"
        // biome-ignore lint/a11y/noAutofocus: writing is what this view is for, unless that raises a keyboard
        autoFocus={matchMedia("(pointer: fine)").matches}
        placeholder={
          runningTask ? "Steer the task, or queue another…" : session ? "Reply…" : "Describe a task…"
        }
        value={text}
        readOnly={prepare.isPending}
        onChange={(event) => draft.set(event.target.value)}
        onPaste={(event) =>
          !event.clipboardData.types.includes("text/plain") && add(event, event.clipboardData.files)
        }
        onKeyDown={(event) => {
          if (!sends(event.nativeEvent)) return;
          event.preventDefault();
          submit();
        }}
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
              <Button small icon={ListPlus} title="Run it after this task" onClick={() => submit(false)}>
                Queue
              </Button>
              <Button
                small
                type="submit"
                variant="primary"
                icon={CornerDownRight}
                title="The agent reads it at its next step"
              >
                Steer
              </Button>
            </>
          )}
          {runningTask ? (
            <Button
              small
              icon={Square}
              aria-label="Stop"
              title="Stop"
              className="[&>.lucide-square]:size-3 [&>.lucide-square]:fill-current"
              busy={stop.isPending}
              onClick={() => stop.mutate({ task_id: runningTask })}
            />
          ) : (
            <IconButton
              small
              type="submit"
              variant="primary"
              icon={ArrowUp}
              label="Send"
              disabled={!ready}
              busy={prepare.isPending}
            />
          )}
        </div>
      </div>
    </form>
  );
}

function AttachedFiles({ files, onChange }: { files: File[]; onChange(files: File[]): void }) {
  if (!files.length) return null;
  return (
    <ul aria-label="Attachments" className="flex flex-wrap gap-1.5 px-2.5 pt-2.5">
      {files.map((file) => (
        <li
          key={`${file.name}:${file.lastModified}`}
          className="flex max-w-full items-center gap-1.5 rounded-md border bg-sunken pl-2 text-xs"
        >
          <span className="truncate font-medium">{file.name}</span>
          <span className="shrink-0 text-muted">{size(file.size)}</span>
          <IconButton
            small
            icon={X}
            label={`Remove ${file.name}`}
            onClick={() => onChange(files.filter((each) => each !== file))}
          />
        </li>
      ))}
    </ul>
  );
}
