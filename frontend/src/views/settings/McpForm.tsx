import { PlugZap } from "lucide-react";
import { type ChangeEvent, useState } from "react";
import { useAction } from "@/gateway/queries";
import type { ServerStatus } from "@/protocol/generated";
import { count } from "@/text/format";
import { Button } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Dialog } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import { Fold } from "@/ui/Fold";
import { Picker } from "@/ui/Menu";
import { type Entry, type EntryForm, entryOf, formOf } from "./entry";

const LINES = { multiline: true, spellCheck: false, className: "min-h-14! font-mono text-xs" } as const;
const SECRETS_HINT = `One on each line. Write \${NAME} for a saved secret.`;

export function McpForm({ saved, onClose }: { saved?: { name: string; entry: Entry }; onClose(): void }) {
  const [name, setName] = useState(saved?.name ?? "");
  const [form, setForm] = useState(() => formOf(saved?.entry ?? {}));
  const [mistake, setMistake] = useState<Error | null>(null);
  const save = useAction("mcp.save", { inline: true, onSuccess: onClose });
  const test = useAction("mcp.test", { inline: true });

  function change(changes: Partial<EntryForm>) {
    setForm({ ...form, ...changes });
    test.reset();
  }
  const bound = (box: Exclude<keyof EntryForm, "remote">) => ({
    value: form[box],
    onChange: (event: ChangeEvent<{ value: string }>) => change({ [box]: event.target.value }),
  });
  function send(run: (params: { name: string; entry: Entry }) => void) {
    try {
      setMistake(null);
      run({ name: name.trim(), entry: entryOf(form, saved?.entry ?? {}) });
    } catch (error) {
      setMistake(error as Error);
    }
  }

  return (
    <Dialog
      wide
      title={saved ? `Edit ${saved.name}` : "Add an MCP server"}
      confirm="Save"
      action={{ isPending: save.isPending, error: mistake ?? test.error ?? save.error }}
      onClose={onClose}
      onConfirm={() => send((params) => save.mutate({ ...params, replaces: saved?.entry }))}
    >
      <div className="grid gap-4 sm:grid-cols-2">
        <Field
          label="Name"
          required
          maxLength={128}
          disabled={Boolean(saved)}
          placeholder="tracker"
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
        <div className="space-y-1.5">
          <p className="font-medium">Runs</p>
          <Picker
            label="Runs"
            className="w-full font-normal!"
            value={form.remote}
            onChange={(remote) => change({ remote })}
            choices={[
              { value: true, label: "At an address", hint: "If it asks, you sign in after saving." },
              { value: false, label: "As a program", hint: "The server starts it, outside the sandbox." },
            ]}
          />
        </div>
      </div>
      {form.remote ? (
        <>
          <Field label="Address" required placeholder="https://tracker.example.com/mcp" {...bound("url")} />
          <Field
            label="Headers"
            hint={SECRETS_HINT}
            placeholder={`Authorization: Bearer \${TRACKER_TOKEN}`}
            {...LINES}
            {...bound("headers")}
          />
        </>
      ) : (
        <>
          <Field
            label="Command"
            required
            placeholder="uvx"
            hint="It runs on the server, outside the sandbox."
            {...bound("command")}
          />
          <Field
            label="Arguments"
            hint="One on each line."
            placeholder="mcp-server-time"
            {...LINES}
            {...bound("args")}
          />
          <Field
            label="Variables"
            hint={SECRETS_HINT}
            placeholder="NAME=value"
            {...LINES}
            {...bound("env")}
          />
        </>
      )}
      <Fold
        summary="More"
        defaultOpen={Boolean(saved && formOf(saved.entry).rest)}
        summaryClassName="gap-1! rounded-xs text-muted hover:text-ink"
      >
        <div className="pt-2">
          <Field
            label="Other keys"
            hint="JSON, with any of agents, tools, autoApprove, oauth, timeout_s and disabled."
            placeholder={'{"agents": ["researcher"]}'}
            {...LINES}
            {...bound("rest")}
          />
        </div>
      </Fold>
      <Button
        icon={PlugZap}
        busy={test.isPending}
        onClick={(event) => event.currentTarget.form?.reportValidity() && send(test.mutate)}
      >
        Test
      </Button>
      {test.data && <Outcome status={test.data} />}
    </Dialog>
  );
}

function Outcome({ status: { state, login, error, tools } }: { status: ServerStatus }) {
  if (login === "needed")
    return <Callout tone="warning" title="It answers, and asks you to sign in. Save it first." />;
  if (state === "disabled") return <Callout tone="neutral" title="It is disabled, so it was not tried" />;
  return state === "connected" ? (
    <Callout tone="success" title={`It connects, and has ${count(tools.length, "tool")}`}>
      <p className="line-clamp-4">{tools.join(", ")}</p>
    </Callout>
  ) : (
    <Callout tone="danger" title="It did not connect">
      {error}
    </Callout>
  );
}
