import { useEffect, useRef, useState } from "react";

const NEAR_END_PX = 48;
/** A scroll this soon after one of these is the reader's. */
const GESTURES = ["wheel", "touchmove", "keydown", "pointerdown"];
const GESTURE_MS = 500;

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
    let last = { top: 0, height: 0, clientHeight: 0 };
    let gestureAt = -GESTURE_MS;
    const listening = new AbortController();
    const options = { passive: true, signal: listening.signal };
    const resizes = new ResizeObserver(() => following.current && controls.follow());
    for (const each of [element, ...element.children]) resizes.observe(each);

    function onScroll({ timeStamp }: Event) {
      const { scrollTop: top, scrollHeight: height, clientHeight } = element;
      const atEnd = height - top - clientHeight < NEAR_END_PX;
      // Growing and shrinking move the end too, so only a move up that they do not explain is the reader's.
      // Both in one frame, as when a tall request leaves the box, may move it by up to a window unexplained.
      const resized = height !== last.height || clientHeight !== last.clientHeight;
      const slack = resized && timeStamp - gestureAt > GESTURE_MS ? clientHeight : 1;
      const scrolledUp = top - last.top < Math.min(0, height - last.height) - slack;
      if (atEnd || scrolledUp) following.current = atEnd;
      last = { top, height, clientHeight };
      setAway(!following.current);
    }
    function onGesture({ timeStamp }: Event) {
      gestureAt = timeStamp;
    }
    element.addEventListener("scroll", onScroll, options);
    for (const type of GESTURES) element.addEventListener(type, onGesture, options);
    return () => {
      resizes.disconnect();
      listening.abort();
    };
  }, [controls]);

  return { scroller, away, ...controls };
}
