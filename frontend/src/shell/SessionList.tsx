import clsx from "clsx";
import { Ellipsis, Hand, LoaderCircle } from "lucide-react";
import { useId, useState } from "react";
import { Link, useRoute } from "wouter";
import { usePages } from "@/gateway/queries";
import type { SessionInfo } from "@/protocol/generated";
import { MINUTE_MS, period } from "@/text/format";
import { IconButton } from "@/ui/Button";
import { SearchBox } from "@/ui/Field";
import { ShowMore } from "@/ui/States";
import { useNow } from "@/ui/Time";
import { chatAt } from "./addresses";
import { SessionActions } from "./SessionActions";
import { nameOf, usePinned } from "./sessions";
import { usePaused } from "./usePaused";

interface Entry {
  session: SessionInfo;
  excerpt?: string;
  seq_no?: number;
}

export function SessionList() {
  const [typed, setTyped] = useState("");
  const query = usePaused(typed.trim());
  const now = useNow(MINUTE_MS);
  const pinned = usePinned(!query);
  const recent = usePages("session.list", {}, { poll: true, enabled: !query });
  const found = usePages("session.search", { query }, { keep: true, enabled: Boolean(query) });
  const source = query ? found : recent;

  const isPinned = ({ session_id }: SessionInfo) =>
    !query && pinned.some((each) => each.session_id === session_id);
  const others = recent.data?.flatMap((page) => page.sessions).filter((session) => !isPinned(session));
  const entries: Entry[] | undefined = query
    ? found.data?.flatMap((page) => page.matches)
    : others && [...pinned, ...others].map((session) => ({ session }));
  const headings = entries?.map(({ session }) =>
    isPinned(session) ? "Pinned" : period(session.updated_at, now),
  );

  return (
    <section aria-label="Sessions" className="mt-3 flex min-h-0 flex-1 flex-col gap-1">
      <SearchBox label="Search sessions" value={typed} onChange={setTyped} className="mx-2" />
      <div className="relative flex-1 space-y-px overflow-y-auto px-2">
        {/* One flat list, so that a row which moves to another heading keeps its open menu or dialog. */}
        {entries?.map((entry, index) => (
          <div key={entry.session.session_id}>
            {headings?.[index] !== headings?.[index - 1] && (
              <p className="px-2.5 pt-2.5 pb-1 text-xs font-medium text-muted">{headings?.[index]}</p>
            )}
            <SessionRow {...entry} />
          </div>
        ))}
        {entries?.length === 0 && (
          <p className="px-2.5 py-2 text-muted">
            {query ? "Nothing matches. Try fewer words." : "Your sessions will be listed here."}
          </p>
        )}
        {source.error && <p className="px-2.5 py-2 text-danger">{source.error.message}</p>}
        <ShowMore query={source} />
      </div>
    </section>
  );
}

function SessionRow({ session, excerpt, seq_no }: Entry) {
  const [current] = useRoute(chatAt(session.session_id));
  const nameId = useId();
  const trigger = (
    <IconButton
      small
      icon={Ellipsis}
      label="Session options"
      aria-describedby={nameId}
      className="m-0.5 group-hover/row:opacity-100 focus-visible:opacity-100 data-popup-open:opacity-100 pointer-fine:opacity-0"
    />
  );
  return (
    <div
      className={clsx(
        "group/row flex items-start rounded-md",
        current ? "bg-selected" : "text-soft hover:bg-hover",
      )}
    >
      <Link
        href={chatAt(session.session_id, seq_no)}
        aria-current={current ? "page" : undefined}
        title={new Date(session.updated_at).toLocaleString()}
        className="min-w-0 flex-1 rounded-md py-1.5 pl-2.5 -outline-offset-2"
      >
        <span className="flex items-center gap-2">
          <span id={nameId} className="flex-1 truncate">
            {nameOf(session)}
          </span>
          {session.status === "waiting" && (
            <Hand role="img" aria-label="Waiting for you" className="size-3.5 text-warning" />
          )}
          {session.status === "running" && (
            <LoaderCircle role="img" aria-label="Running" className="size-3.5 animate-spin text-muted" />
          )}
        </span>
        {excerpt !== session.name && (
          <span className="line-clamp-2 text-xs wrap-anywhere text-muted">{excerpt}</span>
        )}
      </Link>
      <SessionActions session={session} trigger={trigger} />
    </div>
  );
}
