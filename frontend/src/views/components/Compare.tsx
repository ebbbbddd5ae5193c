import { ArrowRight, GitCompareArrows } from "lucide-react";
import { useSearchParams } from "wouter";
import { useRead } from "@/gateway/queries";
import { Diff } from "@/text/Diff";
import { Picker } from "@/ui/Menu";
import { Empty, Loaded } from "@/ui/States";
import { standingOf } from "../review/verdicts";
import type { ComponentProps } from "./props";

export function Compare({ id, component: { versions } }: ComponentProps) {
  const [query, setQuery] = useSearchParams();
  const chosen = (side: string) => versions.find((each) => String(each.version) === query.get(side));
  const [from, to] = [chosen("from") ?? versions.at(-2), chosen("to") ?? versions.at(-1)];
  const diff = useRead(
    "extension.diff",
    { ...id, digest: to?.digest ?? "", against: from?.digest },
    { enabled: Boolean(from), keep: true },
  );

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
      <Loaded query={diff}>{({ diff }) => <Diff diff={diff} />}</Loaded>
    </div>
  );
}
