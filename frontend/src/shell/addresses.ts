/** The address of each view. */
import type { Listing } from "@/protocol/generated";

export type Kind = Listing["kind"];

export interface ComponentKey {
  kind: Kind;
  name: string;
}

export interface VersionKey extends ComponentKey {
  digest: string;
}

/** Given an event's number, the session opens there. Event 1 has no row, so it opens at the end as usual. */
export const chatAt = (sessionId: string, seq = 1): string =>
  `/chat/${sessionId}${seq > 1 ? `?at=${seq}` : ""}`;

// In the query, because the gateway takes a path that ends like a file's for a missing file.
export const filesAt = (sessionId: string, path: string): string =>
  `${chatAt(sessionId)}?${new URLSearchParams({ file: path })}`;

export const componentAt = ({ kind, name }: ComponentKey): string =>
  `/components/${kind}/${encodeURIComponent(name)}`;

export const reviewAt = ({ kind, name, digest }: VersionKey): string =>
  `/review/${kind}/${encodeURIComponent(name)}/${digest}`;

/** A fork has its own copy of earlier tasks, so a link from a chat names the session. */
export const taskAt = (taskId: string, sessionId?: string): string =>
  `/activity/${taskId}${sessionId ? `?session=${sessionId}` : ""}`;

export const docsAt = (path: string): string => `/docs/${path.replace(/\.md$/, "")}`;
