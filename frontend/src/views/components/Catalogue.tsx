import { Blocks, Flag, Lock } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { ComponentSummary } from "@/protocol/generated";
import { componentAt } from "@/shell/addresses";
import { Intro, Page } from "@/shell/Page";
import { count, words } from "@/text/format";
import { WithInlineCode } from "@/text/WithInlineCode";
import { Badge } from "@/ui/Badge";
import { ButtonLink } from "@/ui/Button";
import { SearchBox } from "@/ui/Field";
import { Section } from "@/ui/Section";
import { Empty, Loaded } from "@/ui/States";
import { Tabs } from "@/ui/Tabs";
import { isCode, KIND_ICONS } from "../review/verdicts";
import { type Entry, originOf, useEntries } from "./listings";

export default function Catalogue({ kind }: { kind?: string }) {
  const entries = useEntries();
  const [query, setQuery] = useState("");
  const found = entries.data?.filter((each) =>
    `${each.name} ${each.description}`.toLowerCase().includes(query.trim().toLowerCase()),
  );
  const tabs = [
    { href: "/components", label: "All", current: !kind, count: found?.length },
    ...Object.keys(KIND_ICONS).map((each) => ({
      href: `/components/${each}`,
      label: `${words(each)}s`,
      current: kind === each,
      count: found?.filter((entry) => entry.kind === each).length,
    })),
  ];
  return (
    <Page title="Components">
      <div className="space-y-3">
        <Intro
          title="Components"
          action={<SearchBox label="Filter components" value={query} onChange={setQuery} />}
        >
          Everything that agents can use, and where it came from.
        </Intro>
        <Tabs label="Kinds" tabs={tabs} />
      </div>
      <Loaded query={{ ...entries, data: found?.filter((each) => !kind || each.kind === kind) }}>
        {(shown) => <Groups entries={shown} filtered={Boolean(query)} kind={kind ?? "tool"} />}
      </Loaded>
    </Page>
  );
}

function Groups({ entries, filtered, kind }: { entries: Entry[]; filtered: boolean; kind: string }) {
  const groups = Map.groupBy(entries, (entry) => entry.source);
  const order = (source: string) => (source === "evolved" ? -1 : source === "builtin" ? 1 : 0);
  if (filtered && !entries.length)
    return (
      <Empty icon={Blocks} title="Nothing matches">
        Try fewer words, or another kind.
      </Empty>
    );
  return (
    <>
      {!groups.has("evolved") && !filtered && (
        <div className="flex flex-wrap items-center justify-between gap-3 rounded-lg border border-dashed border-edge p-4">
          <div>
            <p className="font-medium">No {kind} has been evolved yet</p>
            <p className="text-muted">
              Ask an agent to write one. Its versions and evidence will be kept here.
            </p>
          </div>
          <ButtonLink href="/">Start a session</ButtonLink>
        </div>
      )}
      {[...groups]
        .sort(([a], [b]) => order(a) - order(b))
        .map(([source, group]) => (
          <Section key={source} title={originOf(source)}>
            <ul className="card divide-y">
              {group.map((entry) => (
                <EntryRow key={`${entry.kind}/${entry.name}`} entry={entry} />
              ))}
            </ul>
          </Section>
        ))}
    </>
  );
}

export function EntryRow({ entry }: { entry: Entry }) {
  const Icon = KIND_ICONS[entry.kind];
  return (
    <li>
      <Link href={componentAt(entry)} className="row-link py-2.5">
        <Icon role="img" aria-label={entry.kind} className="text-muted" />
        <span className="flex min-w-0 flex-1 gap-x-3 max-sm:flex-col">
          <span className="shrink-0 truncate font-medium sm:max-w-1/2 sm:min-w-36">{entry.name}</span>
          <span className="truncate text-muted">
            <WithInlineCode text={entry.description} />
          </span>
        </span>
        {entry.evolved && (
          <span className="shrink-0 text-xs text-muted tabular-nums max-sm:hidden">
            {count(entry.evolved.calls, isCode(entry.kind) ? "call" : "use")}
          </span>
        )}
        {entry.evolved && <Health component={entry.evolved} />}
      </Link>
    </li>
  );
}

export function Health({ component }: { component: ComponentSummary }) {
  return (
    <>
      {component.locked && <Badge icon={Lock}>Locked</Badge>}
      {component.hidden && <Badge tone="danger">Hidden</Badge>}
      {component.flag && (
        <Badge tone="danger" icon={Flag}>
          Flagged
        </Badge>
      )}
      {component.live ? (
        <Badge tone="success">v{component.live_version} live</Badge>
      ) : (
        <Badge>Not live</Badge>
      )}
    </>
  );
}
