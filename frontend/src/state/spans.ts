import type { GatewayEvent } from "@/protocol/generated";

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
  failed: boolean;
}

/** Pair the beginnings and ends among one task's events. */
export function spansOf(events: readonly GatewayEvent[]): Span[] {
  const spans: Span[] = [];
  const open = new Map<string, Span>();
  const depths = new Map<string | null | undefined, number>();
  for (const event of events) {
    const at = Date.parse(event.timestamp);
    const begin = (key: string, kind: Span["kind"], label: string, depth = depths.get(event.branch) ?? 0) => {
      const span = { id: event.seq_no, kind, label, depth, startMs: at, endMs: null, failed: false };
      spans.push(span);
      open.set(`${event.branch}:${key}`, span);
    };
    const end = (key: string, succeeded: boolean) => {
      Object.assign(open.get(`${event.branch}:${key}`) ?? {}, { endMs: at, failed: !succeeded });
      open.delete(`${event.branch}:${key}`);
    };
    switch (event.type) {
      case "message.started":
      case "compaction.started":
        begin(
          event.payload.message_id,
          "model",
          event.type === "message.started" ? event.payload.model.replace(/^[^:]*:/, "") : "Summary",
        );
        break;
      case "message.completed":
      case "compaction.completed":
      case "message.discarded":
        end(event.payload.message_id, event.type !== "message.discarded");
        break;
      case "tool.started": {
        const { call_id, name, batch, parent_call_id } = event.payload;
        const parent = open.get(`${event.branch}:${parent_call_id}`);
        begin(call_id, "tool", batch == null ? name : `${name} × ${batch}`, parent && parent.depth + 1);
        break;
      }
      case "tool.completed":
        end(event.payload.call_id, event.payload.success);
        break;
      case "approval.requested":
        begin(
          event.payload.approval_id,
          "person",
          event.payload.kind === "question" ? "Question" : "Approval",
        );
        break;
      case "approval.resolved":
        end(event.payload.approval_id, event.payload.decision.startsWith("allow"));
        break;
      case "agent.started": {
        const depth = (depths.get(event.payload.parent_branch) ?? 0) + 1;
        depths.set(event.branch, depth + 1);
        begin("agent", "agent", event.payload.agent, depth);
        break;
      }
      case "agent.completed":
        end("agent", event.payload.success);
    }
  }
  return spans;
}
