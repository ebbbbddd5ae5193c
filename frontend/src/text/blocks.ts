const FENCE = /^\s*(`{3,}|~{3,})(.*)/;
/** After a blank line, anything else may still belong to the list above it. */
const STARTS_AFRESH = /^[^\s\d*+-]/;

/** Cut Markdown at blank lines, but only where the pieces read the same apart as they do together. */
export function blocksOf(text: string): string[] {
  const blocks: string[][] = [[]];
  let [fence, afterBlank] = ["", false];
  for (const line of text.split("\n")) {
    if (afterBlank && !fence && STARTS_AFRESH.test(line)) blocks.push([]);
    blocks.at(-1)?.push(line);
    afterBlank = !line.trim();
    const [, marks, rest] = FENCE.exec(line) ?? [];
    if (marks && !fence) fence = marks;
    else if (marks?.startsWith(fence) && !rest?.trim()) fence = "";
  }
  return blocks.map((lines) => lines.join("\n"));
}
