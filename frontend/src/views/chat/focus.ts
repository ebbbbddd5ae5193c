/** Put the focus back after the control that had it is gone. On a phone the box would raise the keyboard. */
export function focusComposer(): void {
  document.getElementById(matchMedia("(pointer: fine)").matches ? "composer" : "main")?.focus();
}
