import { useRef } from "react";
import { navigate } from "wouter/use-browser-location";
import { gateway } from "@/gateway/connection";
import { useOnce } from "@/gateway/queries";
import { chatAt } from "@/shell/addresses";
import { attachedTo, removeFiles } from "@/state/attached";
import { type Choices, choicesOf, draftNameOf, draftOf, NO_CHOICES, send } from "@/state/outbox";
import { notify } from "@/ui/Toasts";
import { attach } from "./attachments";
import { mentionsIn, readMentions } from "./mentions";

/** As a task of its own, to the running task, or as the answer to a question. */
export type Route = "task" | "steer" | { question: string };

/** Send a draft with its files. Without a session, this starts one. A draft that fails stays as it was. */
export function useSending(sessionId: string | null, { agent, model, mode, place = {} }: Choices) {
  const [draft, draftName] = [draftOf(sessionId), draftNameOf(sessionId)];
  // Kept across a failed upload, so that trying again leaves no empty session behind.
  const created = useRef<{ id: string; place: string }>(undefined);

  async function begin(): Promise<string> {
    if (created.current?.place !== JSON.stringify(place)) {
      const { session_id } = await gateway.call("session.create", place);
      created.current = { id: session_id, place: JSON.stringify(place) };
    }
    const { id } = created.current;
    if (mode) await gateway.call("session.mode.set", { session_id: id, mode });
    return id;
  }

  const prepare = useOnce({
    async mutationFn(route: Route) {
      const [text, files] = [draft.get().trim(), attachedTo(draftName).get()];
      const session_id = sessionId ?? (await begin());
      const attachments = typeof route === "string" ? await readMentions(session_id, text) : [];
      const { line, images } = await attach(session_id, files);
      const content = [text, line].filter(Boolean).join("\n\n");
      if (typeof route === "string") {
        send({ session_id, content, agent, model, images, attachments, steer: route === "steer" });
      } else {
        const answer = { approval_id: route.question, decision: "allow_once", comment: content } as const;
        await gateway.call("approval.respond", answer);
      }
      draft.set("");
      removeFiles(draftName, files);
      if (sessionId) return;
      choicesOf(null).set(NO_CHOICES);
      navigate(chatAt(session_id));
    },
    onError: (error) => notify({ tone: "danger", title: "Your message was not sent", detail: error.message }),
  });

  function submit(route: Route) {
    const [content, hasFiles] = [draft.get().trim(), attachedTo(draftName).get().length > 0];
    if (prepare.isPending || !(content || hasFiles)) return;
    if (!sessionId || hasFiles || typeof route !== "string" || mentionsIn(content).length) {
      return prepare.mutate(route);
    }
    // With nothing to wait for, the box is emptied before the next key can reach it.
    send({ session_id: sessionId, content, agent, model, steer: route === "steer" });
    draft.set("");
  }

  return { submit, busy: prepare.isPending };
}
