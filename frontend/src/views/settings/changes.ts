import type { ConfigChange, Setting } from "@/protocol/generated";
import { notify } from "@/ui/Toasts";

export function announce({ restart_required }: ConfigChange): void {
  const detail = restart_required.length
    ? `Restart the server to apply ${restart_required.join(", ")}.`
    : undefined;
  notify({ title: "Saved", detail });
}

/** A setting as it was last saved, which for one that awaits a restart is not yet what is in force. */
export function asSaved(setting: Setting): Setting {
  const { pending_source, pending_value } = setting;
  return pending_source ? { ...setting, value: pending_value, source: pending_source } : setting;
}

/** A secret is never written to the file, and a flag or a variable would hide whatever was. */
export const isFixed = ({ secret, source }: Setting): boolean =>
  secret || (source !== "default" && source !== "config.toml");

export const textOf = (value: unknown): string =>
  value === null || value === undefined ? "" : typeof value === "string" ? value : JSON.stringify(value);
