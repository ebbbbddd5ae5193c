import type { GatewayEvent } from "@/protocol/generated";

export type Rollback = Extract<GatewayEvent, { type: "extension.rolled_back" }>;

export const isAutomaticRollback = (event: GatewayEvent): event is Rollback =>
  event.type === "extension.rolled_back" && event.payload.automatic;

/** The automatic rollbacks after the time `since` that nobody has moved on from, oldest first. */
export function missedRollbacks(events: GatewayEvent[], since: string): Rollback[] {
  const moves = events.filter(
    (event) => event.type === "extension.promoted" || event.type === "extension.rolled_back",
  );
  const latest = new Map(moves.map((move) => [`${move.payload.kind}/${move.payload.name}`, move]));
  return [...latest.values()]
    .filter(isAutomaticRollback)
    .filter((move) => move.timestamp > since)
    .sort((a, b) => a.seq_no - b.seq_no);
}
