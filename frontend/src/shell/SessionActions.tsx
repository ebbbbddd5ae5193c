import { Pencil, Pin, PinOff, Trash2 } from "lucide-react";
import { type ReactElement, type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { useAction } from "@/gateway/queries";
import type { SessionInfo } from "@/protocol/generated";
import { discardDraft } from "@/state/outbox";
import { Dialog } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import { Menu, MenuItem, MenuRule } from "@/ui/Menu";
import { chatAt } from "./addresses";
import { nameOf, usePinned } from "./sessions";

interface Props {
  session: SessionInfo;
  trigger?: ReactElement;
  /** More items, above Delete. */
  children?: ReactNode;
}

/** The menu of a session, in the list and above its chat. */
export function SessionActions({ session, trigger, children }: Props) {
  const [Asking, setAsking] = useState<typeof Rename | null>(null);
  return (
    <>
      <Menu trigger={trigger}>
        <PinItem session={session} />
        <MenuItem icon={Pencil} onClick={() => setAsking(() => Rename)}>
          Rename…
        </MenuItem>
        {children}
        <MenuRule />
        <MenuItem icon={Trash2} danger onClick={() => setAsking(() => Delete)}>
          Delete…
        </MenuItem>
      </Menu>
      {Asking && <Asking session={session} onClose={() => setAsking(null)} />}
    </>
  );
}

function PinItem({ session: { session_id } }: { session: SessionInfo }) {
  const pinned = usePinned().some((each) => each.session_id === session_id);
  const pin = useAction("session.pin");
  return (
    <MenuItem icon={pinned ? PinOff : Pin} onClick={() => pin.mutate({ session_id, pinned: !pinned })}>
      {pinned ? "Unpin" : "Pin"}
    </MenuItem>
  );
}

interface DialogProps {
  session: SessionInfo;
  onClose(): void;
}

function Rename({ session: { session_id, name }, onClose }: DialogProps) {
  const rename = useAction("session.rename", { inline: true, onSuccess: onClose });
  return (
    <Dialog
      title="Rename this session"
      confirm="Rename"
      action={rename}
      onClose={onClose}
      onConfirm={(fields) => rename.mutate({ session_id, name: String(fields.get("name")).trim() })}
    >
      <Field label="Name" name="name" required maxLength={200} defaultValue={name} />
    </Dialog>
  );
}

function Delete({ session, onClose }: DialogProps) {
  const { session_id } = session;
  const remove = useAction("session.delete", {
    inline: true,
    onSuccess() {
      discardDraft(session_id);
      if (location.pathname === chatAt(session_id)) navigate("/");
    },
  });
  return (
    <Dialog
      danger
      title={`Delete “${nameOf(session)}”?`}
      description={`Its tasks are stopped and its history is erased for good. ${session.owns_workspace ? "Its files go with it." : "Its folder is left as it is."}`}
      confirm="Delete"
      action={remove}
      onClose={onClose}
      onConfirm={() => remove.mutate({ session_id })}
    />
  );
}
