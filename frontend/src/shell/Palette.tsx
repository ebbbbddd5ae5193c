import { Dialog } from "@base-ui/react/dialog";
import { MessageSquare, Search, SunMoon } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { useIsOperator, useRead } from "@/gateway/queries";
import { Backdrop } from "@/ui/Dialog";
import { type Option, Options, useOptions } from "@/ui/Options";
import { chatAt } from "./addresses";
import { sidebarLinks } from "./discovery";
import { nameOf } from "./sessions";
import { THEMES, theme } from "./theme";
import { usePaused } from "./usePaused";

const MAX_SESSIONS = 6;

/** Go to any view or session, or run a command, by typing a part of its name. */
export default function Palette({ onClose }: { onClose(): void }) {
  const [typed, setTyped] = useState("");
  const words = typed.trim().toLowerCase();
  const isOperator = useIsOperator();
  const commands: Option[] = [
    ...sidebarLinks
      .toSorted((a, b) => Number(a.section === "bottom") - Number(b.section === "bottom"))
      .filter((link) => isOperator || link.role === "user")
      .map(({ href, icon, label }) => ({ key: href, icon, label, pick: () => navigate(href) })),
    ...THEMES.map(({ value }) => ({
      key: value,
      icon: SunMoon,
      label: `Use the ${value} theme`,
      pick: () => theme.set(value),
    })),
  ].filter(({ label }) => label.toLowerCase().includes(words));
  const { sessions, searching } = useSessions(words);
  const options = (words ? [...commands, ...sessions] : [...sessions, ...commands]).map((option) => ({
    ...option,
    pick() {
      onClose();
      option.pick();
    },
  }));
  const list = useOptions(options, words);

  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Backdrop />
        <Dialog.Popup
          aria-label="Commands"
          className="popup fixed inset-x-4 top-[12dvh] mx-auto flex max-h-[70dvh] max-w-xl flex-col rounded-xl"
        >
          <div className="flex shrink-0 items-center gap-2 border-b px-3">
            <Search className="text-muted" />
            <input
              role="combobox"
              aria-expanded={list.open}
              aria-label="Find a view, a session or a command"
              placeholder="Find a view, a session or a command…"
              maxLength={500}
              {...list.wiring}
              value={typed}
              onChange={(event) => setTyped(event.target.value)}
              onKeyDown={list.onKey}
              className="h-11 min-w-0 flex-1 text-base outline-none"
            />
          </div>
          <Options list={list} label="Matches" className="overflow-y-auto" />
          {!list.open && (
            <p role="status" className="px-3 py-2.5 text-muted">
              {searching ? "Searching…" : "Nothing matches. Try fewer words."}
            </p>
          )}
        </Dialog.Popup>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

/** The latest sessions, or those that hold the words. None is offered for words that have since changed. */
function useSessions(words: string) {
  const query = usePaused(words);
  const recent = useRead("session.list", { limit: MAX_SESSIONS });
  const found = useRead("session.search", { query, limit: MAX_SESSIONS }, { enabled: Boolean(query) });
  const matches = words
    ? query === words && found.data?.matches
    : recent.data?.sessions.map((session) => ({ session, excerpt: "", seq_no: undefined }));
  const sessions = (matches || []).map(({ session, excerpt, seq_no }) => ({
    key: session.session_id,
    icon: MessageSquare,
    label: nameOf(session),
    hint: excerpt === session.name ? "" : excerpt,
    pick: () => navigate(chatAt(session.session_id, seq_no)),
  }));
  return { sessions, searching: !matches && !found.error };
}
