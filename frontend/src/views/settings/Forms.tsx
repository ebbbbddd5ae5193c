/** The settings that one box cannot hold: tables of named entries, and a certificate with its key. */
import { Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/gateway/queries";
import type { Setting } from "@/protocol/generated";
import { words } from "@/text/format";
import { Button, IconButton } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Dialog } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import { Table } from "@/ui/Table";
import { type Schema, typeOf } from "../review/arguments";
import { announce, isFixed, textOf } from "./changes";

type Entries = Record<string, Record<string, unknown>>;

/** What the entries of a table are named after, with an example. */
const NAMES: Record<string, [string, string]> = {
  "models.prices": ["Model", "provider:model"],
  "limits.users": ["User", "analyst"],
};

const labelOf = (field: string) => words(field).replace(/ usd$/, " (USD)");

/** The schema of each entry, if a setting is a table whose entries hold only numbers. */
export function entrySchemaOf({ json_schema }: Setting): Schema | undefined {
  const { additionalProperties, $defs } = json_schema as {
    additionalProperties?: { $ref?: string };
    $defs?: Record<string, Schema>;
  };
  const entry = $defs?.[additionalProperties?.$ref?.split("/").at(-1) ?? ""];
  const types = Object.values(entry?.properties ?? {}).map(typeOf);
  return types.every((type) => type === "number" || type === "integer") ? entry : undefined;
}

interface TableProps {
  setting: Setting;
  schema: Schema;
  version: number;
}

export function EntryTable({ setting, schema, version }: TableProps) {
  const [editing, setEditing] = useState<{ name?: string } | null>(null);
  const remove = useAction("config.set", { onSuccess: announce });
  const entries = Object.entries(setting.value as Entries);
  const fields = Object.keys(schema.properties ?? {});
  const disabled = isFixed(setting);
  return (
    <div className="w-full space-y-2">
      {entries.length > 0 && (
        <Table>
          <thead>
            <tr>
              <th>{NAMES[setting.key]?.[0] ?? "Name"}</th>
              {fields.map((field) => (
                <th key={field}>{labelOf(field)}</th>
              ))}
              <th className="relative">
                <span className="sr-only">Actions</span>
              </th>
            </tr>
          </thead>
          <tbody>
            {entries.map(([name, entry]) => (
              <tr key={name} className="*:align-middle!">
                <td className="font-medium whitespace-nowrap">{name}</td>
                {fields.map((field) => (
                  <td key={field} className="text-soft tabular-nums">
                    {textOf(entry[field]) || "–"}
                  </td>
                ))}
                <td className="sticky right-0 bg-surface py-1! text-right whitespace-nowrap">
                  <IconButton
                    small
                    icon={Pencil}
                    label={`Edit ${name}`}
                    disabled={disabled}
                    onClick={() => setEditing({ name })}
                  />
                  <IconButton
                    small
                    icon={Trash2}
                    label={`Remove ${name}`}
                    disabled={disabled}
                    onClick={() =>
                      remove.mutate({
                        key: `${setting.key}."${name}"`,
                        value: null,
                        expected_version: version,
                      })
                    }
                  />
                </td>
              </tr>
            ))}
          </tbody>
        </Table>
      )}
      <Button
        small
        icon={Plus}
        aria-label={`Add to ${setting.key}`}
        disabled={disabled}
        onClick={() => setEditing({})}
      >
        Add
      </Button>
      {editing && (
        <EntryDialog
          setting={setting}
          schema={schema}
          version={version}
          name={editing.name}
          onClose={() => setEditing(null)}
        />
      )}
    </div>
  );
}

export function EntryDialog({ name, onClose, ...props }: TableProps & { name?: string; onClose(): void }) {
  const [{ setting, schema, version }] = useState(props);
  const [typed, setTyped] = useState(name ?? "");
  const save = useSave(onClose);
  const entries = setting.value as Entries;
  const fields = Object.entries(schema.properties ?? {});
  const [label, example] = NAMES[setting.key] ?? ["Name"];
  const replaces = name === undefined && Object.hasOwn(entries, typed.trim());
  function submit(form: FormData) {
    const given = fields.filter(([field]) => form.get(field) !== "");
    const value = Object.fromEntries(given.map(([field]) => [field, Number(form.get(field))]));
    save.mutate({ key: `${setting.key}."${typed.trim()}"`, value, expected_version: version });
  }
  return (
    <Dialog
      title={name === undefined ? `Add to ${setting.key}` : `Edit ${name}`}
      description={schema.description}
      confirm={replaces ? "Replace" : "Save"}
      action={save}
      onClose={onClose}
      onConfirm={submit}
    >
      {name === undefined && (
        <Field
          label={label}
          required
          pattern={'[^"]*[^"\\s][^"]*'}
          placeholder={example}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
      )}
      {replaces && <Callout tone="warning" title={`${typed} already has an entry`} />}
      <div className="grid gap-4 sm:grid-cols-2">
        {fields.map(([field, property]) => (
          <Field
            key={field}
            label={labelOf(field)}
            name={field}
            type="number"
            min={0}
            step={typeOf(property) === "integer" ? 1 : "any"}
            required={schema.required?.includes(field)}
            placeholder={schema.required?.includes(field) ? undefined : "Not set"}
            defaultValue={textOf(entries[name ?? ""]?.[field])}
          />
        ))}
      </div>
    </Dialog>
  );
}

export const TLS_KEYS = ["gateway.tls_cert", "gateway.tls_key"] as const;

/** Neither file can be checked without the other, so they are saved together. */
export function TlsDialog({ onClose, ...props }: { settings: Setting[]; version: number; onClose(): void }) {
  const [{ settings, version }] = useState(props);
  const save = useSave(onClose);
  const [certificate, key] = TLS_KEYS;
  const saved = (name: string) => textOf(settings.find((each) => each.key === name)?.value);
  function submit(form: FormData) {
    const path = (name: string) => String(form.get(name)).trim() || null;
    save.mutate({
      key: certificate,
      value: path(certificate),
      also: { [key]: path(key) },
      expected_version: version,
    });
  }
  return (
    <Dialog
      title="Serve over TLS"
      description="Give the paths of PEM files on the server. They are tried now, and used from the next start."
      confirm="Save"
      action={save}
      onClose={onClose}
      onConfirm={submit}
    >
      <Field label="Certificate chain" name={certificate} defaultValue={saved(certificate)} />
      <Field
        label="Private key"
        name={key}
        defaultValue={saved(key)}
        hint="Leave it empty if the first file holds the key."
      />
    </Dialog>
  );
}

function useSave(onSaved: () => void) {
  return useAction("config.set", {
    inline: true,
    onSuccess(change) {
      announce(change);
      onSaved();
    },
  });
}
