/** The rows of a transcript, and how to find and change one in a list. */
import type {
  AgentCompleted,
  AgentStarted,
  ApprovalRequested,
  ApprovalResolved,
  ExtensionRolledBack,
  ExtensionVerified,
  SuggestionMade,
  TaskSteered,
  ToolCompleted,
  ToolProgressed,
  ToolStarted,
  Usage,
} from "@/protocol/generated";

/** A payload, which may be only the preview of the event at `seq`. */
export interface Held<T> {
  payload: T;
  seq: number;
  truncated: boolean;
}

interface Bodies {
  request: {
    said: Held<TaskSteered>;
    taskId: string | null;
    state: "sent" | "steering" | "dropped";
  };
  reply: { text: string; thinking: string; streaming: boolean; note?: string; cutAt?: number };
  tool: {
    name: string;
    call?: Held<ToolStarted>;
    result?: Held<ToolCompleted>;
    delegated?: boolean;
    progress?: ToolProgressed;
    /** Some of the calls below it, at any depth, and how many the log has. */
    nested?: Item<"tool">[];
    nestedCount?: number;
  };
  agent: { started: AgentStarted; completed?: AgentCompleted };
  approval: { request: Held<ApprovalRequested>; resolved?: ApprovalResolved };
  proposal: { verified: ExtensionVerified };
  rollback: { move: ExtensionRolledBack };
  suggestion: { made: SuggestionMade };
  summary: { text: string | null };
  note: { text: string };
  ending: { taskId: string | null; seq: number; reply?: Bodies["reply"] } & (
    | { outcome: "completed"; usage: Usage }
    | { outcome: "failed"; error: string }
    | { outcome: "cancelled" }
  );
}

type Kind = keyof Bodies;
export type Item<K extends Kind = Kind> = { [P in K]: { kind: P; id: string } & Bodies[P] }[K];

const indexOf = (items: Item[], id: string): number => items.findLastIndex((item) => item.id === id);

export function find<K extends Kind>(items: Item[], id: string): Item<K> | undefined {
  return items[indexOf(items, id)] as unknown as Item<K> | undefined;
}

export function take<K extends Kind>(items: Item[], id: string): Item<K> | undefined {
  const index = indexOf(items, id);
  return index < 0 ? undefined : (items.splice(index, 1)[0] as unknown as Item<K>);
}

export function put(items: Item[], item: Item): void {
  const index = indexOf(items, item.id);
  items[index < 0 ? items.length : index] = item;
}

/** The row that shows the event at `seq`, or holds it. For a task's end, that is its answer. */
export function rowAt(items: Item[], seq: number): Item | undefined {
  const exact = items.findIndex((item) => seqOf(item) === seq);
  const index = exact < 0 ? items.findLastIndex((item) => item.kind === "tool" && seqOf(item) < seq) : exact;
  const row = items[index];
  if (row?.kind === "ending" && row.reply) return items[index - 1];
  return row?.kind === "tool" && row.delegated ? items[index + 1] : row;
}

function seqOf(item: Item): number {
  if (item.kind === "request") return item.said.seq;
  return (item.kind === "ending" ? item.seq : item.kind === "tool" && item.call?.seq) || Number.NaN;
}

export function change<K extends Kind>(items: Item[], id: string, fields: Partial<Bodies[K]>): void {
  const item = find(items, id);
  if (item) put(items, { ...item, ...fields } as Item);
}
