import { Brain, Pencil, Undo2 } from "lucide-react";
import { useState } from "react";
import { useSearchParams } from "wouter";
import { useAction, useAllPages, useRead } from "@/gateway/queries";
import type { MemoryPage, MemoryScope } from "@/protocol/generated";
import { Intro, Page } from "@/shell/Page";
import { stored, useStored } from "@/state/stored";
import { Markdown } from "@/text/Markdown";
import { Button } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Dialog } from "@/ui/Dialog";
import { TextArea } from "@/ui/Field";
import { Picker } from "@/ui/Menu";
import { Empty, Loaded } from "@/ui/States";
import { History } from "./History";

const SCOPE_FIELDS = ["tenant", "user", "agent", "source", "project"] as const;

const queryOf = (scope: MemoryScope) =>
  String(new URLSearchParams(SCOPE_FIELDS.map((field) => [field, scope[field] ?? ""])));
const labelOf = ({ tenant, user, agent, source, project }: MemoryScope) =>
  [tenant, user, `${agent} agent`, source, project].filter(Boolean).join(" · ");

export default function Memory() {
  const [query, setQuery] = useSearchParams();
  const memory = useRead(
    "memory.get",
    Object.fromEntries(SCOPE_FIELDS.map((field) => [field, query.get(field)])),
    { poll: true },
  );
  const known = useAllPages("memory.list", {}).data?.flatMap((page) => page.scopes) ?? [];
  const current = memory.data?.scope;
  const scopes = new Map(
    [...(current ? [current] : []), ...known].map((scope) => [queryOf(scope), labelOf(scope)]),
  );
  const picker = current && scopes.size > 1 && (
    <Picker
      label="Whose memory"
      value={queryOf(current)}
      choices={[...scopes].map(([value, label]) => ({ value, label }))}
      onChange={(value) => setQuery(value)}
    />
  );
  return (
    <Page title="Memory">
      <Intro title="Memory" action={picker}>
        What an agent carries from one session to the next. Correct it at any time.
      </Intro>
      <Loaded query={memory}>{(page) => <Notes key={queryOf(page.scope)} page={page} />}</Loaded>
    </Page>
  );
}

function Notes({ page }: { page: MemoryPage }) {
  const { scope, content, revision, can_undo } = page;
  // Stored, so that an edit outlasts a visit to another page, another memory, and a reload.
  const kept = stored<Draft | null>(`memory:${queryOf(scope)}`, null);
  const draft = useStored(kept);
  const undo = useAction("memory.undo");
  return (
    <>
      <div className="card">
        <div className="flex h-11 items-center gap-2 border-b bg-sunken pr-2 pl-4">
          <p className="flex-1 truncate font-medium">{labelOf(scope)}</p>
          {!draft && (
            <>
              <Button
                small
                icon={Undo2}
                disabled={!can_undo}
                busy={undo.isPending}
                onClick={() => undo.mutate({ ...scope, expected_revision: revision })}
              >
                Undo
              </Button>
              <Button small icon={Pencil} onClick={() => kept.set({ text: content, revision })}>
                Edit
              </Button>
            </>
          )}
        </div>
        {draft ? (
          <Editor page={page} draft={draft} onChange={kept.set} />
        ) : content.trim() ? (
          <div className="p-4">
            <Markdown text={content} />
          </div>
        ) : (
          <Empty icon={Brain} title="Nothing is remembered yet">
            Tell an agent to remember something, or choose Edit and write it yourself.
          </Empty>
        )}
      </div>
      <History page={page} />
    </>
  );
}

interface Draft {
  text: string;
  /** The revision that it was begun from. */
  revision: number;
}

function Editor({
  page,
  draft,
  onChange,
}: {
  page: MemoryPage;
  draft: Draft;
  onChange(draft: Draft | null): void;
}) {
  const { text } = draft;
  const [discarding, setDiscarding] = useState(false);
  const close = () => onChange(null);
  const save = useAction("memory.set", { inline: true, onSuccess: close });
  const moved = page.revision !== draft.revision;
  return (
    <div className="space-y-3 p-4">
      <TextArea
        autoFocus
        aria-label="Memory"
        className="min-h-56! font-mono text-xs leading-5"
        value={text}
        onChange={(event) => onChange({ ...draft, text: event.target.value })}
      />
      {moved ? (
        <Callout tone="warning" title="It changed while you were editing. It now reads:">
          <p className="whitespace-pre-wrap">{page.content}</p>
        </Callout>
      ) : (
        save.error && <Callout tone="danger" title={save.error.message} />
      )}
      <div className="flex justify-end gap-2">
        <Button onClick={text === page.content ? close : () => setDiscarding(true)}>Cancel</Button>
        {discarding && (
          <Dialog
            danger
            title="Discard your edit?"
            description="It has not been saved."
            confirm="Discard"
            onClose={() => setDiscarding(false)}
            onConfirm={close}
          />
        )}
        <Button
          variant="primary"
          busy={save.isPending}
          onClick={() => save.mutate({ ...page.scope, content: text, expected_revision: page.revision })}
        >
          {moved ? "Replace it with mine" : "Save"}
        </Button>
      </div>
    </div>
  );
}
