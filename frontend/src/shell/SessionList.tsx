import clsx from "clsx";
import { Hand, LoaderCircle } from "lucide-react";
import { useEffect, useState } from "react";
import { Link, useRoute } from "wouter";
import { usePages } from "@/gateway/queries";
import type { SessionInfo } from "@/protocol/generated";
import { SearchBox } from "@/ui/Field";
import { ShowMore } from "@/ui/States";
import { chatAt } from "./addresses";

/** Searching waits for a pause in the typing. */
const PAUSE_MS = 200;

export const nameOf = (session: { name: string }): string => session.name || "Untitled session";

export function SessionList() {
  const [typed, setTyped] = useState("");
  const [query, setQuery] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => setQuery(typed.trim()), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  const recent = usePages("session.list", {}, { poll: true, enabled: !query });
  const found = usePages("session.search", { query }, { keep: true, enabled: Boolean(query) });
  const source = query ? found : recent;
  const rows = query
    ? found.data?.flatMap((page) => page.matches)
    : recent.data?.flatMap((page) => page.sessions.map((session) => ({ session, excerpt: "" })));

  return (
    <section aria-label="Sessions" className="mt-3 flex min-h-0 flex-1 flex-col gap-1.5">
      <p className="px-4.5 text-xs font-medium text-muted">Sessions</p>
      <SearchBox label="Search sessions" value={typed} onChange={setTyped} className="mx-2" />
      <div className="relative flex-1 space-y-px overflow-y-auto px-2">
        {rows?.map(({ session, excerpt }) => (
          <SessionLink key={session.session_id} session={session} excerpt={excerpt} />
        ))}
        {rows?.length === 0 && (
          <p className="px-2.5 py-1 text-muted">
            {query ? "Nothing matches. Try fewer words." : "Send a message to begin one."}
          </p>
        )}
        {source.error && <p className="px-2.5 py-1 text-danger">{source.error.message}</p>}
        <ShowMore query={source} />
      </div>
    </section>
  );
}

function SessionLink({ session, excerpt }: { session: SessionInfo; excerpt: string }) {
  const href = chatAt(session.session_id);
  const [current] = useRoute(href);
  return (
    <Link
      href={href}
      aria-current={current ? "page" : undefined}
      className={clsx(
        "block rounded-md px-2.5 py-1.5 -outline-offset-2",
        current ? "bg-selected" : "text-soft hover:bg-hover",
      )}
    >
      <span className="flex items-center gap-2">
        <span className="flex-1 truncate">{nameOf(session)}</span>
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
  );
}
