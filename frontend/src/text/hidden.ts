// A lone carriage return ends a comment for Python but not on screen, and direction marks reorder a line.
const HIDDEN = /\r(?!\n|$)|[\u200b\u2028-\u202e\u2060\u2066-\u2069]/g;

/** Spell out the characters that would let code read differently from how it runs. */
export function revealed(text: string): string {
  return text.replace(
    HIDDEN,
    (each) => `⟨U+${each.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`,
  );
}
