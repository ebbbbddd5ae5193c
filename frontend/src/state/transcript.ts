/** What a person sees of a session, as a pure function of its events. */
import type { Events, GatewayEvent, Message } from "@/protocol/generated";
import { change, find, type Held, type Item, put, take } from "./items";
import { endNested, noteProgress, startNested } from "./nested";

export interface Todo {
  text: string;
  status: "pending" | "in_progress" | "completed";
}

export interface Transcript {
  items: Item[];
  /** The items of each sub-agent, by branch. */
  branches: Record<string, Item[]>;
  /** Requests whose task has yet to begin, and approvals with no answer. Each becomes an item after that. */
  queued: Item<"request">[];
  waiting: Item<"approval">[];
  runningTask: string | null;
  todos: Todo[];
  /** The agent and model that were last asked for. */
  choice: { agent?: string; model?: string };
  lastSeq: number;
}

export const EMPTY: Transcript = {
  items: [],
  branches: {},
  queued: [],
  waiting: [],
  runningTask: null,
  todos: [],
  choice: {},
  lastSeq: 0,
};

const CUT_SHORT: Partial<Record<Events["message.completed"]["stop"], string>> = {
  max_tokens: "The reply reached its length limit.",
  context_full: "The model's context filled up.",
  refusal: "The model declined to answer.",
};
const STOPPED = "This reply was stopped before its end.";

/**
 * Apply events in order, leaving `before` as it was. Repeats are ignored, and the first event need not be
 * the session's first. An item that does not change keeps its identity, so its row is not drawn again.
 */
export function reduce(before: Transcript, events: readonly GatewayEvent[]): Transcript {
  const next = {
    ...before,
    items: [...before.items],
    queued: [...before.queued],
    waiting: [...before.waiting],
    branches: { ...before.branches },
  };
  const itemsOf = (branch: string | null | undefined): Item[] => {
    if (!branch) return next.items;
    if (next.branches[branch] === before.branches[branch]) {
      next.branches[branch] = [...(before.branches[branch] ?? [])];
    }
    return next.branches[branch] as Item[];
  };
  for (const event of events) {
    if (event.seq_no <= next.lastSeq) continue;
    next.lastSeq = event.seq_no;
    if (/^(message|tool|approval\.requested)/.test(event.type))
      next.runningTask = event.task_id ?? next.runningTask;
    applyTask(next, event);
    applyWork(next, itemsOf, event);
    applyNotice(next, event);
  }
  // Sub-agents' rows read `branches`, and need not be drawn again for anything else.
  if (!events.some((event) => event.branch)) next.branches = before.branches;
  return next;
}

export function replyOf(message: Message): { text: string; thinking: string } {
  const joined = (type: string) =>
    message.parts.flatMap((part) => (part.type === type && "text" in part ? part.text : [])).join("\n\n");
  return { text: joined("text"), thinking: joined("thinking") };
}

/** The question that the message box answers. */
export function questionOf({ waiting }: Transcript): Item<"approval"> | undefined {
  return waiting.find(({ request }) => request.payload.kind === "question");
}

function applyTask(state: Transcript, event: GatewayEvent): void {
  if (!event.type.startsWith("task.")) return;
  const { items, queued } = state;
  const { task_id: taskId, seq_no: seq } = event;
  const requestId = `request:${taskId}`;
  const last = items.at(-1);
  const ending = {
    kind: "ending",
    id: `ending:${seq}`,
    taskId,
    seq,
    reply: last?.kind === "reply" ? last : undefined,
  } as const;
  switch (event.type) {
    case "task.submitted": {
      const { agent, model } = event.payload;
      const list: Item[] = state.runningTask || queued.length ? queued : items;
      list.push({ kind: "request", id: requestId, said: held(event), taskId, state: "sent" });
      state.choice = { agent: agent || state.choice.agent, model: model ?? state.choice.model };
      return;
    }
    case "task.steered":
      items.push({ kind: "request", id: `steer:${seq}`, said: held(event), taskId, state: "steering" });
      return;
    case "task.started": {
      // A request moves to where its answer begins.
      const request = take(queued, requestId) ?? take(items, requestId);
      if (request) items.push(request);
      state.runningTask = taskId;
      return;
    }
    case "task.resumed":
      state.runningTask = taskId;
      return;
    case "task.completed":
      items.push({ ...ending, outcome: "completed", usage: event.payload.usage });
      break;
    case "task.failed": {
      const unbegun = take(queued, requestId);
      if (unbegun) items.push(unbegun);
      items.push({ ...ending, outcome: "failed", error: event.payload.error });
      break;
    }
    case "task.cancelled": {
      const unbegun = take<"request">(queued, requestId);
      items.push(unbegun ? { ...unbegun, state: "dropped" } : { ...ending, outcome: "cancelled" });
      break;
    }
    default:
      return;
  }
  if (state.runningTask === taskId) state.runningTask = null;
}

function applyWork(
  state: Transcript,
  itemsOf: (branch?: string | null) => Item[],
  event: GatewayEvent,
): void {
  const items = itemsOf(event.branch);
  switch (event.type) {
    case "message.started":
      // Its place is taken now, since a replay has no deltas to say when its text began.
      items.push(emptyReply(event.payload.message_id));
      return;
    case "message.delta": {
      const { message_id: id, part, text } = event.payload;
      const reply = find<"reply">(items, id) ?? emptyReply(id);
      put(items, { ...reply, [part]: reply[part] + text });
      return;
    }
    case "message.completed": {
      const { message_id: id, message, stop, detail } = event.payload;
      const { text, thinking } = replyOf(message);
      const note = CUT_SHORT[stop] && [CUT_SHORT[stop], detail].filter(Boolean).join(" ");
      const cutAt = event.truncated ? event.seq_no : undefined;
      if (text || thinking || note)
        put(items, { kind: "reply", id, text, thinking, streaming: false, note, cutAt });
      else take(items, id); // What streamed as text turned out to be a call.
      return;
    }
    case "message.discarded": {
      const { message_id: id, reason, retry_in_s, text } = event.payload;
      const cutAt = event.truncated ? event.seq_no : undefined;
      if (text) put(items, { kind: "reply", id, text, thinking: "", streaming: false, note: STOPPED, cutAt });
      else take(items, id);
      if (retry_in_s !== null) items.push({ kind: "note", id, text: `Trying again. ${reason}` });
      return;
    }
    case "message.rejected":
      items.push({ kind: "note", id: `note:${event.seq_no}`, text: `Asked again. ${event.payload.reason}` });
      return;
    case "compaction.started":
      items.push({ kind: "summary", id: event.payload.message_id, text: null });
      return;
    case "compaction.completed":
      put(items, { kind: "summary", id: event.payload.message_id, text: event.payload.summary });
      return;
    case "tool.started":
      if (event.payload.parent_call_id) startNested(items, held(event));
      else
        items.push({ kind: "tool", id: `tool:${event.seq_no}`, name: event.payload.name, call: held(event) });
      return;
    case "tool.progressed":
      noteProgress(items, event.payload);
      return;
    case "tool.completed": {
      if (event.payload.parent_call_id) {
        endNested(items, held(event));
        return;
      }
      const { call_id, name, success, data } = event.payload;
      const open = openCall(items, call_id);
      put(items, { kind: "tool", id: `tool:${event.seq_no}`, name, ...open, result: held(event) });
      if (name === "todo" && success && !event.branch)
        state.todos = (data as { items?: Todo[] })?.items ?? [];
      return;
    }
    case "agent.started": {
      const { branch, parent_branch, call_id } = event.payload;
      const parent = itemsOf(parent_branch);
      const agent = { kind: "agent", id: `agent:${branch}`, started: event.payload } as const;
      const call = openCall(parent, call_id);
      // The sub-agent's row says all that the call which started it would.
      if (call?.name === "delegate") change<"tool">(parent, call.id, { delegated: true });
      parent.push(agent);
      return;
    }
    case "agent.completed": {
      const id = `agent:${event.payload.branch}`;
      const parent = Object.keys(state.branches).find((branch) => find(state.branches[branch] ?? [], id));
      change<"agent">(itemsOf(parent), id, { completed: event.payload });
    }
  }
}

/** These go on the top level whoever caused them, where no folded sub-agent can hide them. */
function applyNotice({ items, waiting }: Transcript, event: GatewayEvent): void {
  const id = `notice:${event.seq_no}`;
  const note = (text: string) => items.push({ kind: "note", id, text });
  switch (event.type) {
    case "approval.requested":
      waiting.push({ kind: "approval", id: event.payload.approval_id, request: held(event) });
      break;
    case "approval.resolved": {
      const asked = take<"approval">(waiting, event.payload.approval_id);
      if (asked) items.push({ ...asked, resolved: event.payload });
      break;
    }
    case "extension.verified":
      put(items, { kind: "proposal", id: `proposal:${event.payload.digest}`, verified: event.payload });
      break;
    case "suggestion.made": {
      // It comes after its task has ended, and so perhaps after the next has begun.
      const end = items.findLastIndex(
        (item) => item.kind === "ending" && item.taskId === event.payload.task_id,
      );
      if (end >= 0) items.splice(end + 1, 0, { kind: "suggestion", id, made: event.payload });
      break;
    }
    case "extension.promoted":
      note(`${event.payload.name} v${event.payload.version} went live.`);
      break;
    case "extension.rejected":
      note(`${event.payload.name} v${event.payload.version} was rejected: ${event.payload.reason}`);
      break;
    case "extension.rolled_back":
      items.push({ kind: "rollback", id, move: event.payload });
      break;
    case "task.resumed":
      note("The server restarted, and the task carried on.");
  }
}

function emptyReply(id: string): Item<"reply"> {
  return { kind: "reply", id, text: "", thinking: "", streaming: true };
}

function held<T>(event: { payload: T; seq_no: number; truncated?: boolean }): Held<T> {
  return { payload: event.payload, seq: event.seq_no, truncated: event.truncated ?? false };
}

/** A provider may use a call's id again in a later reply, so only a call without a result can match. */
function openCall(items: Item[], callId: string | null): Item<"tool"> | undefined {
  return items.findLast(
    (item): item is Item<"tool"> =>
      item.kind === "tool" && !item.result && item.call?.payload.call_id === callId,
  );
}
