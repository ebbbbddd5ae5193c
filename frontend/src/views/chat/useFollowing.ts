import { useEffect, useRef, useState } from "react";

const NEAR_END_PX = 48;

/** Keep a scroller at its end while its content grows, until the reader scrolls up. */
export function useFollowing() {
  const scroller = useRef<HTMLElement>(null);
  const following = useRef(true);
  const [away, setAway] = useState(false);
  const [controls] = useState(() => ({
    follow() {
      following.current = true;
      setAway(false);
      scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
    },
    /** Leave things where they are, as when something was just unfolded. */
    hold() {
      following.current = false;
    },
  }));

  useEffect(() => {
    const element = scroller.current as HTMLElement;
    let last = { top: 0, height: 0 };
    const resizes = new ResizeObserver(() => following.current && controls.follow());
    for (const each of [element, ...element.children]) resizes.observe(each);

    function onScroll() {
      const { scrollTop: top, scrollHeight: height, clientHeight } = element;
      const atEnd = height - top - clientHeight < NEAR_END_PX;
      // Growing and shrinking move the end too, so only a move up that they do not explain is the reader's.
      const scrolledUp = top - last.top < Math.min(0, height - last.height) - 1;
      if (atEnd || scrolledUp) following.current = atEnd;
      last = { top, height };
      setAway(!following.current);
    }
    element.addEventListener("scroll", onScroll, { passive: true });
    return () => {
      resizes.disconnect();
      element.removeEventListener("scroll", onScroll);
    };
  }, [controls]);

  return { scroller, away, ...controls };
}
