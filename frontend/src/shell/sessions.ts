import { useAllPages } from "@/gateway/queries";
import type { SessionInfo } from "@/protocol/generated";

export const nameOf = (session: { name: string }): string => session.name || "Untitled session";

export function usePinned(poll = false): SessionInfo[] {
  return useAllPages("session.list", { pinned: true }, { poll }).data?.flatMap((page) => page.sessions) ?? [];
}
