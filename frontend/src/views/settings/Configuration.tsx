import { Pencil, RotateCcw, SearchX } from "lucide-react";
import { useState } from "react";
import { useAction, useRead } from "@/gateway/queries";
import type { Setting, Configuration as Shown } from "@/protocol/generated";
import { words } from "@/text/format";
import { WithInlineCode } from "@/text/WithInlineCode";
import { Badge } from "@/ui/Badge";
import { Button, IconButton } from "@/ui/Button";
import { Input, SearchBox, TextArea } from "@/ui/Field";
import { Picker } from "@/ui/Menu";
import { Section } from "@/ui/Section";
import { Empty, Loaded } from "@/ui/States";
import { Switch } from "@/ui/Switch";
import { notifyFailure } from "@/ui/Toasts";
import { readJson, type Schema, typeOf } from "../review/arguments";
import { announce, asSaved, isFixed, textOf } from "./changes";
import { EntryTable, entrySchemaOf, TLS_KEYS, TlsDialog } from "./Forms";
import { FileProblems } from "./Rollback";

const ACRONYMS: Record<string, string> = { http: "HTTP", mcp: "MCP" };

/** A setting is listed under its table, so each channel and each plugin has a heading of its own. */
function headingOf({ key }: Setting): string {
  const [table = "general", ...inner] = key.split(".").slice(0, -1);
  return [ACRONYMS[table] ?? words(table), ...inner].join(" · ");
}

const variableOf = (key: string) => `AGENTEVOLVER_${key.replaceAll(".", "__").toUpperCase()}`;

export function Configuration() {
  const [query, setQuery] = useState("");
  return (
    <Loaded query={useRead("config.show", {}, { poll: true })}>
      {(configuration) => {
        const found = configuration.settings.filter((each) =>
          `${each.key} ${each.description}`.toLowerCase().includes(query.trim().toLowerCase()),
        );
        return (
          <>
            <FileProblems configuration={configuration} />
            <div className="flex flex-wrap items-center justify-between gap-3">
              <p className="text-muted">Changes are written to config.toml, and each can be rolled back.</p>
              <SearchBox
                label="Filter settings"
                value={query}
                onChange={setQuery}
                className="max-sm:w-full"
              />
            </div>
            {!found.length && (
              <Empty icon={SearchX} title="Nothing matches">
                Try fewer words.
              </Empty>
            )}
            {[...Map.groupBy(found, headingOf)].map(([heading, group]) => (
              <Section key={heading} title={heading}>
                <ul className="card divide-y">
                  {group.map((setting) => (
                    <Row key={setting.key} setting={setting} configuration={configuration} />
                  ))}
                </ul>
              </Section>
            ))}
          </>
        );
      }}
    </Loaded>
  );
}

function Row({ setting, configuration }: { setting: Setting; configuration: Shown }) {
  const saved = asSaved(setting);
  const { key, source, description, restart_required } = saved;
  const { version } = configuration;
  const [editingTls, setEditingTls] = useState(false);
  const write = useAction("config.set", { onSuccess: announce });
  const set = (value: unknown, also = {}) => write.mutate({ key, value, also, expected_version: version });
  const entrySchema = entrySchemaOf(saved);
  const isTls = TLS_KEYS.some((each) => each === key);
  return (
    <li className="flex flex-wrap items-center gap-x-6 gap-y-2 px-4 py-3">
      <div className="min-w-0 flex-1 basis-64">
        <p className="flex flex-wrap items-center gap-x-2 font-medium wrap-anywhere">
          {key}
          {source !== "default" && (
            <Badge tone={source === "config.toml" ? "accent" : "neutral"}>Set by {source}</Badge>
          )}
          {restart_required && <Badge tone="warning">Needs a restart</Badge>}
        </p>
        <p className="text-muted">
          <WithInlineCode text={description} />
        </p>
        {saved.secret && source === "default" && (
          <p className="wrap-anywhere text-muted">
            <WithInlineCode text={`It is a secret, so set \`${variableOf(key)}\` in the home’s .env file.`} />
          </p>
        )}
        {restart_required && (
          <p className="wrap-anywhere text-warning">Until then it is {textOf(setting.value) || "not set"}.</p>
        )}
      </div>
      {entrySchema ? (
        <EntryTable setting={saved} schema={entrySchema} version={version} />
      ) : (
        <div className="flex w-full items-center gap-1.5 sm:w-64 sm:justify-end">
          {source === "config.toml" && (
            <IconButton
              icon={RotateCcw}
              label={`Reset ${key}`}
              onClick={() => set(null, isTls ? Object.fromEntries(TLS_KEYS.map((each) => [each, null])) : {})}
            />
          )}
          {isTls ? (
            <Button
              aria-label={`${key}: ${textOf(saved.value) || "Not set"}`}
              className="min-w-0 flex-1 shrink! font-normal!"
              disabled={isFixed(saved)}
              onClick={() => setEditingTls(true)}
            >
              <span className="flex-1 truncate text-left">{textOf(saved.value) || "Not set"}</span>
              <Pencil className="size-3.5 text-muted" />
            </Button>
          ) : isListOfText(saved) ? (
            <Lines key={JSON.stringify(saved.value)} setting={saved} onChange={set} />
          ) : (
            <Control key={JSON.stringify(saved.value)} setting={saved} onChange={set} />
          )}
        </div>
      )}
      {editingTls && (
        <TlsDialog
          settings={configuration.settings.map(asSaved)}
          version={version}
          onClose={() => setEditingTls(false)}
        />
      )}
    </li>
  );
}

function isListOfText({ json_schema, secret }: Setting): boolean {
  const { type, items } = json_schema as Schema & { items?: Schema };
  return type === "array" && items?.type === "string" && !secret;
}

/** An emptied box saves an empty list, since the default may have entries. */
function Lines({ setting, onChange }: { setting: Setting; onChange(value: string[]): void }) {
  const initial = (setting.value as string[]).join("\n");
  const [text, setText] = useState(initial);
  const entries = text.split("\n").map((line) => line.trim());
  return (
    <div className="flex min-w-0 flex-1 flex-col items-end gap-1.5">
      <TextArea
        aria-label={setting.key}
        className="min-h-8! py-1.25!"
        placeholder="One on each line"
        spellCheck={false}
        disabled={isFixed(setting)}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      {text !== initial && (
        <Button variant="primary" onClick={() => onChange(entries.filter(Boolean))}>
          Save
        </Button>
      )}
    </div>
  );
}

function Control({ setting, onChange }: { setting: Setting; onChange(value: unknown): void }) {
  const { key, value } = setting;
  const schema = setting.json_schema as Schema;
  const initial = textOf(value);
  const [text, setText] = useState(initial);
  const disabled = isFixed(setting);
  const options = (schema.anyOf ?? [schema]).flatMap((each) => each.enum ?? []);

  if (typeOf(schema) === "boolean")
    return <Switch label={key} checked={value === true} disabled={disabled} onChange={onChange} />;
  if (options.length) {
    const choices = options.map((option) => ({ value: option, label: String(option) }));
    return (
      <Picker
        label={key}
        className="flex-1 font-normal!"
        value={value ?? "Not set"}
        choices={choices}
        disabled={disabled}
        onChange={onChange}
      />
    );
  }
  return (
    <form
      className="flex flex-1 gap-1.5"
      onSubmit={(event) => {
        event.preventDefault();
        try {
          onChange(text === "" ? null : typeOf(schema) === "string" ? text : readJson(key, text));
        } catch (error) {
          notifyFailure(error as Error);
        }
      }}
    >
      <Input
        aria-label={key}
        placeholder="Not set"
        disabled={disabled}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      {text !== initial && (
        <Button type="submit" variant="primary">
          Save
        </Button>
      )}
    </form>
  );
}
