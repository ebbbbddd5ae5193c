import { expect, test } from "vitest";
import { DELEGATION, log } from "./events.fixture";
import { spansOf } from "./spans";

test("each beginning is paired with its own end, and a sub-agent's spans are indented", () => {
  const spans = spansOf(DELEGATION).map((span) => [
    span.label,
    span.depth,
    span.startMs,
    span.endMs,
    span.error !== null,
  ]);

  expect(spans).toEqual([
    ["delegate", 0, 2000, 10000, false],
    ["coder", 1, 3000, 9000, false],
    ["Approval", 2, 4000, 5000, false],
    ["shell", 2, 6000, 7000, true],
    ["small", 0, 11000, 13000, false],
  ]);
});

test("what has not ended stays open", () => {
  expect(spansOf(DELEGATION.slice(0, 3))).toMatchObject([{ label: "delegate", endMs: null }]);
});

test("sub-agents that run side by side each keep their own calls, cost and errors", () => {
  const usage = (cost_usd: number) => ({
    input_tokens: 100,
    output_tokens: 10,
    cache_read_tokens: 0,
    cache_write_tokens: 0,
    cost_usd,
  });
  const [a, b] = [{ branch: "a" }, { branch: "b" }];
  const spans = spansOf(
    log(
      ["tool.started", { call_id: "1", name: "delegate" }],
      ["tool.started", { call_id: "2", name: "delegate" }],
      ["agent.started", { parent_branch: null, call_id: "2", agent: "writer" }, b],
      ["agent.started", { parent_branch: null, call_id: "1", agent: "coder" }, a],
      ["message.started", { message_id: "m1", model: "x:large" }, b],
      ["message.started", { message_id: "m2", model: "x:small" }, a],
      ["message.discarded", { message_id: "m1", reason: "Overloaded.", usage: usage(1) }, b],
      ["message.completed", { message_id: "m2", usage: usage(2) }, a],
      ["message.started", { message_id: "m3", model: "x:large" }, b],
      ["message.completed", { message_id: "m3", usage: usage(4) }, b],
      ["tool.started", { call_id: "1", name: "grep" }, b],
      ["tool.started", { call_id: "1", name: "shell" }, a],
      ["tool.completed", { call_id: "1", success: false, message: "No such file." }, a],
      ["task.resumed"],
      ["tool.started", { call_id: "2", name: "delegate" }],
    ),
  );

  expect(spans.map((span) => [span.depth, span.label, span.usage?.cost_usd, span.error])).toEqual([
    [0, "delegate", 2, null],
    [1, "coder", 2, null],
    [2, "small", 2, null],
    [2, "shell", undefined, "No such file."],
    [0, "delegate", 5, null],
    [1, "writer", 5, null],
    [2, "large", 1, "Overloaded."],
    [2, "large", 4, null],
    [2, "grep", undefined, null],
  ]);
});
