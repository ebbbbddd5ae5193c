import type { Events, EventType, GatewayEvent } from "@/protocol/generated";

export type Line = {
  [T in EventType]: [T, Partial<Events[T]>?, Partial<Pick<GatewayEvent, "task_id" | "branch">>?];
}[EventType];

/** Number some lines as a stream does, one a second. They belong to the task `t` unless they say otherwise. */
export function log(...lines: Line[]): GatewayEvent[] {
  return lines.map(([type, payload = {}, envelope], index) => {
    const timestamp = new Date(index * 1000).toISOString();
    return { type, payload, task_id: "t", seq_no: index + 1, timestamp, ...envelope } as GatewayEvent;
  });
}

export const delta = (message_id: string, text: string): Line => [
  "message.delta",
  { message_id, part: "text", text },
];

export function completed(message_id: string, text: string, branch?: string): Line {
  const message = { role: "assistant" as const, parts: [{ type: "text" as const, text }] };
  return ["message.completed", { message_id, message, stop: "end" }, { branch }];
}

/** A task whose sub-agent makes a call that needs an approval. */
export const DELEGATION = log(
  ["task.submitted", { content: "Go.", agent: "default" }],
  ["task.started"],
  ["tool.started", { call_id: "1", name: "delegate" }],
  ["agent.started", { branch: "b", parent_branch: null, call_id: "1", agent: "coder" }, { branch: "b" }],
  ["approval.requested", { approval_id: "a", kind: "tool" }, { branch: "b" }],
  ["approval.resolved", { approval_id: "a", decision: "allow_once" }, { branch: "b" }],
  ["tool.started", { call_id: "1", name: "shell" }, { branch: "b" }],
  ["tool.completed", { call_id: "1", name: "shell", success: false }, { branch: "b" }],
  completed("m1", "It failed.", "b"),
  ["agent.completed", { branch: "b", success: true }, { branch: "b" }],
  ["tool.completed", { call_id: "1", name: "delegate", success: true }],
  ["message.started", { message_id: "m2", model: "anthropic:small" }],
  delta("m2", "Do"),
  completed("m2", "Done."),
  ["task.completed"],
);
