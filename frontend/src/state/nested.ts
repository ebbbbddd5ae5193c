/** Calls that code or a batch made. They stay inside the card of the call at the top. */
import type { ToolCompleted, ToolStarted } from "@/protocol/generated";
import { type Held, type Item, put } from "./items";

/** Past this many, a call that succeeds is only counted. Twice as many leaves room for failures. */
const KEPT = 50;

type Call = Item<"tool">;

const isOpen = (item: Call, callId: string | null | undefined) =>
  !item.result && item.call?.payload.call_id === callId;

function topOf(items: Item[], callId: string | null | undefined): Call | undefined {
  return items.findLast(
    (item): item is Call =>
      item.kind === "tool" && (isOpen(item, callId) || !!item.nested?.some((each) => isOpen(each, callId))),
  );
}

export function startNested(items: Item[], call: Held<ToolStarted>): void {
  const top = topOf(items, call.payload.parent_call_id);
  if (!top) return;
  const item: Call = { kind: "tool", id: `tool:${call.seq}`, name: call.payload.name, call };
  put(items, { ...top, nested: [...(top.nested ?? []), item], nestedCount: (top.nestedCount ?? 0) + 1 });
}

export function endNested(items: Item[], result: Held<ToolCompleted>): void {
  const { call_id, success } = result.payload;
  const top = topOf(items, call_id);
  if (!top?.nested) return;
  const kept = top.nested.length <= KEPT * (success ? 1 : 2);
  const nested = top.nested.flatMap((each) =>
    !isOpen(each, call_id) ? each : kept ? { ...each, result } : [],
  );
  put(items, { ...top, nested });
}

/** The card at the top shows the progress of whatever below it spoke last. */
export function noteProgress(items: Item[], progress: NonNullable<Call["progress"]>): void {
  const top = topOf(items, progress.call_id);
  if (top) put(items, { ...top, progress });
}
