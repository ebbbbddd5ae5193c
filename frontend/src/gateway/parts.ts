/** Parts of the page whose code is fetched when they are first shown. */
import { type ComponentType, lazy } from "react";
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

/** A part without which the rest of the view still works. If it cannot be had, `Instead` is shown. */
export function optional<P>(load: Load<P>, Instead: ComponentType<P> = () => null) {
  return lazy(() =>
    connected()
      .then(load)
      .catch(() => ({ default: Instead })),
  );
}
