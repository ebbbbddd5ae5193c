import { ArrowRight, GitCompareArrows } from "lucide-react";
import { useSearchParams } from "wouter";
import { Picker } from "@/ui/Menu";
import { Empty } from "@/ui/States";
import { standingOf } from "../review/verdicts";
import type { ComponentProps } from "./props";
import { VersionDiff } from "./VersionDiff";

export function Compare({ id, component: { versions } }: ComponentProps) {
  const [query, setQuery] = useSearchParams();
  const chosen = (side: string) => versions.find((each) => String(each.version) === query.get(side));
  const [from, to] = [chosen("from") ?? versions.at(-2), chosen("to") ?? versions.at(-1)];

  if (!from || !to) {
    return (
      <Empty icon={GitCompareArrows} title="Nothing to compare yet">
        Come back when a second version has been proposed.
      </Empty>
    );
  }
  const choices = versions
    .toReversed()
    .map((each) => ({ value: each.version, label: `v${each.version} · ${standingOf(each).label}` }));
  const pick = (change: object) =>
    setQuery({ from: String(from.version), to: String(to.version), ...change }, { replace: true });
  return (
    <div className="space-y-3">
      <div className="flex items-center gap-2">
        <Picker label="From" value={from.version} choices={choices} onChange={(from) => pick({ from })} />
        <ArrowRight className="text-muted" />
        <Picker label="To" value={to.version} choices={choices} onChange={(to) => pick({ to })} />
      </div>
      <VersionDiff id={{ ...id, digest: to.digest }} against={from.digest} />
    </div>
  );
}
