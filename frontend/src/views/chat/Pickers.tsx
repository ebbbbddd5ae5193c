import { Bot, Cpu, Pencil, ShieldCheck } from "lucide-react";
import { useState } from "react";
import { useAllPages, useIsOperator, useRead } from "@/gateway/queries";
import type { SessionInfo } from "@/protocol/generated";
import { Dialog } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import { type Choice, MenuItem, MenuRule, Picker } from "@/ui/Menu";

const DEFAULT_AGENT = "default";
const COMPACT = "max-sm:[&>svg:first-child]:hidden";

interface Props<T> {
  /** Undefined leaves it to the server. */
  value: T | undefined;
  onChange(value: T): void;
}

export function AgentPicker({
  sessionId,
  value = DEFAULT_AGENT,
  onChange,
}: Props<string> & { sessionId?: string }) {
  const agents = useAllPages("capability.list", { kind: "agent", session_id: sessionId });
  const choices = (agents.data ?? [])
    .flatMap((page) => page.capabilities)
    .map(({ name, description }) => ({ value: name, label: name, hint: description }));
  return (
    <Picker
      quiet
      label="Agent"
      icon={Bot}
      className={`${COMPACT} min-w-20!`}
      value={value}
      choices={choices}
      onChange={onChange}
    />
  );
}

export function ModelPicker({ value, onChange }: Props<string>) {
  const { data } = useRead("model.providers", {});
  const [typing, setTyping] = useState(false);
  if (!data) return null;
  const offered = data.providers.flatMap(({ name, configured, default_model }) =>
    configured && default_model ? `${name}:${default_model}` : [],
  );
  const current = value ?? data.model;
  const choices = [...new Set([data.model, current, ...offered])].map((model) => {
    const [provider = "", ...name] = model.split(":");
    return {
      value: model,
      label: name.join(":"),
      hint: model === data.model ? `${provider}, the default` : provider,
    };
  });
  return (
    <>
      <Picker
        quiet
        label="Model"
        icon={Cpu}
        className={COMPACT}
        value={current}
        choices={choices}
        onChange={onChange}
      >
        <MenuRule />
        <MenuItem icon={Pencil} onClick={() => setTyping(true)}>
          Another model…
        </MenuItem>
      </Picker>
      {typing && (
        <Dialog
          title="Use another model"
          confirm="Use it"
          onClose={() => setTyping(false)}
          onConfirm={(fields) => {
            onChange(String(fields.get("model")).trim());
            setTyping(false);
          }}
        >
          <Field
            label="Model"
            name="model"
            required
            pattern="[^:]+:.+"
            defaultValue={current}
            hint="As provider:model. It applies to this session."
          />
        </Dialog>
      )}
    </>
  );
}

type Mode = SessionInfo["mode"];

const MODES: Choice<Mode>[] = [
  {
    value: "auto",
    label: "Auto",
    hint: "Works by itself inside the sandbox, and asks only to go beyond it.",
  },
  { value: "ask", label: "Ask", hint: "Asks before every call that changes something." },
  { value: "plan", label: "Plan", hint: "Only reads, until you accept its plan." },
];

export function ModePicker({ value, onChange }: Props<Mode>) {
  // For a session that has yet to begin, a setting decides, and only an operator may read it.
  const setting = useRead("config.get", { key: "approval.mode" }, { enabled: useIsOperator() && !value });
  return (
    <Picker
      quiet
      label="Mode"
      icon={ShieldCheck}
      className={`${COMPACT} min-w-fit!`}
      value={value ?? (setting.data?.value as Mode | undefined)}
      choices={MODES}
      onChange={onChange}
    />
  );
}
