/** Messages that were sent but not yet acknowledged. They outlast a reload, and arrive once. */
import { gateway, touring } from "@/gateway/connection";
import { refresh } from "@/gateway/queries";
import { newKey, type Params } from "@/protocol/client";
import { notify } from "@/ui/Toasts";
import { stored } from "./stored";

interface Letter {
  key: string;
  params: Params<"task.submit">;
}

const NO_LETTERS: Letter[] = [];

export const outbox = stored(touring ? "tour-outbox" : "outbox", NO_LETTERS);

/** What is being typed in a session, or for a session that has yet to begin. */
export const draftOf = (sessionId: string | null) => stored(`draft:${sessionId ?? "new"}`, "");

export function send(params: Params<"task.submit">): void {
  const letter = { key: newKey(), params };
  outbox.set([...outbox.get(), letter]);
  deliver(letter);
}

/** Send again what an earlier page left. The keys make that harmless if it did arrive. */
export function resendOutbox(): void {
  for (const letter of outbox.get()) deliver(letter);
}

// Commands on one connection run concurrently, so each waits for the one before to keep their order.
let last = Promise.resolve();

function deliver({ key, params }: Letter): void {
  last = last.then(async () => {
    try {
      await gateway.call("task.submit", params, key);
    } catch (error) {
      // Another tab may have been refused first, and have put the text back already.
      if (!outbox.get().some((letter) => letter.key === key)) return;
      const draft = draftOf(params.session_id);
      draft.set([params.content, draft.get()].filter(Boolean).join("\n\n"));
      notify({ tone: "danger", title: "Your message was not sent", detail: (error as Error).message });
    }
    outbox.set(outbox.get().filter((letter) => letter.key !== key));
    void refresh("session.");
  });
}
