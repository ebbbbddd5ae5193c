import { CalendarClock, Lightbulb } from "lucide-react";
import { Link } from "wouter";
import { useIsOperator, useRead } from "@/gateway/queries";
import type { SavingsOverview, ScheduleOffer } from "@/protocol/generated";
import { componentAt } from "@/shell/addresses";
import { Intro, Page } from "@/shell/Page";
import { count } from "@/text/format";
import { ButtonLink } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Figure, Section } from "@/ui/Section";
import { Empty, Loaded } from "@/ui/States";
import { EffortRow, Efforts, FIGURES, figuresOf } from "./Payoff";
import { Suggestions } from "./Suggestions";

export default function Learning() {
  const savings = useRead("savings.get", { timezone: Intl.DateTimeFormat().resolvedOptions().timeZone });
  return (
    <Page title="Learning">
      <Intro title="Learning">What recurs in your work, and what turning it into components has saved.</Intro>
      <Suggestions suggestions={useRead("suggestion.list", {}, { poll: true }).data?.suggestions ?? []} />
      <Loaded query={savings}>
        {(overview) =>
          overview.components.length || overview.other_learning.tasks ? (
            <Saved overview={overview} />
          ) : (
            <Empty icon={Lightbulb} title="Nothing has been learned yet">
              Work that you ask for three times is suggested here. What its tool then saves is measured.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function Saved({ overview: { components, other_learning, saved, offers } }: { overview: SavingsOverview }) {
  const isOperator = useIsOperator();
  const tasks = `${count(saved.tasks, "task")} of ${isOperator ? "all users" : "yours"}`;
  return (
    <>
      {offers.map((offer) => (
        <Offer key={offer.tool} offer={offer} />
      ))}
      <Section title="Saved so far" hint={`In ${tasks}, less what writing and checking cost.`}>
        <dl className="grid grid-cols-2 gap-3 sm:grid-cols-4">
          {figuresOf(saved).map((figure, place) => (
            <Figure key={FIGURES[place]} label={FIGURES[place] as string}>
              {figure}
            </Figure>
          ))}
        </dl>
        <Efforts heading="Component">
          {components.map((each) => (
            <EffortRow
              key={componentAt(each)}
              label={
                <Link href={componentAt(each) + (isOperator ? "/usage" : "")} className="link">
                  {each.name}
                </Link>
              }
              over={`${count(each.before.tasks, "task")} before, ${each.with_it.tasks} with it`}
              figures={each.saved ? figuresOf(each.saved) : []}
            />
          ))}
          {other_learning.tasks > 0 && (
            <EffortRow
              label="Other learning"
              over={count(other_learning.tasks, "task")}
              figures={figuresOf(other_learning, -1)}
            />
          )}
        </Efforts>
      </Section>
    </>
  );
}

function Offer({ offer }: { offer: ScheduleOffer }) {
  const { tool, cron, timezone, when, tasks } = offer;
  const filled = { name: tool, tool, cron, timezone, arguments: JSON.stringify(offer.arguments ?? {}) };
  const form = `/schedules/new?${new URLSearchParams(filled)}`;
  return (
    <Callout
      tone="neutral"
      icon={CalendarClock}
      title={`The work of ${tool} comes at regular times`}
      action={<ButtonLink href={form}>Schedule it</ButtonLink>}
    >
      {when}, going by {count(tasks, "task")}. A schedule calls the tool with no model.
    </Callout>
  );
}
