import type { Transcript } from "@/state/transcript";

const IME_KEY_CODE = 229;

/** Whether a key press means "send". Safari reports the Enter that ends a composition only by its code. */
export function sends(event: Pick<KeyboardEvent, "key" | "shiftKey" | "isComposing" | "keyCode">): boolean {
  return event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== IME_KEY_CODE;
}

/** What Up or Down puts in a box that is empty or shows an earlier message. Null leaves the key its usual job. */
export function recalled(
  { key, shiftKey }: Pick<KeyboardEvent, "key" | "shiftKey">,
  text: string,
  { items, queued }: Transcript,
): string | null {
  const step = { ArrowUp: 1, ArrowDown: -1 }[key];
  if (!step || shiftKey) return null;
  const said = [...items, ...queued].flatMap((item) =>
    item.kind === "request" && !item.said.truncated ? item.said.payload.content : [],
  );
  const earlier = ["", ...new Set(said.reverse())];
  const place = earlier.indexOf(text);
  // In a text of several lines the arrows are needed to move about.
  return place < 0 || text.includes("\n") ? null : (earlier[place + step] ?? null);
}
