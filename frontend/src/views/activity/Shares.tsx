import clsx from "clsx";
import { useState } from "react";
import type { CapStanding, UsageShare } from "@/protocol/generated";
import { compact, cost, dollars } from "@/text/format";
import { Button } from "@/ui/Button";
import { Table } from "@/ui/Table";

const SHOWN = 5;

export const nameOf = (name: string) => name || "Not recorded";

/** The costliest few of a list, and a button for the rest. */
function useFirst<T>(all: T[]) {
  const [whole, setWhole] = useState(false);
  const more = !whole && all.length > SHOWN && (
    <Button small variant="ghost" onClick={() => setWhole(true)}>
      Show all {all.length}
    </Button>
  );
  return [whole ? all : all.slice(0, SHOWN), more] as const;
}

export function Shares({ by, shares }: { by: string; shares: UsageShare[] }) {
  const [shown, more] = useFirst(shares);
  return (
    <section aria-label={`Cost by ${by.toLowerCase()}`} className="min-w-0 space-y-1">
      <Table>
        <thead>
          <tr>
            <th className="w-full">{by}</th>
            <th className="text-right!">Requests</th>
            <th className="text-right!">Tokens</th>
            <th className="text-right!">Cost</th>
          </tr>
        </thead>
        <tbody className="tabular-nums">
          {shown.map(({ name, requests, usage }) => (
            <tr key={name}>
              <td className="wrap-anywhere">{nameOf(name)}</td>
              <td className="text-right!">{compact(requests)}</td>
              <td className="text-right!">{compact(usage.input_tokens + usage.output_tokens)}</td>
              <td className="text-right! whitespace-nowrap">{cost(usage.cost_usd)}</td>
            </tr>
          ))}
        </tbody>
      </Table>
      {more}
    </section>
  );
}

export function Caps({ caps }: { caps: CapStanding[] }) {
  const [shown, more] = useFirst(caps);
  if (!caps.some((each) => each.exempt || each.cap_usd !== null)) return null;
  return (
    <section aria-label="Daily cap" className="space-y-1">
      <Table>
        <thead>
          <tr>
            <th className="w-1/3">User</th>
            <th>Spent since midnight UTC, against the daily cap</th>
          </tr>
        </thead>
        <tbody className="tabular-nums">
          {shown.map((standing) => (
            <tr key={standing.user}>
              <td className="wrap-anywhere">{standing.user}</td>
              <td>
                <Standing {...standing} />
              </td>
            </tr>
          ))}
        </tbody>
      </Table>
      {more}
    </section>
  );
}

function Standing({ spent_today_usd: spent, cap_usd: cap, exempt }: CapStanding) {
  if (cap === null) return `${dollars(spent)} · ${exempt ? "Operators are exempt" : "No cap"}`;
  const reached = spent >= cap;
  return (
    <span className="flex items-center gap-3">
      <span className="sm:min-w-48">
        {dollars(spent)} of {dollars(cap)}
        {reached && <span className="text-danger"> · Reached</span>}
      </span>
      <span aria-hidden className="h-1.5 flex-1 rounded-full bg-selected">
        <span
          className={clsx("block h-full rounded-full", reached ? "bg-danger-fill" : "bg-accent-fill")}
          style={{ width: `${reached ? 100 : (100 * spent) / cap}%` }}
        />
      </span>
    </span>
  );
}
