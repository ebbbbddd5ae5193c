import { useState } from "react";
import { useRead } from "@/gateway/queries";
import { compact, dollars } from "@/text/format";
import { Chart } from "@/ui/Chart";
import { Picker } from "@/ui/Menu";
import { Figure, Section } from "@/ui/Section";
import { Loaded } from "@/ui/States";

const DAY = new Intl.DateTimeFormat("en", { month: "short", day: "numeric" });
const HOUR = new Intl.DateTimeFormat("en", { hour: "numeric" });
const RANGES = [
  { value: 1, label: "Last 24 hours" },
  { value: 7, label: "Last 7 days" },
  { value: 30, label: "Last 30 days" },
];

export function Spending() {
  const [days, setDays] = useState(30);
  const range =
    days === 1 ? ({ interval: "hour", count: 24 } as const) : ({ interval: "day", count: days } as const);
  const query = useRead(
    "task.usage",
    { ...range, utc_offset_minutes: -new Date().getTimezoneOffset() },
    { poll: true, keep: true },
  );
  return (
    <Section
      title="Usage"
      action={<Picker label="Period" value={days} choices={RANGES} onChange={setDays} />}
    >
      <Loaded query={query}>
        {({ periods, total }) => {
          // Without a known price, as with a local model, tokens are the only measure there is.
          const priced = total.cost_usd !== null;
          const points = periods.map(({ start, usage }) => ({
            label: (days === 1 ? HOUR : DAY).format(new Date(start)),
            amount: priced ? (usage.cost_usd ?? 0) : usage.input_tokens + usage.output_tokens,
          }));
          const measure = priced ? "Cost" : "Tokens";
          return (
            <>
              <dl className="grid grid-cols-2 gap-3 sm:grid-cols-4">
                <Figure label="Cost">
                  {total.cost_usd === null ? "Not priced" : dollars(total.cost_usd)}
                </Figure>
                <Figure label="Tasks">
                  {compact(periods.reduce((sum, period) => sum + period.tasks, 0))}
                </Figure>
                <Figure label="Tokens in">{compact(total.input_tokens)}</Figure>
                <Figure label="Tokens out">{compact(total.output_tokens)}</Figure>
              </dl>
              <Chart
                title={`${measure} over time`}
                points={points}
                format={priced ? dollars : compact}
                series={[{ key: "amount", label: measure, colour: "var(--color-accent-fill)" }]}
              />
            </>
          );
        }}
      </Loaded>
    </Section>
  );
}
