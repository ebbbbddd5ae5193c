/** Messages that were sent but not yet acknowledged. They outlast a reload, and arrive once. */
import { gateway, touring } from "@/gateway/connection";
import { refresh } from "@/gateway/queries";
import { newKey, type Params } from "@/protocol/client";
import type { SessionInfo } from "@/protocol/generated";
import { notify } from "@/ui/Toasts";
import { attachedTo, removeFiles } from "./attached";
import { stored } from "./stored";

interface Unsent {
  key: string;
  params: Params<"task.submit">;
}

const NONE: Unsent[] = [];

export const outbox = stored(touring ? "tour-outbox" : "outbox", NONE);

/** What a person has chosen to go with a draft. The last two are for a session that has yet to begin. */
export interface Choices {
  agent?: string;
  model?: string;
  mode?: SessionInfo["mode"];
  place?: Pick<Params<"session.create">, "workspace" | "workspace_name">;
}

export const NO_CHOICES: Choices = {};
const NEW_SESSION = touring ? "tour" : "new";

export const draftNameOf = (sessionId: string | null): string => sessionId ?? NEW_SESSION;

/** What is being typed in a session, or for a session that has yet to begin. */
export const draftOf = (sessionId: string | null) => stored(`draft:${draftNameOf(sessionId)}`, "");

export const choicesOf = (sessionId: string | null) =>
  stored(`choices:${draftNameOf(sessionId)}`, NO_CHOICES);

export function choose(sessionId: string | null, more: Choices): void {
  const choices = choicesOf(sessionId);
  choices.set({ ...choices.get(), ...more });
}

export function discardDraft(sessionId: string): void {
  draftOf(sessionId).set("");
  choicesOf(sessionId).set(NO_CHOICES);
  removeFiles(sessionId, attachedTo(sessionId).get());
}

export function send(params: Params<"task.submit">): void {
  const message = { key: newKey(), params };
  outbox.set([...outbox.get(), message]);
  deliver(message);
}

/** Send again what an earlier page left. The keys make that harmless if it did arrive. */
export function resendOutbox(): void {
  // Not before the token has worked: if it is someone else's, the outbox is emptied first.
  const stop = gateway.watch(() => {
    if (gateway.status !== "open") return;
    stop();
    for (const message of outbox.get()) deliver(message);
  });
}

// Commands on one connection run concurrently, so each waits for the one before to keep their order.
let last = Promise.resolve();

function deliver({ key, params }: Unsent): void {
  last = last.then(async () => {
    try {
      await gateway.call("task.submit", params, key);
    } catch (error) {
      // Another tab may have been refused first, and have put the text back already.
      if (!outbox.get().some((message) => message.key === key)) return;
      const draft = draftOf(params.session_id);
      draft.set([params.content, draft.get()].filter(Boolean).join("\n\n"));
      notify({ tone: "danger", title: "Your message was not sent", detail: (error as Error).message });
    }
    outbox.set(outbox.get().filter((message) => message.key !== key));
    void refresh("session.");
  });
}
