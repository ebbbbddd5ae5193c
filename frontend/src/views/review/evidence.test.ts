import { expect, test } from "vitest";
import type { CaseResult } from "@/protocol/generated";
import { stepsOf, totalOf } from "./evidence";

const result = (fields: Partial<CaseResult>) => ({ detail: "", trials: null, ...fields }) as CaseResult;

test("an action that never answered keeps its row, and the failing step is singled out", () => {
  const steps = stepsOf(
    result({ given: "push\npop\npop", expected: "any\n4\n2", actual: "null\n2", detail: "Step 2, pop: …" }),
  );

  expect(steps).toEqual([
    { given: "push", expected: "any", actual: "null", decisive: false },
    { given: "pop", expected: "4", actual: "2", decisive: true },
    { given: "pop", expected: "2", actual: "", decisive: false },
  ]);
});

test("runs add up over the cases, and a case that two checks share counts once", () => {
  const trials = { runs: 3, passes: 2, live_passes: 1, tokens: 50, live_tokens: 40, loads: null };
  const [a, b] = [result({ case_id: "a", trials }), result({ case_id: "b", trials })];

  expect(totalOf([{ cases: [a, b] }, { cases: [a, result({ case_id: "skipped" })] }])).toEqual({
    cases: 2,
    runs: 6,
    passes: 4,
    live_passes: 2,
    tokens: 100,
    live_tokens: 80,
    loads: null,
  });
  expect(totalOf([{ cases: [result({ case_id: "a tool's" })] }])).toBeNull();
});
