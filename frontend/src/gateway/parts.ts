/** Parts of the page whose code is fetched when they are first shown. */
import { type ComponentType, lazy as lazyAtOnce } from "react";
import { gateway } from "./connection";

type Load<P> = () => Promise<{ default: ComponentType<P> }>;

/** A browser never asks again for a module that it failed to get, so nothing is fetched during an outage. */
export function connected(): Promise<void> {
  return new Promise((resolve) => {
    const check = () => {
      if (gateway.status === "reconnecting") return;
      stop();
      resolve();
    };
    const stop = gateway.watch(check);
    check();
  });
}

/** Like React's `lazy`, but it waits out an outage. */
export function lazy<P>(load: Load<P>) {
  return lazyAtOnce(() => connected().then(load));
}

/** A part without which the rest of the view still works. If it cannot be had, `Instead` is shown. */
export function optional<P>(load: Load<P>, Instead: ComponentType<P> = () => null) {
  return lazy(() => load().catch(() => ({ default: Instead })));
}
