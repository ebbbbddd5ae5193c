import { Bot, ChevronRight, Clock, Plus, Wrench } from "lucide-react";
import { Link } from "wouter";
import { useHello, usePages } from "@/gateway/queries";
import type { ScheduleInfo } from "@/protocol/generated";
import { Intro, Page } from "@/shell/Page";
import { spent } from "@/text/format";
import { Tile } from "@/ui/Badge";
import { ButtonLink } from "@/ui/Button";
import { Empty, Loaded, ShowMore } from "@/ui/States";
import { EditSchedule, NewSchedule } from "./ScheduleForm";
import { ScheduleView } from "./ScheduleView";
import { Moment, ScheduleStatus } from "./Status";

export default function Schedules({ id, tab }: { id?: string; tab?: string }) {
  if (!id) return <ScheduleList />;
  if (id === "new") return <NewSchedule />;
  return tab === "edit" ? <EditSchedule key={id} id={id} /> : <ScheduleView key={id} id={id} />;
}

function ScheduleList() {
  const query = usePages("schedule.list", { limit: 50 }, { poll: true });
  const create = (
    <ButtonLink href="/schedules/new" variant="primary" icon={Plus}>
      New schedule
    </ButtonLink>
  );
  return (
    <Page title="Schedules">
      <Loaded query={query}>
        {(pages) =>
          pages[0]?.schedules.length ? (
            <div>
              <Intro title="Schedules" action={create}>
                Work that runs by the clock or by a webhook.
              </Intro>
              <ul className="card mt-6 divide-y">
                {pages
                  .flatMap((page) => page.schedules)
                  .map((each) => (
                    <Entry key={each.schedule_id} schedule={each} />
                  ))}
              </ul>
              <ShowMore query={query} />
            </div>
          ) : (
            <Empty icon={Clock} title="No schedules yet" action={create}>
              Have an agent or a tool run by the clock or by a webhook. A tool runs for no tokens.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function Entry({ schedule }: { schedule: ScheduleInfo }) {
  const { schedule_id, name, when, tool, owner, next_at, usage } = schedule;
  const facts = [when, tool ?? "An agent", owner !== useHello().user && owner];
  return (
    <li>
      <Link href={`/schedules/${schedule_id}`} className="row-link">
        <Tile icon={tool ? Wrench : Bot} />
        <div className="min-w-0 flex-1">
          <p className="truncate font-medium">{name}</p>
          <p className="truncate text-xs text-muted">{facts.filter(Boolean).join(" · ")}</p>
          {next_at && (
            <p className="text-xs text-muted sm:hidden">
              Next: <Moment at={next_at} />
            </p>
          )}
        </div>
        <div className="shrink-0 text-right text-xs text-muted tabular-nums max-sm:hidden">
          {next_at && (
            <p className="text-soft">
              Next: <Moment at={next_at} />
            </p>
          )}
          <p>{spent(usage)}</p>
        </div>
        <div className="flex justify-end sm:w-26">
          <ScheduleStatus schedule={schedule} />
        </div>
        <ChevronRight className="text-muted max-sm:hidden" />
      </Link>
    </li>
  );
}
