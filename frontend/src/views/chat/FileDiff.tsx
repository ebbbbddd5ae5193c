import clsx from "clsx";
import { type ComponentType, lazy, Suspense } from "react";
import { Code } from "@/text/Code";

function PlainDiff({ diff }: { diff: string }) {
  return <Code text={diff} className="px-3" />;
}

// While the server is away the viewer cannot be fetched.
const BareDiff = lazy<ComponentType<{ diff: string }>>(() =>
  import("@/text/Diff").catch(() => ({ default: PlainDiff })),
);

/** One file's diff in a card of the chat. */
export function FileDiff({ diff, className }: { diff: string; className: string }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and a keyboard must be able to scroll it
    <div tabIndex={0} className={clsx("max-h-80 overflow-y-auto -outline-offset-2", className)}>
      <Suspense fallback={<PlainDiff diff={diff} />}>
        <BareDiff diff={diff} />
      </Suspense>
    </div>
  );
}
