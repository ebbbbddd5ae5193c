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

export const chatAt = (sessionId: string): string => `/chat/${sessionId}`;

// In the query, because the gateway takes a path that ends like a file's for a missing file.
export const filesAt = (sessionId: string, path: string): string =>
  `${chatAt(sessionId)}?${new URLSearchParams({ file: path })}`;

export const componentAt = ({ kind, name }: ComponentKey): string =>
  `/components/${kind}/${encodeURIComponent(name)}`;

export const reviewAt = ({ kind, name, digest }: VersionKey): string =>
  `/review/${kind}/${encodeURIComponent(name)}/${digest}`;

export const taskAt = (taskId: string): string => `/activity/${taskId}`;

export const docsAt = (path: string): string => `/docs/${path.replace(/\.md$/, "")}`;
