import { Suspense, useSyncExternalStore } from "react";
import { optional } from "@/gateway/parts";
import type { Notice } from "./ToastStack";

const ToastStack = optional(() => import("./ToastStack"));

const unshown: Notice[] = [];
const take = () => unshown.splice(0);
let raised = 0;
let redraw = () => {};

function watch(watcher: () => void): () => void {
  redraw = watcher;
  return () => {};
}

export function notify(notice: Notice): void {
  unshown.push(notice);
  raised++;
  redraw();
}

export function notifyFailure(error: Error): void {
  notify({ tone: "danger", title: error.message });
}

/** What draws the notices is fetched when there is a first one. */
export function Toasts() {
  const count = useSyncExternalStore(watch, () => raised);
  return <Suspense>{count > 0 && <ToastStack raised={count} take={take} />}</Suspense>;
}
