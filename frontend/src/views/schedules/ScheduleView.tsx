import { Pause, Pencil, Play, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { useAction, usePages, useRead } from "@/gateway/queries";
import type { RunInfo, ScheduleInfo } from "@/protocol/generated";
import { chatAt, componentAt } from "@/shell/addresses";
import { Intro, Page } from "@/shell/Page";
import { count, duration, json, spent } from "@/text/format";
import { Button, ButtonLink, IconButton } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Dialog } from "@/ui/Dialog";
import { Fact, Section } from "@/ui/Section";
import { EmptySection, Loaded, ShowMore } from "@/ui/States";
import { DELIVERED, targetOf } from "./draft";
import { Moment, RunStatus } from "./Status";

const LINK = "rounded-xs text-accent underline";

export function ScheduleView({ id }: { id: string }) {
  const query = useRead("schedule.get", { schedule_id: id }, { poll: true });
  const runs = usePages("schedule.runs", { schedule_id: id, limit: 20 }, { poll: true });
  return (
    <Page title={query.data?.name ?? "Schedule"} parent={{ label: "Schedules", href: "/schedules" }}>
      <Loaded query={query}>
        {(schedule) => (
          <>
            <Intro title={schedule.name} action={<Controls schedule={schedule} />}>
              {schedule.when}
            </Intro>
            <Notices schedule={schedule} />
            <Facts schedule={schedule} />
            <Section title="History">
              <Loaded query={runs}>
                {(pages) =>
                  pages[0]?.runs.length ? (
                    <ul className="card divide-y">
                      {pages
                        .flatMap((page) => page.runs)
                        .map((run) => (
                          <Run key={run.run_id} run={run} />
                        ))}
                    </ul>
                  ) : (
                    <EmptySection>It has not run yet. Try it with Run now.</EmptySection>
                  )
                }
              </Loaded>
              <ShowMore query={runs} />
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Controls({ schedule: { schedule_id, name, paused } }: { schedule: ScheduleInfo }) {
  const [, navigate] = useLocation();
  const [deleting, setDeleting] = useState(false);
  const run = useAction("schedule.run");
  const pause = useAction("schedule.pause");
  const remove = useAction("schedule.delete", { inline: true, onSuccess: () => navigate("/schedules") });
  return (
    <>
      <Button variant="primary" icon={Play} busy={run.isPending} onClick={() => run.mutate({ schedule_id })}>
        Run now
      </Button>
      <Button
        icon={paused ? Play : Pause}
        busy={pause.isPending}
        onClick={() => pause.mutate({ schedule_id, paused: !paused })}
      >
        {paused ? "Resume" : "Pause"}
      </Button>
      <IconButton icon={Pencil} label="Edit" onClick={() => navigate(`/schedules/${schedule_id}/edit`)} />
      <IconButton icon={Trash2} label="Delete" onClick={() => setDeleting(true)} />
      {deleting && (
        <Dialog
          danger
          title={`Delete ${name}?`}
          description="Its history and its own folder are erased, and a run that is going is stopped."
          confirm="Delete"
          action={remove}
          onClose={() => setDeleting(false)}
          onConfirm={() => remove.mutate({ schedule_id })}
        />
      )}
    </>
  );
}

function Notices({ schedule }: { schedule: ScheduleInfo }) {
  const { last_run, paused_reason, failures, delivery_error } = schedule;
  return (
    <>
      {last_run?.waiting && last_run.session_id && (
        <Callout
          tone="warning"
          title="A run waits for your answer"
          action={<ButtonLink href={chatAt(last_run.session_id)}>Answer</ButtonLink>}
        />
      )}
      {paused_reason && <Callout tone={failures ? "danger" : "neutral"} title={paused_reason} />}
      {delivery_error && (
        <Callout tone="danger" title="The last delivery failed">
          {delivery_error}
        </Callout>
      )}
    </>
  );
}

function Facts({ schedule }: { schedule: ScheduleInfo }) {
  const { next_at, hook_path, tool, content, delivery, usage, allow_hosts, session_id } = schedule;
  const given = content ?? (Object.keys(schedule.arguments).length > 0 && json(schedule.arguments));
  return (
    <div className="card divide-y">
      <dl className="grid gap-4 p-4 sm:grid-cols-3">
        {hook_path ? (
          <Fact label="Address, on the HTTP port">
            <code className="text-xs">{hook_path}</code>
          </Fact>
        ) : (
          <Fact label="Next run">{next_at ? <Moment at={next_at} /> : "None"}</Fact>
        )}
        <Fact label="Runs">
          <Link
            className={LINK}
            href={componentAt({ kind: tool ? "tool" : "agent", name: tool ?? schedule.agent ?? "default" })}
          >
            {tool ?? `The ${schedule.agent ?? "default"} agent`}
          </Link>
          {schedule.repair && ", repaired if it crashes"}
        </Fact>
        <Fact label="Cost so far">{spent(usage)}</Fact>
        <Fact label="Delivery">
          {delivery ? `${DELIVERED[delivery.when]}, to ${targetOf(delivery)}` : "Only to this page"}
        </Fact>
        <Fact label="Workspace">
          {session_id ? (
            <Link className={LINK} href={chatAt(session_id)}>
              That of a conversation
            </Link>
          ) : (
            (schedule.workspace ?? schedule.workspace_name ?? "A folder of its own")
          )}
        </Fact>
        <Fact label="Owner">{schedule.owner}</Fact>
        {allow_hosts.length > 0 && <Fact label="Allowed hosts">{allow_hosts.join(", ")}</Fact>}
      </dl>
      {given && (
        <p
          className={`px-4 py-3 wrap-anywhere whitespace-pre-wrap text-soft ${tool ? "font-mono text-xs" : ""}`}
        >
          {given}
        </p>
      )}
    </div>
  );
}

const CAUSES = { time: "", webhook: "By webhook", manual: "By hand" };
const DELIVERIES = { pending: "Being delivered", sent: "Delivered", failed: "Not delivered" };

function Run({ run }: { run: RunInfo }) {
  const { started_at, finished_at, delivery, session_id, repair_session_id } = run;
  const facts = [
    run.due_count > 1 && `And ${count(run.due_count - 1, "later time")}`,
    CAUSES[run.cause],
    started_at && finished_at && duration(Date.parse(finished_at) - Date.parse(started_at)),
    started_at && finished_at && spent(run.usage),
    delivery && DELIVERIES[delivery.status],
  ];
  return (
    <li className="space-y-1 px-4 py-2.5">
      <div className="flex items-center gap-3">
        <p className="flex-1 font-medium tabular-nums">
          <Moment at={run.due_at} />
        </p>
        {repair_session_id && (
          <Link href={chatAt(repair_session_id)} className={`${LINK} text-xs`}>
            Repair
          </Link>
        )}
        {session_id && (
          <Link href={chatAt(session_id)} className={`${LINK} text-xs`}>
            Open
          </Link>
        )}
        <RunStatus run={run} />
      </div>
      {run.result && <p className="line-clamp-3 wrap-anywhere whitespace-pre-line text-soft">{run.result}</p>}
      <p className="text-xs text-muted empty:hidden">{facts.filter(Boolean).join(" · ")}</p>
      {delivery?.error && <p className="text-xs wrap-anywhere text-danger">{delivery.error}</p>}
    </li>
  );
}
