import { expect, test } from "vitest";
import { type Line, log } from "./events.fixture";
import { missedRollbacks } from "./rollbacks";

const rolledBack = (name: string, automatic = true): Line => [
  "extension.rolled_back",
  { kind: "tool", name, automatic },
];

test("a rollback is news only if it was automatic, is not yet announced and still stands", () => {
  const events = log(
    rolledBack("announced"),
    rolledBack("mended"),
    rolledBack("by_hand", false),
    rolledBack("missed"),
    ["extension.promoted", { kind: "tool", name: "mended" }],
  );

  const missed = missedRollbacks(events, events[0]?.timestamp ?? "");

  expect(missed.map((event) => event.payload.name)).toEqual(["missed"]);
});
