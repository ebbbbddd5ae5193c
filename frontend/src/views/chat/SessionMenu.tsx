import { Download, GitFork, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { useAction } from "@/gateway/queries";
import { exportSession, save } from "@/gateway/transfer";
import type { SessionInfo } from "@/protocol/generated";
import { chatAt } from "@/shell/addresses";
import { nameOf } from "@/shell/SessionList";
import { draftOf } from "@/state/outbox";
import { Dialog } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import { Menu, MenuItem, MenuRule } from "@/ui/Menu";
import { notifyFailure } from "@/ui/Toasts";

export function useFork() {
  return useAction("session.fork", { onSuccess: (fork) => navigate(chatAt(fork.session_id)) });
}

export function SessionMenu({ session }: { session: SessionInfo }) {
  const { session_id } = session;
  const [dialog, setDialog] = useState<"rename" | "delete" | null>(null);
  const close = () => setDialog(null);
  const fork = useFork();
  const rename = useAction("session.rename", { inline: true, onSuccess: close });
  const remove = useAction("session.delete", {
    inline: true,
    onSuccess() {
      draftOf(session_id).set("");
      navigate("/");
    },
  });
  const download = () =>
    exportSession(session_id).then((lines) => save(`${session_id}.jsonl`, lines), notifyFailure);

  return (
    <>
      <Menu>
        <MenuItem icon={Pencil} onClick={() => setDialog("rename")}>
          Rename…
        </MenuItem>
        <MenuItem icon={GitFork} onClick={() => fork.mutate({ session_id })}>
          Fork
        </MenuItem>
        <MenuItem icon={Download} onClick={download}>
          Export as JSON Lines
        </MenuItem>
        <MenuRule />
        <MenuItem icon={Trash2} danger onClick={() => setDialog("delete")}>
          Delete…
        </MenuItem>
      </Menu>
      {dialog === "rename" && (
        <Dialog
          title="Rename this session"
          confirm="Rename"
          action={rename}
          onClose={close}
          onConfirm={(fields) => rename.mutate({ session_id, name: String(fields.get("name")) })}
        >
          <Field label="Name" name="name" required maxLength={200} defaultValue={session.name} />
        </Dialog>
      )}
      {dialog === "delete" && (
        <Dialog
          danger
          title={`Delete “${nameOf(session)}”?`}
          description={`Its tasks are stopped and its history is erased for good. ${session.owns_workspace ? "Its files go with it." : "Its folder is left as it is."}`}
          confirm="Delete"
          action={remove}
          onClose={close}
          onConfirm={() => remove.mutate({ session_id })}
        />
      )}
    </>
  );
}
