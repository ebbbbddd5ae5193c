import { expect, test } from "vitest";
import { DELEGATION } from "./events.fixture";
import { spansOf } from "./spans";

test("each beginning is paired with its own end, and a sub-agent's spans are indented", () => {
  const spans = spansOf(DELEGATION).map((span) => [
    span.label,
    span.depth,
    span.startMs,
    span.endMs,
    span.failed,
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
