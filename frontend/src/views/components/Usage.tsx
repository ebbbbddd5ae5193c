import { ChartColumn } from "lucide-react";
import { useRead } from "@/gateway/queries";
import type { VersionUsage } from "@/protocol/generated";
import type { ComponentKey } from "@/shell/addresses";
import { compact, DAY_MS, duration } from "@/text/format";
import { Chart } from "@/ui/Chart";
import { Empty, Loaded } from "@/ui/States";
import { Table } from "@/ui/Table";
import { Time } from "@/ui/Time";
import { PayoffTable } from "../learning/Payoff";
import { isCode } from "../review/verdicts";

const DAYS = 30;
const VERSION_COLOURS = ["var(--color-accent-fill)", "#1f9e8f", "#d9912b", "#b560c4", "#6b8199"];
const DAY = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });

export default function Usage({ id }: { id: ComponentKey }) {
  return (
    <Loaded query={useRead("extension.usage", { ...id, days: DAYS }, { poll: true })}>
      {({ versions, payoff }) => (
        <>
          <PayoffTable payoff={payoff} />
          {versions.length ? (
            <Charts code={isCode(id.kind)} versions={versions.toSorted((a, b) => a.version - b.version)} />
          ) : (
            <Empty icon={ChartColumn} title="Not used yet">
              Use it in a session, and each version’s use will be charted here.
            </Empty>
          )}
        </>
      )}
    </Loaded>
  );
}

function Charts({ code, versions }: { code: boolean; versions: VersionUsage[] }) {
  const byVersion = versions.map((each) => ({
    label: `v${each.version}`,
    answered: each.calls - each.refusals - each.crashes,
    refusals: each.refusals,
    crashes: each.crashes,
    mean: each.mean_ms,
  }));
  const byDay = Array.from({ length: DAYS }, (_, index) => {
    const day = new Date(Date.now() - (DAYS - 1 - index) * DAY_MS);
    const callsOf = ({ series }: VersionUsage) =>
      series.find((point) => point.at.startsWith(day.toISOString().slice(0, 10)))?.calls ?? 0;
    return {
      label: DAY.format(day),
      ...Object.fromEntries(versions.map((each) => [`v${each.version}`, callsOf(each)])),
    };
  });
  const colourOf = (place: number) =>
    VERSION_COLOURS[(versions.length - 1 - place) % VERSION_COLOURS.length] as string;
  return (
    <div className="space-y-4">
      {code && (
        <div className="grid gap-4 sm:grid-cols-2">
          <Chart
            whole
            title="Calls by version"
            points={byVersion}
            format={compact}
            series={[
              { key: "answered", label: "Answered", colour: "var(--color-accent-fill)" },
              { key: "refusals", label: "Refused", colour: "var(--color-edge)" },
              { key: "crashes", label: "Crashed", colour: "var(--color-danger-fill)" },
            ]}
          />
          <Chart
            title="Mean latency by version"
            points={byVersion}
            format={duration}
            series={[{ key: "mean", label: "Mean", colour: "var(--color-accent-fill)" }]}
          />
        </div>
      )}
      <Chart
        whole
        title={code ? "Calls a day" : "Uses a day"}
        points={byDay}
        format={compact}
        series={byVersion.map(({ label }, place) => ({ key: label, label, colour: colourOf(place) }))}
      />
      <Table>
        <thead>
          <tr>
            {[
              "Version",
              ...(code ? ["Calls", "Refused", "Crashed", "Mean", "Slowest"] : ["Uses"]),
              "Last used",
            ].map((each) => (
              <th key={each}>{each}</th>
            ))}
          </tr>
        </thead>
        <tbody className="whitespace-nowrap tabular-nums">
          {versions.toReversed().map((each) => (
            <tr key={each.digest}>
              <td className="font-medium">v{each.version}</td>
              <td>{each.calls}</td>
              {code && (
                <>
                  <td>{each.refusals}</td>
                  <td className={each.crashes ? "font-medium text-danger" : undefined}>{each.crashes}</td>
                  <td>{duration(each.mean_ms)}</td>
                  <td>{duration(each.max_ms)}</td>
                </>
              )}
              <td className="text-muted">
                <Time at={each.last_used_at} />
              </td>
            </tr>
          ))}
        </tbody>
      </Table>
    </div>
  );
}
