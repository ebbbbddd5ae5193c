import { Activity as ActivityIcon } from "lucide-react";
import { Link } from "wouter";
import { usePages } from "@/gateway/queries";
import type { TaskInfo } from "@/protocol/generated";
import { taskAt } from "@/shell/addresses";
import { Page } from "@/shell/Page";
import { duration, spent } from "@/text/format";
import { ButtonLink } from "@/ui/Button";
import { Section } from "@/ui/Section";
import { Empty, EmptySection, Loaded, ShowMore } from "@/ui/States";
import { Time } from "@/ui/Time";
import { Spending } from "./Spending";
import { elapsedMs, TaskStatus } from "./TaskStatus";

export default function Activity() {
  const current = usePages("task.list", { finished: false }, { poll: true });
  const past = usePages("task.list", { finished: true, limit: 20 }, { poll: true });
  const [active, finished] = [current, past].map((query) => query.data?.flatMap((page) => page.tasks));
  return (
    <Page title="Activity">
      <Loaded
        query={{ ...(current.error ? current : past), data: active && finished && { active, finished } }}
      >
        {({ active, finished }) =>
          active.length + finished.length === 0 ? (
            <>
              <Spending optional />
              <Empty
                icon={ActivityIcon}
                title="No tasks yet"
                action={
                  <ButtonLink href="/" variant="primary">
                    Start a session
                  </ButtonLink>
                }
              >
                Give an agent something to do, and follow its calls and their cost here.
              </Empty>
            </>
          ) : (
            <>
              <Spending />
              <Section title="Running and queued">
                {active.length ? (
                  <Tasks tasks={active} />
                ) : (
                  <EmptySection>
                    Nothing is running. Send a message in a session to start a task.
                  </EmptySection>
                )}
                <ShowMore query={current} />
              </Section>
              {finished.length > 0 && (
                <Section title="Finished">
                  <Tasks tasks={finished} />
                  <ShowMore query={past} />
                </Section>
              )}
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function Tasks({ tasks }: { tasks: TaskInfo[] }) {
  return (
    <ul className="card divide-y">
      {tasks.map((task) => {
        const ms = task.finished_at ? elapsedMs(task, 0) : null;
        return (
          <li key={task.task_id}>
            <Link href={taskAt(task.task_id)} className="row-link py-2.5">
              <div className="min-w-0 flex-1">
                <p className="truncate font-medium">{task.title}</p>
                <p className="truncate text-xs text-muted">
                  <Time at={task.submitted_at} /> · {task.owner}
                  {task.session_name !== task.title && ` · ${task.session_name}`}
                </p>
              </div>
              <p className="shrink-0 text-xs text-muted tabular-nums max-sm:hidden">
                {ms !== null && `${duration(ms)} · `}
                {spent(task.usage)}
              </p>
              <TaskStatus task={task} />
            </Link>
          </li>
        );
      })}
    </ul>
  );
}
