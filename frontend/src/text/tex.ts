/** Finding the maths in Markdown, however a model marks it, without taking prices or variables for it. */

const MARKED = new RegExp(
  [
    /^[ \t]*(?<fence>`{3,}|~{3,})[\s\S]*?(?:^[ \t]*\k<fence>|(?![\s\S]))/,
    /(?<!`)(?<ticks>`{1,2})[^`\n][^\n]{0,2000}?\k<ticks>/,
    /^(?<indent>[ \t]*)(?:\\\[|\$\$)(?<shown>[^$]{1,4000}?)(?:\\\]|\$\$)[ \t]*$/,
    /\$\$(?<double>[^$\n]{1,1000})\$\$/,
    /\\\((?<round>[^$\n]{1,1000}?)\\\)/,
    // As in Pandoc: no space inside either sign, and no word straight after the second.
    /(?<![\w\\$])\$(?<single>[^\s$`](?:[^$`\n]{0,1000}[^\s$`\\])?)\$(?![\w${(])/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "gm",
);

/** Return the text with all of its maths between `$$`, or null if it has none. Code is left as it is. */
export function withMathsMarked(text: string): string | null {
  let found = false;
  const marked = text.replace(MARKED, (whole, ...rest) => {
    const { indent, shown, double, round, single } = rest.at(-1) as Record<string, string | undefined>;
    const tex = (shown ?? double ?? round ?? single)?.trim();
    if (!tex) return whole;
    found = true;
    return shown ? `${indent}$$\n${indent}${tex}\n${indent}$$` : `$$${tex}$$`;
  });
  return found ? marked : null;
}
