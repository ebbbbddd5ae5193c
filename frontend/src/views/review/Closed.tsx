import { Archive, ChevronRight } from "lucide-react";
import { Link } from "wouter";
import { usePages } from "@/gateway/queries";
import type { ClosedEntry } from "@/protocol/generated";
import { reviewAt } from "@/shell/addresses";
import { Page } from "@/shell/Page";
import { words } from "@/text/format";
import { Badge, Tile, VersionTag } from "@/ui/Badge";
import { Empty, Loaded, ShowMore } from "@/ui/States";
import { Time } from "@/ui/Time";
import type { Tone } from "@/ui/tone";
import { InboxTabs } from "./InboxTabs";
import { KIND_ICONS } from "./verdicts";

const TONES: Record<string, Tone> = { promoted: "success", rolled_back: "warning" };

export default function Closed() {
  const query = usePages("extension.closed", {});
  return (
    <Page title="Review">
      <InboxTabs closed />
      <Loaded query={{ ...query, data: query.data?.flatMap((page) => page.entries) }}>
        {(entries) =>
          entries.length ? (
            <ul className="card divide-y">
              {entries.map((entry) => (
                <Entry key={entry.seq_no} entry={entry} />
              ))}
            </ul>
          ) : (
            <Empty icon={Archive} title="Nothing is closed yet">
              Each promotion, rejection and rollback will be listed here.
            </Empty>
          )
        }
      </Loaded>
      <ShowMore query={query} />
    </Page>
  );
}

function Entry({ entry }: { entry: ClosedEntry }) {
  return (
    <li>
      <Link href={reviewAt(entry)} className="row-link">
        <Tile icon={KIND_ICONS[entry.kind]} />
        <div className="min-w-0 flex-1">
          <p className="flex items-center gap-2 text-base font-semibold">
            <span className="truncate">{entry.name}</span>
            <VersionTag version={entry.version} />
          </p>
          <p className="truncate text-soft">{entry.detail}</p>
          <p className="mt-0.5 text-xs text-muted">
            {entry.by ?? "Automatically"} · <Time at={entry.at} />
          </p>
        </div>
        <Badge tone={TONES[entry.action] ?? "danger"}>{words(entry.action)}</Badge>
        <ChevronRight className="text-muted" />
      </Link>
    </li>
  );
}
