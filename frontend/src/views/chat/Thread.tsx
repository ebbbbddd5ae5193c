import clsx from "clsx";
import { ArrowDown } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { Virtualizer, type VirtualizerHandle } from "virtua";
import { rowAt } from "@/state/items";
import type { Transcript } from "@/state/transcript";
import { Button } from "@/ui/Button";
import { notifyFailure } from "@/ui/Toasts";
import { BranchesContext } from "./context";
import { Row } from "./Row";
import { useFollowing } from "./useFollowing";

/** Rows this far beyond the window are drawn, and an older page is read this far from the top. */
const AHEAD_PX = 600;
const ABOVE_MATCH_PX = 96;
const COLUMN = "mx-auto w-full max-w-3xl px-4 md:px-6";

interface Props {
  transcript: Transcript;
  prepended: number;
  /** Given while there are older items to read. */
  loadOlder?(): Promise<void>;
  /** The event to scroll to and mark. A new object scrolls there again, even for the same event. */
  sought?: { seq: number };
}

/** A session's items, of which only those near the window are on the page. */
export function Thread({
  transcript: { items, branches, runningTask, waiting },
  prepended,
  loadOlder,
  sought,
}: Props) {
  const { scroller, away, follow, hold } = useFollowing();
  const list = useRef<VirtualizerHandle>(null);
  const [marked, setMarked] = useState<string>();
  const drawnPrepended = useRef(prepended);

  useEffect(() => {
    drawnPrepended.current = prepended;
  }, [prepended]);

  // A new task is what its sender wants to see, wherever they had scrolled to.
  useEffect(() => {
    if (runningTask) follow();
  }, [runningTask, follow]);

  const show = useEffectEvent((seq: number) => {
    const row = rowAt(items, seq);
    setMarked(row?.id);
    if (!row) return;
    hold();
    list.current?.scrollToIndex(items.indexOf(row), { offset: -ABOVE_MATCH_PX });
  });
  useEffect(() => {
    if (sought) show(sought.seq);
  }, [sought]);

  return (
    <BranchesContext value={branches}>
      <div className="relative min-h-0 flex-1">
        <section
          ref={scroller}
          aria-label="Conversation"
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and a keyboard must be able to scroll it
          tabIndex={0}
          className="absolute inset-0 overflow-y-auto -outline-offset-2 [overflow-anchor:none] md:[scrollbar-gutter:stable_both-edges]"
          onClickCapture={({ target }) =>
            !runningTask && (target as Element).closest("[aria-expanded]") && hold()
          }
        >
          <Virtualizer
            ref={list}
            data={items}
            shift={prepended !== drawnPrepended.current}
            bufferSize={AHEAD_PX}
            onScroll={(top) => top < AHEAD_PX && loadOlder?.().catch(notifyFailure)}
          >
            {(item) => (
              <div
                key={item.id}
                aria-current={item.id === marked || undefined}
                className={clsx(COLUMN, "flow-root", item.id === marked && "rounded-lg bg-accent-tint")}
              >
                <Row item={item} />
              </div>
            )}
          </Virtualizer>
          <div role="status" className={`${COLUMN} flex h-12 items-center gap-2 pb-2 text-muted`}>
            {runningTask && !waiting.length && (
              <>
                <span className="mx-1 size-2 animate-pulse rounded-full bg-accent-fill" />
                Working…
              </>
            )}
          </div>
        </section>
        {away && (
          <Button
            small
            icon={ArrowDown}
            className="absolute bottom-3 left-1/2 -translate-x-1/2 rounded-full! shadow-float"
            onClick={follow}
          >
            Latest
          </Button>
        )}
      </div>
    </BranchesContext>
  );
}
