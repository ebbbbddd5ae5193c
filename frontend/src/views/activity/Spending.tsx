import { Download } from "lucide-react";
import { useState } from "react";
import { gateway } from "@/gateway/connection";
import { useIsOperator, useOnce, useRead } from "@/gateway/queries";
import { save } from "@/gateway/transfer";
import type { UsageFilterParams, UsageReport, UsageRows } from "@/protocol/generated";
import { compact, dollars } from "@/text/format";
import { Button } from "@/ui/Button";
import { Chart } from "@/ui/Chart";
import { Picker } from "@/ui/Menu";
import { Figure, Section } from "@/ui/Section";
import { Loaded } from "@/ui/States";
import { notifyFailure } from "@/ui/Toasts";
import { Caps, nameOf, Shares } from "./Shares";

const DAY = new Intl.DateTimeFormat("en", { month: "short", day: "numeric" });
const HOUR = new Intl.DateTimeFormat("en", { hour: "numeric" });
const RANGES = [
  { value: 1, label: "Last 24 hours" },
  { value: 7, label: "Last 7 days" },
  { value: 30, label: "Last 30 days" },
];
const DIMENSIONS = [
  ["user", "User"],
  ["model", "Model"],
  ["agent", "Agent"],
  ["purpose", "Purpose"],
] as const;
const ALL = false;

/** @param optional Show nothing unless something has been spent. */
export function Spending({ optional }: { optional?: boolean }) {
  const [days, setDays] = useState(30);
  const [filters, setFilters] = useState<UsageFilterParams>({});
  const dimensions = DIMENSIONS.slice(useIsOperator() ? 0 : 1);
  const range: UsageFilterParams = {
    ...(days === 1 ? { interval: "hour", count: 24 } : { interval: "day", count: days }),
    utc_offset_minutes: -new Date().getTimezoneOffset(),
  };
  const params = { ...range, ...filters };
  const everything = useRead("usage.report", range, { keep: true }).data;
  const query = useRead("usage.report", params, { poll: true, keep: true });
  const exporting = useOnce({ mutationFn: saveRows, onError: notifyFailure });
  if (optional && days === 30 && !everything?.by_user.length) return null;
  return (
    <Section
      title="Usage"
      action={
        <Button icon={Download} busy={exporting.isPending} onClick={() => exporting.mutate(params)}>
          Export CSV
        </Button>
      }
    >
      <div className="flex flex-wrap gap-2">
        <Picker label="Period" value={days} choices={RANGES} onChange={setDays} />
        {dimensions.map(([key, label]) => (
          <Picker<string | typeof ALL>
            key={key}
            label={label}
            value={filters[key] ?? ALL}
            choices={[
              { value: ALL, label: `All ${key}s` },
              ...(everything?.[`by_${key}`] ?? [])
                .filter(({ name }) => name || key !== "purpose")
                .map(({ name }) => ({ value: name, label: nameOf(name) })),
            ]}
            onChange={(value) => setFilters({ ...filters, [key]: value === ALL ? undefined : value })}
          />
        ))}
      </div>
      <Loaded query={query}>
        {(report) => (
          <>
            <Totals report={report} labels={days === 1 ? HOUR : DAY} />
            <Caps caps={report.caps} />
            <div hidden={!report.by_user.length} className="grid gap-3 lg:grid-cols-2">
              {dimensions.map(([key, label]) => (
                <Shares key={key} by={label} shares={report[`by_${key}`]} />
              ))}
            </div>
          </>
        )}
      </Loaded>
    </Section>
  );
}

function Totals({
  report: { total, periods },
  labels,
}: {
  report: UsageReport;
  labels: Intl.DateTimeFormat;
}) {
  // Without a known price, as with a local model, tokens are the only measure there is.
  const priced = total.usage.cost_usd !== null || total.usage.input_tokens === 0;
  const points = periods.map(({ start, usage }) => ({
    label: labels.format(new Date(start)),
    amount: priced ? (usage.cost_usd ?? 0) : usage.input_tokens + usage.output_tokens,
  }));
  const measure = priced ? "Cost" : "Tokens";
  return (
    <>
      <dl className="grid grid-cols-2 gap-3 sm:grid-cols-4">
        <Figure label="Cost">{priced ? dollars(total.usage.cost_usd ?? 0) : "Not priced"}</Figure>
        <Figure label={total.unanswered ? `Requests, ${compact(total.unanswered)} unanswered` : "Requests"}>
          {compact(total.requests)}
        </Figure>
        <Figure label="Tokens in">{compact(total.usage.input_tokens)}</Figure>
        <Figure label="Tokens out">{compact(total.usage.output_tokens)}</Figure>
      </dl>
      <Chart
        title={`${measure} over time`}
        points={points}
        format={priced ? dollars : compact}
        series={[{ key: "amount", label: measure, colour: "var(--color-accent-fill)" }]}
      />
    </>
  );
}

async function saveRows(params: UsageFilterParams) {
  const pieces: string[] = [];
  let cursor: string | null = null;
  do {
    const page: UsageRows = await gateway.call("usage.export", { ...params, cursor });
    pieces.push(page.text);
    cursor = page.next_cursor;
  } while (cursor);
  save("usage.csv", new Blob(pieces));
}
