import type { GatewayEvent, Usage } from "@/protocol/generated";

/** One stretch of a task: a request to a model, a call, a sub-agent, or a wait for a person. */
export interface Span {
  id: number;
  kind: "model" | "tool" | "agent" | "person";
  label: string;
  /** How many sub-agents and calls deep it is. */
  depth: number;
  startMs: number;
  /** Null while it lasts. */
  endMs: number | null;
  /** Why it failed, if it did. */
  error: string | null;
  /** What its request used, or those of the spans within it. */
  usage: Usage | null;
  parent: Span | undefined;
  children: Span[];
}

/** Pair the beginnings and ends among one task's events. Each span is followed by those within it. */
export function spansOf(events: readonly GatewayEvent[]): Span[] {
  const roots: Span[] = [];
  const open = new Map<string, Span>();
  const find = (branch: string | null | undefined, key: string | null | undefined) =>
    open.get(`${branch ?? ""}:${key}`);
  for (const event of events) {
    const at = Date.parse(event.timestamp);
    const place = (key: string) => `${event.branch ?? ""}:${key}`;
    const begin = (key: string, kind: Span["kind"], label: string, parent = find(event.branch, AGENT)) => {
      if (open.has(place(key))) return; // A call that is taken up again after a restart.
      const depth = parent ? parent.depth + 1 : 0;
      const unended = { endMs: null, error: null, usage: null, children: [] };
      const span = { id: event.seq_no, kind, label, depth, startMs: at, parent, ...unended };
      (parent?.children ?? roots).push(span);
      open.set(place(key), span);
    };
    const end = (key: string, error: string | null, usage?: Usage | null) => {
      const span = open.get(place(key));
      if (!span) return;
      open.delete(place(key));
      Object.assign(span, { endMs: at, error });
      for (let each: Span | undefined = span; each && usage; each = each.parent) {
        each.usage = each.usage ? sum(each.usage, usage) : usage;
      }
    };
    switch (event.type) {
      case "message.started":
        begin(event.payload.message_id, "model", event.payload.model.replace(/^[^:]*:/, ""));
        break;
      case "compaction.started":
        begin(event.payload.message_id, "model", "Summary");
        break;
      case "message.completed":
      case "compaction.completed":
        end(event.payload.message_id, null, event.payload.usage);
        break;
      case "message.discarded":
        end(event.payload.message_id, event.payload.reason, event.payload.usage);
        break;
      case "tool.started": {
        const { call_id, name, batch, parent_call_id } = event.payload;
        const caller = parent_call_id ? find(event.branch, parent_call_id) : undefined;
        begin(call_id, "tool", batch == null ? name : `${name} × ${batch}`, caller);
        break;
      }
      case "tool.completed":
        end(event.payload.call_id, event.payload.success ? null : event.payload.message);
        break;
      case "approval.requested":
        begin(
          event.payload.approval_id,
          "person",
          event.payload.kind === "question" ? "Question" : "Approval",
        );
        break;
      case "approval.resolved": {
        const { approval_id, decision, comment } = event.payload;
        const refusal = `It was ${decision === "reject" ? "rejected" : decision}. ${comment}`.trim();
        end(approval_id, decision.startsWith("allow") ? null : refusal);
        break;
      }
      case "agent.started": {
        const { agent, parent_branch, call_id } = event.payload;
        begin(AGENT, "agent", agent, find(parent_branch, call_id) ?? find(parent_branch, AGENT));
        break;
      }
      case "agent.completed":
        end(AGENT, event.payload.success ? null : event.payload.text);
    }
  }
  return roots.flatMap(withDescendants);
}

/** The key of a branch's own span. No call has it as its id. */
const AGENT = "\0";

const withDescendants = (span: Span): Span[] => [span, ...span.children.flatMap(withDescendants)];

function sum(a: Usage, b: Usage): Usage {
  return {
    input_tokens: a.input_tokens + b.input_tokens,
    output_tokens: a.output_tokens + b.output_tokens,
    cache_read_tokens: a.cache_read_tokens + b.cache_read_tokens,
    cache_write_tokens: a.cache_write_tokens + b.cache_write_tokens,
    cost_usd: a.cost_usd === null && b.cost_usd === null ? null : (a.cost_usd ?? 0) + (b.cost_usd ?? 0),
  };
}
