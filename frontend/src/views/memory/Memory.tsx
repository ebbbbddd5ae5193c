import { Brain, Pencil, Undo2 } from "lucide-react";
import { useState } from "react";
import { useSearchParams } from "wouter";
import { useAction, useAllPages, useRead } from "@/gateway/queries";
import type { MemoryPage, MemoryScope } from "@/protocol/generated";
import { Intro, Page } from "@/shell/Page";
import { words } from "@/text/format";
import { Markdown } from "@/text/Markdown";
import { Button } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { TextArea } from "@/ui/Field";
import { Picker } from "@/ui/Menu";
import { Section } from "@/ui/Section";
import { Empty, Loaded } from "@/ui/States";
import { Time } from "@/ui/Time";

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
  const [editing, setEditing] = useState(false);
  const undo = useAction("memory.undo");
  const history = useRead("memory.history", scope, { poll: true }).data?.revisions ?? [];
  return (
    <>
      <div className="card">
        <div className="flex h-11 items-center gap-2 border-b bg-sunken pr-2 pl-4">
          <p className="flex-1 truncate font-medium">{labelOf(scope)}</p>
          {!editing && (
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
              <Button small icon={Pencil} onClick={() => setEditing(true)}>
                Edit
              </Button>
            </>
          )}
        </div>
        {editing ? (
          <Editor page={page} onClose={() => setEditing(false)} />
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
      {history.length > 0 && (
        <Section title="History">
          <ol className="card divide-y">
            {history
              .toSorted((a, b) => b.revision - a.revision)
              .map((change) => (
                <li key={change.revision} className="flex gap-3 px-4 py-2">
                  <span className="w-8 text-muted tabular-nums">#{change.revision}</span>
                  <span className="flex-1 truncate">
                    {words(change.action)} by {change.author}
                  </span>
                  <span className="text-muted">
                    <Time at={change.created_at} />
                  </span>
                </li>
              ))}
          </ol>
        </Section>
      )}
    </>
  );
}

function Editor({ page, onClose }: { page: MemoryPage; onClose(): void }) {
  const [text, setText] = useState(page.content);
  const [beganAt] = useState(page.revision);
  const save = useAction("memory.set", { inline: true, onSuccess: onClose });
  const moved = page.revision !== beganAt;
  return (
    <div className="space-y-3 p-4">
      <TextArea
        autoFocus
        aria-label="Memory"
        className="min-h-56! font-mono text-xs leading-5"
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      {moved ? (
        <Callout tone="warning" title="It changed while you were editing. It now reads:">
          <p className="whitespace-pre-wrap">{page.content}</p>
        </Callout>
      ) : (
        save.error && <Callout tone="danger" title={save.error.message} />
      )}
      <div className="flex justify-end gap-2">
        <Button onClick={onClose}>Cancel</Button>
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
