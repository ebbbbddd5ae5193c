import clsx from "clsx";
import { Clock, FolderOpen, MessageSquare } from "lucide-react";
import { lazy, Suspense, useEffect, useState, useSyncExternalStore } from "react";
import { useSearchParams } from "wouter";
import { gateway } from "@/gateway/connection";
import { refresh, useRead } from "@/gateway/queries";
import type { GatewayEvent, Usage } from "@/protocol/generated";
import { PageHeader } from "@/shell/Page";
import { nameOf } from "@/shell/SessionList";
import { Feed } from "@/state/feed";
import { outbox } from "@/state/outbox";
import { useStored } from "@/state/stored";
import { spent } from "@/text/format";
import { IconButton } from "@/ui/Button";
import { Empty, Failure, Loading } from "@/ui/States";
import { Composer } from "./Composer";
import { SessionMenu } from "./SessionMenu";
import { Thread } from "./Thread";
import { TodoList } from "./TodoList";

const Files = lazy(() => import("../files/Files"));

function refreshAround(events: GatewayEvent[]): void {
  const any = (pattern: RegExp) => events.some((event) => pattern.test(event.type));
  if (any(/^(task|session|approval)\.|^message\.completed/)) void refresh("session.get", "session.list");
  if (any(/^tool\.completed/)) void refresh("workspace.");
  if (any(/^task\.undone/)) void refresh("workspace.", "task.changes");
  if (any(/^extension\./)) void refresh("extension.");
}

export default function SessionView({ sessionId }: { sessionId: string }) {
  const [feed] = useState(() => new Feed(gateway, sessionId, refreshAround));
  useEffect(() => {
    void feed.open();
    return () => feed.close();
  }, [feed]);
  const { transcript, error, hasOlder, prepended } = useSyncExternalStore(feed.watch, () => feed.state);
  const session = useRead("session.get", { session_id: sessionId }).data;
  // After a long task its request is no longer among the events that were read.
  const unseen = hasOlder && !transcript?.choice.agent;
  const lastTask = useRead("task.list", { session_id: sessionId, limit: 1 }, { enabled: unseen });
  const { agent, model } = (unseen ? lastTask.data?.tasks[0] : transcript?.choice) ?? {};
  const [query, setQuery] = useSearchParams();
  const file = query.get("file");

  const actions = session && !error && (
    <>
      <Spent usage={session.usage} />
      <IconButton
        icon={FolderOpen}
        label="Files"
        aria-pressed={file !== null}
        onClick={() => setQuery(file === null ? { file: "" } : {})}
      />
      <SessionMenu session={session} />
    </>
  );
  return (
    <>
      <PageHeader title={session ? nameOf(session) : "Session"} actions={actions} />
      {error ? (
        <Failure error={error} retry={feed.open} />
      ) : !(transcript && session) ? (
        <Loading />
      ) : (
        <div className="flex min-h-0 flex-1">
          <div className={clsx("flex min-w-0 flex-1 flex-col", file !== null && "max-lg:hidden")}>
            {transcript.items.length ? (
              <Thread
                sessionId={sessionId}
                transcript={transcript}
                prepended={prepended}
                loadOlder={hasOlder ? feed.loadOlder : undefined}
              />
            ) : (
              <Empty icon={MessageSquare} title="Nothing has been said yet">
                Describe a task below to begin.
              </Empty>
            )}
            <div className="mx-auto w-full max-w-3xl space-y-2 px-3 pb-3 md:px-4 md:pb-4">
              <Unsent sessionId={sessionId} />
              <TodoList todos={transcript.todos} />
              <Composer
                session={session}
                runningTask={transcript.runningTask}
                lastChoice={{ agent, model: model ?? undefined }}
              />
            </div>
          </div>
          {file !== null && (
            <aside aria-label="Files" className="flex w-full min-w-0 flex-col lg:w-2/5 lg:border-l">
              <Suspense fallback={<Loading />}>
                <Files sessionId={sessionId} path={file} />
              </Suspense>
            </aside>
          )}
        </div>
      )}
    </>
  );
}

function Spent({ usage }: { usage: Usage }) {
  if (!usage.input_tokens) return null;
  const detail = `${usage.input_tokens} in (${usage.cache_read_tokens} from the cache), ${usage.output_tokens} out`;
  return (
    <span title={detail} className="px-1.5 text-xs whitespace-nowrap text-muted tabular-nums max-sm:hidden">
      {spent(usage)}
    </span>
  );
}

function Unsent({ sessionId }: { sessionId: string }) {
  return useStored(outbox)
    .filter(({ params }) => params.session_id === sessionId)
    .map(({ key, params }) => (
      <p
        key={key}
        role="status"
        className="flex animate-late items-center gap-2 rounded-lg border border-dashed border-edge px-3 py-2"
      >
        <Clock className="size-3.5 text-muted" />
        <span className="flex-1 truncate">{params.content}</span>
        <span className="text-xs text-muted">Waiting to send</span>
      </p>
    ));
}
