import clsx from "clsx";
import { type ComponentType, lazy, Suspense } from "react";
import { CopyButton } from "@/ui/CopyButton";
import { count } from "./format";
import { revealed } from "./hidden";

// While the server is away the highlighter cannot be fetched, and plain text will do.
const Highlighted = lazy<ComponentType<{ text: string; language: string }>>(() =>
  import("./Highlighted").catch(() => ({ default: ({ text }) => text })),
);

/** Laying out megabytes of text would freeze the page. */
const MAX_SHOWN_CHARS = 60_000;

interface Props {
  text: string;
  /** A grammar's name or a file's extension. */
  language?: string;
  wrap?: boolean;
  /** Show all of it, however long. */
  whole?: boolean;
  className?: string;
}

export const extensionOf = (path: string): string => /\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? "";

export function Code({ text, language, wrap, whole, className }: Props) {
  const cut = whole ? 0 : Math.max(0, text.length - MAX_SHOWN_CHARS);
  const kept = text.slice(0, text.length - cut);
  // Output without a language is full of carriage returns that mean no harm.
  const shown = language || whole ? revealed(kept) : kept;
  return (
    <pre
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and a keyboard must be able to scroll it
      tabIndex={0}
      className={clsx(
        "overflow-auto text-xs leading-5 -outline-offset-2",
        wrap && "wrap-anywhere whitespace-pre-wrap",
        className,
      )}
    >
      <code>
        <Suspense fallback={shown}>
          {language ? <Highlighted text={shown} language={language} /> : shown}
        </Suspense>
      </code>
      {cut > 0 && (
        <span className="mt-2 block font-sans text-muted">… and {count(cut, "more character")}</span>
      )}
    </pre>
  );
}

/** Code in a frame, with a button that copies it. */
export function CodeBlock({ className, ...code }: Props) {
  return (
    <div className="group/code relative rounded-lg border bg-sunken text-ink">
      <Code {...code} className={clsx("px-3.5 py-2.5", className)} />
      <CopyButton
        text={code.text}
        label="Copy code"
        className="absolute top-1.5 right-1.5 bg-sunken opacity-0 group-hover/code:opacity-100 focus-visible:opacity-100"
      />
    </div>
  );
}
