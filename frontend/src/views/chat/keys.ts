const IME_KEY_CODE = 229;

/** Whether a key press means "send". Safari reports the Enter that ends a composition only by its code. */
export function sends(event: Pick<KeyboardEvent, "key" | "shiftKey" | "isComposing" | "keyCode">): boolean {
  return event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== IME_KEY_CODE;
}
