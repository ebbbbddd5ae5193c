import { Columns2, FileCode, ListChecks, MessageSquare, Play, Rocket, Rows2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { useHello, useIsOperator, useRead } from "@/gateway/queries";
import type { Promotion } from "@/protocol/generated";
import { chatAt, reviewAt, type VersionKey } from "@/shell/addresses";
import { Intro, Page } from "@/shell/Page";
import { stored, useStored } from "@/state/stored";
import { Diff } from "@/text/Diff";
import { WithInlineCode } from "@/text/WithInlineCode";
import { VersionTag } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Section } from "@/ui/Section";
import { Loaded } from "@/ui/States";
import { Tabs } from "@/ui/Tabs";
import { Time } from "@/ui/Time";
import { Source } from "../components/Source";
import { VersionDiff } from "../components/VersionDiff";
import { Checks } from "./Checks";
import { Commentable } from "./comments";
import { Decision } from "./Decision";
import { Facts } from "./Facts";
import { Notices } from "./Notices";
import type { ReviewProps } from "./props";
import { ChangeRequests, useFollowRevision } from "./Revisions";
import { Comparison } from "./Trials";
import { TryIt } from "./TryIt";
import { authorOf, Standing } from "./verdicts";

const sideBySide = stored("side-by-side", false);

export default function Review({ id, tab }: { id: VersionKey; tab?: string }) {
  const isOperator = useIsOperator();
  // Only an operator is sent the events that announce a decision.
  const query = useRead("extension.review", id, { poll: !isOperator });
  const title = query.data ? `${id.name} v${query.data.summary.version}` : id.name;
  const parent = isOperator
    ? { label: "Review", href: "/review" }
    : { label: "Components", href: "/components" };
  const canTry = isOperator && id.kind === "tool";
  const trying = canTry && tab === "try";
  // Once it has been opened the form stays, hidden, so that it keeps its inputs and its result.
  const [tried, setTried] = useState(trying);
  if (trying && !tried) setTried(true);
  useFollowRevision(id);
  const here = reviewAt(id);
  const tabs = [
    { href: here, label: "Evidence", icon: ListChecks, current: !tab },
    { href: `${here}/source`, label: "Source", icon: FileCode, current: tab === "source" },
    ...(canTry ? [{ href: `${here}/try`, label: "Try it", icon: Play, current: tab === "try" }] : []),
  ];
  return (
    <Page wide title={title} parent={parent}>
      <Loaded query={query}>
        {(review) => (
          <>
            <div className="space-y-4">
              <Intro
                title={
                  <>
                    {id.name}
                    <VersionTag version={review.summary.version} />
                    <Standing of={review.summary} />
                  </>
                }
                action={isOperator && <Decision id={id} review={review} />}
              >
                <WithInlineCode
                  text={review.verification.contract?.description ?? review.summary.description}
                />
              </Intro>
              <Notices id={id} review={review} />
              <Tabs label="Parts of the review" tabs={tabs} />
            </div>
            <div className="grid gap-8 lg:grid-cols-[minmax(0,1fr)_12rem]">
              <div className="min-w-0 space-y-6">
                {tried && (
                  <div hidden={!trying} className="space-y-6">
                    <TryIt id={id} review={review} />
                  </div>
                )}
                {tab === "source" ? <Source id={id} /> : !trying && <Evidence id={id} review={review} />}
              </div>
              <Facts id={id} review={review} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Evidence({ id, review }: ReviewProps) {
  const { author, reason, created_at } = review.summary;
  const { user, role } = useHello();
  const isHidden = role !== "operator" && user !== author.name;
  return (
    <>
      <section aria-label="Why it was written" className="card">
        <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-1 border-b bg-sunken px-3 py-2 text-muted">
          <p>
            <span className="font-medium text-ink">{authorOf(author)}</span> proposed this{" "}
            <Time at={created_at} />
          </p>
          {author.session_id && (
            <Link href={chatAt(author.session_id)} className="link flex items-center gap-1.5 no-underline">
              <MessageSquare className="size-3.5" />
              Open the conversation
            </Link>
          )}
        </div>
        <p className="px-3 py-2.5 text-base wrap-anywhere whitespace-pre-wrap">
          {reason || (
            <span className="text-muted">
              {isHidden ? "Only its author and operators can see the reason." : "No reason was given."}
            </span>
          )}
        </p>
      </section>
      <ChangeRequests id={id} />
      {review.promotion && <Promoted promotion={review.promotion} />}
      <Comparison id={id} review={review} />
      <Checks id={id} review={review} />
      <Changes id={id} review={review} />
    </>
  );
}

function Changes({ id, review }: ReviewProps) {
  const split = useStored(sideBySide);
  const isOperator = useIsOperator();
  const { promotion, summary } = review;
  const wentLive = promotion && (summary.state === "live" || summary.state === "superseded");
  const against = wentLive ? promotion.replaced : review.live;
  if (!against && (wentLive || review.live === id.digest)) {
    return (
      <Section title={summary.state === "live" ? "Source, as it is live" : "Source, as it was promoted"}>
        <Source id={id} />
      </Section>
    );
  }
  const toggle = (
    <Button
      small
      icon={split ? Rows2 : Columns2}
      className="max-md:hidden"
      onClick={() => sideBySide.set(!split)}
    >
      {split ? "Unified" : "Side by side"}
    </Button>
  );
  const title = wentLive
    ? `What it changed from v${promotion.replaced_version}`
    : `Changes from v${review.live_version}, which is live`;
  const diff = against ? (
    <VersionDiff id={id} against={against} split={split} />
  ) : (
    <Diff diff={review.diff} />
  );
  return (
    <Section
      title={against ? title : `A new ${id.kind}`}
      hint={isOperator && "Press a line’s number to comment on it."}
      action={against && toggle}
    >
      {isOperator ? (
        <Commentable digest={id.digest} against={against}>
          {diff}
        </Commentable>
      ) : (
        diff
      )}
    </Section>
  );
}

function Promoted({ promotion: { by, at, note } }: { promotion: Promotion }) {
  return (
    <Callout
      tone="neutral"
      icon={Rocket}
      title={
        <>
          Promoted {by ? `by ${by}` : "automatically"} <Time at={at} />
        </>
      }
    >
      {note && <p className="whitespace-pre-wrap">{note}</p>}
    </Callout>
  );
}
