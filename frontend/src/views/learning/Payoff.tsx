import type { ReactNode } from "react";
import type { Effort, Payoff } from "@/protocol/generated";
import { compact, count, dollars, duration } from "@/text/format";
import { Section } from "@/ui/Section";
import { Table } from "@/ui/Table";

export const FIGURES = ["Steps", "Tokens", "Cost", "Time"];

const signed = (value: number, write: (size: number) => string): string =>
  `${value < 0 ? "−" : ""}${write(Math.abs(value))}`;

const finely = (usd: number): string => (usd < 0.01 ? `$${usd.toFixed(4)}` : dollars(usd));

/** Write the `FIGURES` of an effort. */
export function figuresOf({ steps, tokens, cost_usd, duration_ms }: Effort, divisor = 1): string[] {
  return [
    signed(steps / divisor, compact),
    signed(tokens / divisor, compact),
    cost_usd === null ? "No price" : signed(cost_usd / divisor, finely),
    signed(duration_ms / divisor, duration),
  ];
}

export function Efforts({ heading, children }: { heading: string; children: ReactNode }) {
  return (
    <Table>
      <thead>
        <tr>
          {[heading, "Measured over", ...FIGURES].map((each) => (
            <th key={each}>{each}</th>
          ))}
        </tr>
      </thead>
      <tbody className="whitespace-nowrap tabular-nums">{children}</tbody>
    </Table>
  );
}

export function EffortRow({ label, over, figures }: { label: ReactNode; over: string; figures: string[] }) {
  return (
    <tr>
      <td className="font-medium">{label}</td>
      <td className="text-muted">{over}</td>
      {FIGURES.map((name, place) => (
        <td key={name}>{figures[place]}</td>
      ))}
    </tr>
  );
}

export function PayoffTable({ payoff }: { payoff: Payoff }) {
  const { before, with_it, without_model, writing, saved } = payoff;
  if (!saved && !with_it.tasks) return null;
  const mean = (label: string, effort: Effort, note = "") =>
    effort.tasks > 0 && (
      <EffortRow
        label={label}
        over={count(effort.tasks, "task") + note}
        figures={figuresOf(effort, effort.tasks)}
      />
    );
  const hint = saved
    ? "Each task with it is set against the mean before it. Below zero, it has yet to pay for itself."
    : "This work was not seen without it, so no saving can be given.";
  return (
    <Section title="Pay-off" hint={hint}>
      <Efforts heading="What">
        {mean("A task before it", before)}
        {mean("A task with it", with_it, without_model ? `, ${without_model} with no model` : "")}
        <EffortRow
          label="Writing and checking it"
          over={count(writing.tasks, "task")}
          figures={figuresOf(writing)}
        />
        {saved && (
          <EffortRow label="Saved so far" over={count(saved.tasks, "task")} figures={figuresOf(saved)} />
        )}
      </Efforts>
    </Section>
  );
}
