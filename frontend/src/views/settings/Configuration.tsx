import { RotateCcw, SearchX } from "lucide-react";
import { useState } from "react";
import { useAction, useRead } from "@/gateway/queries";
import type { ConfigChange, Setting } from "@/protocol/generated";
import { words } from "@/text/format";
import { Badge } from "@/ui/Badge";
import { Button, IconButton } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Input, SearchBox } from "@/ui/Field";
import { Picker } from "@/ui/Menu";
import { Section } from "@/ui/Section";
import { Empty, Loaded } from "@/ui/States";
import { Switch } from "@/ui/Switch";
import { notify, notifyFailure } from "@/ui/Toasts";
import { readJson, type Schema, typeOf } from "../review/arguments";

export function announce({ restart_required }: ConfigChange): void {
  const detail = restart_required.length
    ? `Restart the server to apply ${restart_required.join(", ")}.`
    : undefined;
  notify({ title: "Saved", detail });
}

const tableOf = ({ key }: Setting) => (key.includes(".") ? key.slice(0, key.indexOf(".")) : "general");

export function Configuration() {
  const [query, setQuery] = useState("");
  return (
    <Loaded query={useRead("config.show", {}, { poll: true })}>
      {({ settings, problem }) => {
        const found = settings.filter((each) =>
          `${each.key} ${each.description}`.toLowerCase().includes(query.trim().toLowerCase()),
        );
        return (
          <>
            {problem && (
              <Callout tone="danger" title="config.toml is broken, so the last good settings are in force">
                {problem}
              </Callout>
            )}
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
            {[...Map.groupBy(found, tableOf)].map(([table, group]) => (
              <Section key={table} title={words(table)}>
                <ul className="card divide-y">
                  {group.map((setting) => (
                    <Row key={setting.key} setting={setting} />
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

function Row({ setting }: { setting: Setting }) {
  const { key, source, description, restart_required } = setting;
  const write = useAction("config.set", { onSuccess: announce });
  const set = (value: unknown) => write.mutate({ key, value });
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
        <p className="text-muted">{description}</p>
      </div>
      <div className="flex w-full items-center gap-1.5 sm:w-64 sm:justify-end">
        {source === "config.toml" && (
          <IconButton icon={RotateCcw} label={`Reset ${key}`} onClick={() => set(null)} />
        )}
        <Control key={JSON.stringify(setting.value)} setting={setting} onChange={set} />
      </div>
    </li>
  );
}

function Control({ setting, onChange }: { setting: Setting; onChange(value: unknown): void }) {
  const { key, value, source } = setting;
  const schema = setting.json_schema as Schema;
  const initial = value === null ? "" : typeof value === "string" ? value : JSON.stringify(value);
  const [text, setText] = useState(initial);
  // A secret is never written to the file, and a flag or a variable would hide whatever was.
  const disabled = setting.secret || (source !== "default" && source !== "config.toml");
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
