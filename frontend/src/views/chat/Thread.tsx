import { ArrowDown, MessageSquare } from "lucide-react";
import { useEffect, useMemo, useRef, useState } from "react";
import { type Components, Virtuoso, type VirtuosoHandle } from "react-virtuoso";
import type { Item } from "@/state/items";
import type { Transcript } from "@/state/transcript";
import { SurroundingsContext } from "@/text/Markdown";
import { Button } from "@/ui/Button";
import { Empty } from "@/ui/States";
import { notifyFailure } from "@/ui/Toasts";
import { workspaceOf } from "../files/WorkspaceImage";
import { BranchesContext, SessionIdContext } from "./context";
import { Row } from "./Row";

/** The list numbers its rows downwards from here as older ones are put in front. */
const FIRST_INDEX = 100_000_000;
const NEAR_END_PX = 48;
const COLUMN = "mx-auto w-full max-w-3xl px-4 md:px-6";

interface Props {
  sessionId: string;
  transcript: Transcript;
  prepended: number;
  /** Given while there are older items to read. */
  onTop?(): Promise<void>;
}

const PARTS: Components<Item, { working: boolean }> = {
  Header: () => <div className="h-3" />,
  Footer: ({ context }) => (
    <div role="status" className={`${COLUMN} flex h-12 items-center gap-2 pb-2 text-muted`}>
      {context.working && (
        <>
          <span className="mx-1 size-2 animate-pulse rounded-full bg-accent-fill" />
          Working…
        </>
      )}
    </div>
  ),
};

/** A session's items. Only those near the window are on the page, and it follows the end until scrolled away. */
export function Thread({ sessionId, transcript, prepended, onTop }: Props) {
  const { items, branches, runningTask } = transcript;
  const list = useRef<VirtuosoHandle>(null);
  const lastTop = useRef(0);
  const following = useRef(true);
  const [away, setAway] = useState(false);
  const surroundings = useMemo(() => workspaceOf(sessionId), [sessionId]);
  const toEnd = () => list.current?.scrollTo({ top: Number.MAX_SAFE_INTEGER });

  // A new task is what its sender wants to see, wherever they had scrolled to.
  useEffect(() => {
    if (runningTask) following.current = true;
  }, [runningTask]);

  if (!items.length) {
    return (
      <Empty icon={MessageSquare} title="Nothing has been said yet">
        Describe a task below to begin.
      </Empty>
    );
  }
  const waiting = items.findLast((item) => item.kind === "approval");
  return (
    <SessionIdContext value={sessionId}>
      <BranchesContext value={branches}>
        <SurroundingsContext value={surroundings}>
          <div className="relative flex-1">
            <Virtuoso
              ref={list}
              role="region"
              aria-label="Conversation"
              className="-outline-offset-2 [scrollbar-gutter:stable_both-edges]"
              data={items}
              context={{ working: runningTask !== null && (!waiting || Boolean(waiting.resolved)) }}
              components={PARTS}
              computeItemKey={(_, item) => item.id}
              itemContent={(_, item) => (
                // A row of no height would stall the list's measuring.
                <div className={`${COLUMN} flow-root min-h-px`}>
                  <Row item={item} />
                </div>
              )}
              firstItemIndex={FIRST_INDEX - prepended}
              initialTopMostItemIndex={{ index: "LAST", align: "end" }}
              increaseViewportBy={600}
              startReached={() => onTop?.().catch(notifyFailure)}
              totalListHeightChanged={() => following.current && requestAnimationFrame(toEnd)}
              onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
                const atEnd = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
                // Growth also moves the end away, so only a move upwards counts as leaving it.
                if (atEnd || scrollTop < lastTop.current) following.current = atEnd;
                lastTop.current = scrollTop;
                setAway(!following.current);
              }}
              onClick={({ target }) => {
                // What was just unfolded should stay where it is.
                if (!runningTask && (target as Element).closest("[aria-expanded]")) following.current = false;
              }}
            />
            {away && (
              <Button
                small
                icon={ArrowDown}
                className="absolute bottom-3 left-1/2 -translate-x-1/2 rounded-full! shadow-float"
                onClick={() => {
                  following.current = true;
                  toEnd();
                }}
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
