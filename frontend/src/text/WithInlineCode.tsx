/** Plain text, in which only `this` is set as code. Descriptions are written so, and are not Markdown. */
export function WithInlineCode({ text }: { text: string }) {
  return text.split(/`([^`\n]+)`/).map((piece, index) =>
    index % 2 ? (
      // biome-ignore lint/suspicious/noArrayIndexKey: the pieces have no identity but their place
      <code key={index} className="rounded-sm bg-selected px-1 py-px text-[0.88em] text-soft">
        {piece}
      </code>
    ) : (
      piece
    ),
  );
}
