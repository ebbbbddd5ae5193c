import { createPatch } from "diff";
import { Undo2 } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/gateway/queries";
import type { ConfigSnapshot, Configuration } from "@/protocol/generated";
import { Diff } from "@/text/Diff";
import { Button } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Dialog } from "@/ui/Dialog";
import { announce } from "./changes";

export const diffOf = (before: string, after: string) => createPatch("config.toml", before, after);

interface Props {
  target: ConfigSnapshot;
  latest: ConfigSnapshot;
  /** The plugin whose settings alone are rolled back. */
  plugin?: string;
  onClose(): void;
}

export function RollbackDialog({ target, latest, plugin, onClose }: Props) {
  const [latestAtFirst] = useState(latest);
  const restore = useAction(plugin ? "plugin.rollback" : "config.rollback", {
    inline: true,
    onSuccess(change) {
      announce(change);
      onClose();
    },
  });
  // What is confirmed must be what was read, so the diff moves on only together with a refusal that says so.
  const seen = restore.error?.code === "conflict" ? latest : latestAtFirst;
  return (
    <Dialog
      wide
      title={`Roll the settings ${plugin ? `of ${plugin} ` : ""}back to #${target.version}?`}
      description="Secrets stay as they are now."
      confirm="Roll back"
      action={restore}
      onClose={onClose}
      onConfirm={() =>
        restore.mutate({
          ...(plugin && { name: plugin }),
          version: target.version,
          expected_version: seen.version,
        })
      }
    >
      <Diff diff={diffOf(seen.content, target.content)} />
    </Dialog>
  );
}

/** What is wrong with the file on disk, and the way back. */
export function FileProblems({ configuration }: { configuration: Configuration }) {
  const { problem, unknown_tables, version } = configuration;
  const [asking, setAsking] = useState(false);
  const restore = useAction("config.rollback", { inline: true, onSuccess: () => setAsking(false) });
  return (
    <>
      {problem && (
        <Callout
          tone="danger"
          title="config.toml is broken, so the last good settings are in force"
          action={
            <Button small icon={Undo2} onClick={() => setAsking(true)}>
              Restore the last good version
            </Button>
          }
        >
          {problem}
        </Callout>
      )}
      {unknown_tables.map((table) => (
        <Callout key={table} tone="warning" title={`Nothing reads the table [${table}] in config.toml`}>
          It is misspelt, or belongs to a plugin that is not on. Its settings have no effect.
        </Callout>
      ))}
      {asking && (
        <Dialog
          danger
          title={`Restore #${version}?`}
          description="It replaces the broken file, whose edits are not in the history."
          confirm="Restore"
          action={restore}
          onClose={() => setAsking(false)}
          onConfirm={() => restore.mutate({ version, expected_version: version })}
        />
      )}
    </>
  );
}
