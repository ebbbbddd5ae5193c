/** What each `views/<name>/route.ts` exports by default. */
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { DefaultParams, StringRouteParams } from "wouter";

export interface View {
  routes: ViewRoute[];
  sidebar?: SidebarLink;
}

export interface ViewRoute {
  path: string;
  render: (params: DefaultParams) => ReactNode;
}

export interface SidebarLink {
  href: string;
  icon: LucideIcon;
  label: string;
  /** Above or below the list of sessions. */
  section: "top" | "bottom";
  /** Lower comes first within a section. */
  order: number;
  /** The least role that is shown the link. It guards nothing: the gateway checks each command. */
  role: "user" | "operator";
  /** A hook that counts what waits there, for the badge. */
  useWaiting?: () => number | undefined;
}

/** Declares a route, with the types of its parameters read from its path. */
export function route<Path extends string>(
  path: Path,
  render: (params: StringRouteParams<Path>) => ReactNode,
): ViewRoute {
  return { path, render: render as ViewRoute["render"] };
}
