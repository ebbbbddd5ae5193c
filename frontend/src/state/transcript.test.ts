import { expect, test } from "vitest";
import { completed, DELEGATION, delta, type Line, log } from "./events.fixture";
import { EMPTY, reduce } from "./transcript";

const after = (...lines: Line[]) => reduce(EMPTY, log(...lines));

test("deltas add up, and the completed message stands in for them", () => {
  const deltas = [delta("m", "Hel"), delta("m", "lo")];

  expect(after(...deltas).items).toMatchObject([{ text: "Hello", streaming: true }]);
  expect(after(...deltas, completed("m", "Hello!")).items).toMatchObject([
    { text: "Hello!", streaming: false },
  ]);
});

test("streamed text that turns out to be a call is taken away", () => {
  expect(after(delta("m", "<tool_call>"), completed("m", "")).items).toEqual([]);
});

test("a discarded attempt leaves a note in place of its text", () => {
  const { items } = after(delta("m", "Wro"), [
    "message.discarded",
    { message_id: "m", reason: "Overloaded.", retry_in_s: 1 },
  ]);

  expect(items).toMatchObject([{ kind: "note", text: "Trying again. Overloaded." }]);
});

test("a reply that was cut short says so", () => {
  const message = { role: "assistant" as const, parts: [] };

  const { items } = after(["message.completed", { message_id: "m", message, stop: "max_tokens" }]);

  expect(items).toMatchObject([{ note: "The reply reached its length limit." }]);
});

test("a call's id that is used again makes a second card", () => {
  const call = (message: string): Line[] => [
    ["tool.started", { call_id: "0", name: "grep" }],
    ["tool.completed", { call_id: "0", name: "grep", message }],
  ];

  const { items } = after(...call("first"), ...call("second"));

  expect(items).toMatchObject([
    { result: { payload: { message: "first" } } },
    { result: { payload: { message: "second" } } },
  ]);
});

test("a sub-agent's work is nested, but its approvals are not", () => {
  const { items, branches } = reduce(EMPTY, DELEGATION);

  expect(items).toMatchObject([
    { kind: "request" },
    { kind: "tool", delegated: true },
    { kind: "agent", completed: { success: true } },
    { kind: "approval", resolved: { decision: "allow_once" } },
    { kind: "reply", text: "Done." },
    { kind: "ending", outcome: "completed" },
  ]);
  expect(branches.b).toMatchObject([
    { name: "shell", result: { payload: { success: false } } },
    { text: "It failed." },
  ]);
});

test("a queued request waits, then moves to where its answer begins", () => {
  const waiting: Line[] = [
    ["task.started"],
    ["task.submitted", {}, { task_id: "u" }],
    completed("m", "One."),
  ];

  expect(after(...waiting)).toMatchObject({ queued: [{ taskId: "u" }], items: [{ text: "One." }] });
  expect(after(...waiting, ["task.completed"], ["task.started", {}, { task_id: "u" }])).toMatchObject({
    items: [{ text: "One." }, { kind: "ending" }, { state: "sent" }],
    runningTask: "u",
  });
});

test("cancelling a queued task leaves the running one running", () => {
  const state = after(
    ["task.started"],
    ["task.submitted", {}, { task_id: "u" }],
    ["task.cancelled", {}, { task_id: "u" }],
  );

  expect(state).toMatchObject({ items: [{ state: "dropped" }], runningTask: "t" });
});

test("a page that begins in the middle of a task knows that it runs", () => {
  const state = after([
    "tool.completed",
    { call_id: "1", name: "todo", success: true, data: { items: [{ text: "Ship" }] } },
  ]);

  expect(state).toMatchObject({ items: [{ name: "todo" }], runningTask: "t", todos: [{ text: "Ship" }] });
});

test("the outcome is the same wherever the stream is cut, and however much is repeated", () => {
  const whole = reduce(EMPTY, DELEGATION);

  for (let cut = 0; cut <= DELEGATION.length; cut++) {
    const before = reduce(EMPTY, DELEGATION.slice(0, cut));
    const copy = structuredClone(before);

    expect(reduce(before, DELEGATION.slice(cut))).toEqual(whole);
    expect(reduce(before, DELEGATION)).toEqual(whole);
    expect(before).toEqual(copy);
  }
});

test("a delta changes the identity of its own item only", () => {
  const before = reduce(EMPTY, DELEGATION.slice(0, 12));

  const next = reduce(before, DELEGATION.slice(12, 13));

  expect(next.items.filter((item) => !before.items.includes(item))).toMatchObject([{ text: "Do" }]);
  expect(next.branches).toBe(before.branches);
});
