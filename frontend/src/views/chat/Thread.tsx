import { ArrowDown } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";
import { Virtualizer } from "virtua";
import type { Transcript } from "@/state/transcript";
import { SurroundingsContext } from "@/text/Markdown";
import { Button } from "@/ui/Button";
import { notifyFailure } from "@/ui/Toasts";
import { workspaceOf } from "../files/WorkspaceImage";
import { BranchesContext, SessionIdContext } from "./context";
import { Row } from "./Row";
import { useFollowing } from "./useFollowing";

/** Rows this far beyond the window are drawn, and an older page is read this far from the top. */
const AHEAD_PX = 600;
const COLUMN = "mx-auto w-full max-w-3xl px-4 md:px-6";

interface Props {
  sessionId: string;
  transcript: Transcript;
  prepended: number;
  /** Given while there are older items to read. */
  loadOlder?(): Promise<void>;
}

/** A session's items, of which only those near the window are on the page. */
export function Thread({
  sessionId,
  transcript: { items, branches, runningTask },
  prepended,
  loadOlder,
}: Props) {
  const { scroller, away, follow, hold } = useFollowing();
  const surroundings = useMemo(() => workspaceOf(sessionId), [sessionId]);
  const drawnPrepended = useRef(prepended);
  const approval = items.findLast((item) => item.kind === "approval");

  useEffect(() => {
    drawnPrepended.current = prepended;
  }, [prepended]);

  // A new task is what its sender wants to see, wherever they had scrolled to.
  useEffect(() => {
    if (runningTask) follow();
  }, [runningTask, follow]);

  return (
    <SessionIdContext value={sessionId}>
      <BranchesContext value={branches}>
        <SurroundingsContext value={surroundings}>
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
                data={items}
                shift={prepended !== drawnPrepended.current}
                bufferSize={AHEAD_PX}
                onScroll={(top) => top < AHEAD_PX && loadOlder?.().catch(notifyFailure)}
              >
                {(item) => (
                  <div key={item.id} className={`${COLUMN} flow-root`}>
                    <Row item={item} />
                  </div>
                )}
              </Virtualizer>
              <div role="status" className={`${COLUMN} flex h-12 items-center gap-2 pb-2 text-muted`}>
                {runningTask && (!approval || approval.resolved) && (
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
        </SurroundingsContext>
      </BranchesContext>
    </SessionIdContext>
  );
}
