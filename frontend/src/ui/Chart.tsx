import { Bar, BarChart, CartesianGrid, Tooltip, XAxis, YAxis } from "recharts";

interface Series {
  key: string;
  label: string;
  colour: string;
}

interface Props {
  title: string;
  /** Each has a `label`, and a number for each series. */
  points: Record<string, string | number>[];
  series: Series[];
  format(value: number): string;
  whole?: boolean;
}

const AXIS = { tick: { fill: "var(--color-muted)", fontSize: 11 }, tickLine: false, axisLine: false };

/** Stacked bars in a card. */
export function Chart({ title, points, series, format, whole }: Props) {
  return (
    <figure className="card p-4 pb-2">
      <figcaption className="mb-3 flex flex-wrap items-center gap-x-3 gap-y-1">
        <span className="mr-auto font-medium">{title}</span>
        {series.length > 1 && series.map((each) => <Key key={each.key} series={each} />)}
      </figcaption>
      <BarChart responsive aria-label={title} data={points} width="100%" height={168} margin={{ top: 6 }}>
        <CartesianGrid vertical={false} stroke="var(--color-line)" />
        <XAxis dataKey="label" minTickGap={28} {...AXIS} />
        <YAxis width="auto" tickCount={4} allowDecimals={!whole} tickFormatter={format} {...AXIS} />
        <Tooltip
          isAnimationActive={false}
          cursor={{ fill: "var(--color-hover)" }}
          content={({ label, payload }) => (
            <div className="popup space-y-0.5 px-2.5 py-2 text-xs">
              <p className="font-medium">{label}</p>
              {series.map((each) => (
                <p key={each.key} className="flex justify-between gap-4 tabular-nums">
                  <Key series={each} />
                  {format(Number(payload[0]?.payload[each.key] ?? 0))}
                </p>
              ))}
            </div>
          )}
        />
        {series.map(({ key, colour }) => (
          <Bar
            key={key}
            dataKey={key}
            stackId="all"
            fill={colour}
            radius={2}
            maxBarSize={32}
            isAnimationActive={false}
          />
        ))}
      </BarChart>
    </figure>
  );
}

function Key({ series }: { series: Series }) {
  return (
    <span className="flex items-center gap-1.5 text-xs text-muted">
      <span className="size-2 rounded-xs" style={{ background: series.colour }} />
      {series.label}
    </span>
  );
}
