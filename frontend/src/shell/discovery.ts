/** Finds the views. Each `route.ts` is part of the first download, so it must import its pages lazily. */
import type { View } from "./view";

const views = Object.values(
  import.meta.glob<View>("../views/*/route.ts", { eager: true, import: "default" }),
);

export const routes = views.flatMap((view) => view.routes);

export const sidebarLinks = views.flatMap((view) => view.sidebar ?? []).sort((a, b) => a.order - b.order);
