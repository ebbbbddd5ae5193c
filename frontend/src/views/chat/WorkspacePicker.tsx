import { Folder, Pencil } from "lucide-react";
import { useState } from "react";
import { useIsOperator, useRead } from "@/gateway/queries";
import type { CreateSessionParams } from "@/protocol/generated";
import { baseName } from "@/text/paths";
import { Dialog } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import { MenuItem, MenuRule, Picker } from "@/ui/Menu";

export type Place = Pick<CreateSessionParams, "workspace" | "workspace_name">;

/** Where a new session will work: a fresh folder, one on offer, or (for an operator) any. */
export function WorkspacePicker({ value, onChange }: { value: Place; onChange(place: Place): void }) {
  const isOperator = useIsOperator();
  const offered = useRead("workspace.list", {}).data?.workspaces ?? [];
  const [typing, setTyping] = useState(false);
  if (!isOperator && !offered.length) return null;
  const places = [
    { place: {}, label: "Fresh folder", hint: "Empty, and deleted with the session." },
    ...offered.map(({ name, description }) => ({
      place: { workspace_name: name },
      label: name,
      hint: description,
    })),
    ...(value.workspace
      ? [{ place: value, label: baseName(value.workspace) || value.workspace, hint: value.workspace }]
      : []),
  ];
  return (
    <>
      <Picker
        quiet
        label="Workspace"
        icon={Folder}
        value={JSON.stringify(value)}
        choices={places.map(({ place, ...words }) => ({ value: JSON.stringify(place), ...words }))}
        onChange={(chosen) => onChange(JSON.parse(chosen))}
      >
        {isOperator && (
          <>
            <MenuRule />
            <MenuItem icon={Pencil} onClick={() => setTyping(true)}>
              A folder on the server…
            </MenuItem>
          </>
        )}
      </Picker>
      {typing && (
        <Dialog
          title="Work in an existing folder"
          description="The agent can read and change everything in it."
          confirm="Use it"
          onClose={() => setTyping(false)}
          onConfirm={(fields) => {
            onChange({ workspace: String(fields.get("folder")).trim() });
            setTyping(false);
          }}
        >
          <Field
            label="Folder"
            name="folder"
            required
            defaultValue={value.workspace ?? ""}
            hint="Its whole path, on the server’s machine."
          />
        </Dialog>
      )}
    </>
  );
}
