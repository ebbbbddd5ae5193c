import clsx from "clsx";
import { FolderOpen, MessageSquare } from "lucide-react";
import { Suspense, useEffect, useMemo, useRef, useState, useSyncExternalStore } from "react";
import { useSearchParams } from "wouter";
import { gateway } from "@/gateway/connection";
import { optional } from "@/gateway/parts";
import { refresh, useRead } from "@/gateway/queries";
import type { GatewayEvent, Usage } from "@/protocol/generated";
import { PageHeader } from "@/shell/Page";
import { nameOf } from "@/shell/sessions";
import { Feed } from "@/state/feed";
import { choicesOf } from "@/state/outbox";
import { useStored } from "@/state/stored";
import { questionOf } from "@/state/transcript";
import { spent } from "@/text/format";
import { SurroundingsContext } from "@/text/Markdown";
import { IconButton } from "@/ui/Button";
import { Empty, Failure, Loading } from "@/ui/States";
import { notifyFailure } from "@/ui/Toasts";
import { workspaceOf } from "../files/WorkspaceImage";
import { Composer } from "./Composer";
import { ContextMeter } from "./ContextMeter";
import { ModelContext, SessionIdContext } from "./context";
import { SessionMenu } from "./SessionMenu";
import { Thread } from "./Thread";
import { Waiting } from "./Waiting";

const Files = optional(
  () => import("../files/Files"),
  () => <Failure error={new Error("The files could not be loaded.")} retry={() => location.reload()} />,
);

function refreshAround(events: GatewayEvent[]): void {
  const any = (pattern: RegExp) => events.some((event) => pattern.test(event.type));
  if (any(/^(task|session|approval)\.|^message\.completed/)) void refresh("session.get", "session.list");
  if (any(/^(message|compaction)\.completed/)) void refresh("session.context");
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
  const filesButton = useRef<HTMLButtonElement>(null);
  const sought = useSought(feed, Boolean(transcript));
  const pickedModel = useStored(choicesOf(sessionId)).model ?? model ?? undefined;
  const root = session?.workspace ?? "";
  const surroundings = useMemo(() => workspaceOf(sessionId, root), [sessionId, root]);

  function closeFiles() {
    setQuery({});
    filesButton.current?.focus();
  }

  const actions = session && !error && (
    <>
      <Spent usage={session.usage} />
      <ContextMeter sessionId={sessionId} model={pickedModel} />
      <IconButton
        ref={filesButton}
        icon={FolderOpen}
        label="Files"
        aria-pressed={file !== null}
        onClick={() => setQuery(file === null ? { file: "" } : {})}
      />
      <SessionMenu session={session} />
    </>
  );
  return (
    <SessionIdContext value={sessionId}>
      <ModelContext value={pickedModel}>
        <SurroundingsContext value={surroundings}>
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
                    sought={sought}
                    transcript={transcript}
                    prepended={prepended}
                    loadOlder={hasOlder ? feed.loadOlder : undefined}
                  />
                ) : (
                  <Empty icon={MessageSquare} title="Nothing has been said yet">
                    Describe a task below to begin.
                  </Empty>
                )}
                <div className="mx-auto w-full max-w-3xl px-3 pb-3 md:px-4 md:pb-4">
                  <Waiting sessionId={sessionId} transcript={transcript} />
                  <Composer
                    session={session}
                    transcript={transcript}
                    question={questionOf(transcript)?.id}
                    lastChoice={{ agent, model: model ?? undefined }}
                  />
                </div>
              </div>
              {file !== null && (
                <aside aria-label="Files" className="flex w-full min-w-0 flex-col lg:w-2/5 lg:border-l">
                  <Suspense fallback={<Loading />}>
                    <Files sessionId={sessionId} path={file} onClose={closeFiles} />
                  </Suspense>
                </aside>
              )}
            </div>
          )}
        </SurroundingsContext>
      </ModelContext>
    </SessionIdContext>
  );
}

/** The event that the address names, once it has been read. The address then forgets it. */
function useSought(feed: Feed, opened: boolean) {
  const [query, setQuery] = useSearchParams();
  const [sought, setSought] = useState<{ seq: number }>();
  const seq = Number(query.get("at"));
  useEffect(() => {
    if (!seq || !opened) return;
    setQuery({}, { replace: true });
    feed.reach(seq).then(() => setSought({ seq }), notifyFailure);
  }, [feed, seq, opened, setQuery]);
  return sought;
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
