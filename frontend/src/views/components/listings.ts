import { useAllPages } from "@/gateway/queries";
import type { ComponentSummary, Listing } from "@/protocol/generated";

import { words } from "@/text/format";

/** Something that agents can use, or an evolved component of which no version is live. */
export interface Entry extends Pick<Listing, "kind" | "name" | "description" | "source"> {
  evolved?: ComponentSummary;
}

export function useEntries() {
  const [live, evolved] = [useAllPages("capability.list", {}), useAllPages("extension.list", {})];
  const entries = new Map<string, Entry>();
  for (const each of live.data?.flatMap((page) => page.capabilities) ?? [])
    entries.set(`${each.kind}/${each.name}`, each);
  for (const each of evolved.data?.flatMap((page) => page.components) ?? []) {
    entries.set(`${each.kind}/${each.name}`, { ...each, source: "evolved", evolved: each });
  }
  return {
    data: live.data && evolved.data && [...entries.values()],
    error: live.error ?? evolved.error,
    refetch: () => Promise.all([live.refetch(), evolved.refetch()]),
  };
}

const ORIGINS: Record<string, string> = {
  builtin: "Built in",
  evolved: "Evolved",
  home: "Installed",
  mcp: "MCP",
  plugin: "Plugin",
};

/** Put a listing's `source`, such as `mcp:github`, into words. */
export function originOf(source: string): string {
  return source.replace(/^[a-z]+/, (origin) => ORIGINS[origin] ?? words(origin)).replace(":", " · ");
}
