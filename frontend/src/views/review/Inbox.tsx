import { ChevronRight, Inbox as InboxIcon } from "lucide-react";
import { Link } from "wouter";
import { useRead } from "@/gateway/queries";
import type { InboxEntry } from "@/protocol/generated";
import { componentAt, reviewAt } from "@/shell/addresses";
import { Intro, Page } from "@/shell/Page";
import { Badge, Tile, VersionTag } from "@/ui/Badge";
import { ButtonLink } from "@/ui/Button";
import { Empty, Loaded } from "@/ui/States";
import { Time } from "@/ui/Time";
import type { Tone } from "@/ui/tone";
import { Suggestions } from "../learning/Suggestions";
import { TourButton } from "../setup/TourButton";
import { InboxTabs } from "./InboxTabs";
import { authorOf, KIND_ICONS } from "./verdicts";

const NEEDS: Record<InboxEntry["needs"], [string, Tone]> = {
  promotion: ["Ready to promote", "success"],
  settlement: ["Cases to settle", "warning"],
  grant: ["Needs a grant", "warning"],
  retirement: ["Asks to retire a case", "warning"],
  attention: ["Needs attention", "danger"],
};

export default function Inbox() {
  const inbox = useRead("extension.inbox", {});
  const suggestions = useRead("suggestion.list", {}).data?.suggestions ?? [];
  const next = (
    <>
      <ButtonLink href="/" variant="primary">
        Start a session
      </ButtonLink>
      <TourButton />
    </>
  );
  return (
    <Page title="Review">
      <InboxTabs />
      <Loaded query={inbox}>
        {({ entries }) =>
          entries.length + suggestions.length === 0 ? (
            <Empty icon={InboxIcon} title="Nothing waits for review" action={next}>
              Ask an agent to write a tool. Once it has passed the gate, it waits here for you to promote it.
            </Empty>
          ) : (
            <>
              <Intro title="Waiting for you">
                What was written, with the evidence for it, and what could be.
              </Intro>
              <ul className="card divide-y empty:hidden">
                {entries.map((entry) => (
                  <Entry key={entry.digest + entry.needs + entry.cautions} entry={entry} />
                ))}
              </ul>
              <Suggestions suggestions={suggestions} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function Entry({ entry }: { entry: InboxEntry }) {
  const [label, tone] = entry.stale ? (["Needs checking again", "neutral"] as const) : NEEDS[entry.needs];
  const flagged = entry.needs === "attention";
  // A version is ready only if there is nothing to say against it.
  const cautionsSuffice =
    entry.cautions.length > 0 && !entry.stale && (flagged || entry.needs === "promotion");
  return (
    <li>
      <Link href={flagged ? componentAt(entry) : reviewAt(entry)} className="row-link">
        <Tile icon={KIND_ICONS[entry.kind]} />
        <div className="flex min-w-0 flex-1 items-center gap-x-4 gap-y-1.5 max-sm:flex-col max-sm:items-start">
          <div className="max-w-full min-w-0 flex-1">
            <p className="flex items-center gap-2 text-base font-semibold">
              <span className="truncate">{entry.name}</span>
              <VersionTag version={entry.version} />
            </p>
            <p className="truncate text-soft">{entry.reason || entry.description}</p>
            <p className="mt-0.5 text-xs text-muted">
              {!flagged &&
                (entry.live_version ? `Replaces v${entry.live_version} · ` : `New ${entry.kind} · `)}
              {authorOf(entry.author)} · <Time at={entry.at} />
            </p>
          </div>
          <div className="flex flex-wrap gap-1 sm:flex-col sm:items-end">
            {!cautionsSuffice && <Badge tone={tone}>{label}</Badge>}
            {entry.cautions.map((each) => (
              <Badge key={each} tone={flagged ? "danger" : "warning"}>
                {each}
              </Badge>
            ))}
          </div>
        </div>
        <ChevronRight className="text-muted" />
      </Link>
    </li>
  );
}
