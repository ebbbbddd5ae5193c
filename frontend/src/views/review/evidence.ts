/** Reading the results of the kinds whose cases are more than one call. */
import type { CaseResult, Check, Trials } from "@/protocol/generated";

export interface Step extends Pick<CaseResult, "given" | "expected" | "actual"> {
  /** Whether this is the step on which the case failed. */
  decisive: boolean;
}

/** An environment's case has a line for each action. A list that was cut short may end before the others. */
export function stepsOf({ given, expected, actual, detail }: CaseResult): Step[] {
  const columns = [given, expected, actual].map((text) => text.split("\n"));
  const failing = Number(/^Step (\d+)/.exec(detail)?.[1]);
  return Array.from({ length: Math.max(...columns.map((lines) => lines.length)) }, (_, index) => {
    const [given = "", expected = "", actual = ""] = columns.map((lines) => lines[index]);
    return { given, expected, actual, decisive: index + 1 === failing };
  });
}

/** Add up the runs of a skill or an agent. A case that two checks share counts once. */
export function totalOf(checks: Pick<Check, "cases">[]): (Trials & { cases: number }) | null {
  const byCase = new Map(checks.flatMap((check) => check.cases).map((each) => [each.case_id, each.trials]));
  const all = [...byCase.values()].filter((trials) => trials !== null);
  if (!all.length) return null;
  const sum = (field: keyof Trials) => all.reduce((total, each) => total + (each[field] ?? 0), 0);
  return {
    cases: all.length,
    runs: sum("runs"),
    passes: sum("passes"),
    live_passes: sum("live_passes"),
    tokens: sum("tokens"),
    live_tokens: sum("live_tokens"),
    loads: all[0]?.loads === null ? null : sum("loads"),
  };
}
