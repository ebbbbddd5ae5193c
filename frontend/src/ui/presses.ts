/** Makes a double click or a held Enter key act on a button only once. */

// Toggles are left out, since people do fold and unfold things in quick succession.
const ACTING = 'button:not([aria-expanded], [aria-pressed]), [role="switch"], [role="menuitem"]';

const acts = ({ target }: Event): boolean => target instanceof Element && target.closest(ACTING) !== null;

function drop(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** The second click is dropped wherever it lands, since the first may have put a dialog under the pointer. */
export function ignoreRepeatedPresses(): void {
  let beganOnButton = false;
  const onMouse = (event: MouseEvent) => {
    if (event.detail === 1 && event.type === "mousedown") beganOnButton = acts(event);
    else if (event.detail > 1 && beganOnButton) drop(event);
  };
  for (const type of ["mousedown", "mouseup", "click"] as const) addEventListener(type, onMouse, true);
  const onKey = (event: KeyboardEvent) => event.repeat && event.key === "Enter" && acts(event) && drop(event);
  addEventListener("keydown", onKey, true);
}
