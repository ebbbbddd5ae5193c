import { Lock, LockOpen, TimerReset, Undo2 } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/gateway/queries";
import { Button } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import { Menu, MenuItem } from "@/ui/Menu";
import { notify } from "@/ui/Toasts";
import { Dependents } from "./Neighbours";
import type { ComponentProps } from "./props";
import { TuneSkill } from "./TuneSkill";

export function Controls({ id, component }: ComponentProps) {
  const [rollingBack, setRollingBack] = useState(false);
  const lock = useAction("extension.lock");
  const reset = useAction("extension.tries.reset", {
    onSuccess: () => notify({ title: "Authors have their tries again" }),
  });
  return (
    <>
      {component.live && id.kind === "skill" && <TuneSkill key={id.name} name={id.name} />}
      {component.live && (
        <Button icon={Undo2} onClick={() => setRollingBack(true)}>
          Roll back
        </Button>
      )}
      <Menu>
        <MenuItem
          icon={component.locked ? LockOpen : Lock}
          onClick={() => lock.mutate({ ...id, locked: !component.locked })}
        >
          {component.locked ? "Unlock" : "Lock: no drafts, no automatic promotion"}
        </MenuItem>
        <MenuItem icon={TimerReset} onClick={() => reset.mutate(id)}>
          Reset today’s tries ({component.total_tries_left} left in all)
        </MenuItem>
      </Menu>
      {rollingBack && <RollbackDialog id={id} component={component} onClose={() => setRollingBack(false)} />}
    </>
  );
}

interface RollbackProps extends ComponentProps {
  /** By default, the version below the live one. */
  to?: number;
  onClose(): void;
}

export function RollbackDialog({ id, to, onClose, ...props }: RollbackProps) {
  // What is confirmed must be what was read, so the dialog keeps to the state in which it opened.
  const [{ live, live_version, stack, versions, used_by }] = useState(props.component);
  const target = to ?? stack.at(-2);
  const rollBack = useAction("extension.rollback", {
    inline: true,
    onSuccess(now) {
      notify({
        title: now.live ? `${id.name} v${now.live_version} is live again` : `${id.name} is withdrawn`,
      });
      onClose();
    },
  });
  const digest = versions.find((each) => each.version === target)?.digest;
  return (
    <Dialog
      danger
      title={`Roll back ${id.name} v${live_version}?`}
      description={`${target ? `v${target} will be live` : `No version will be live: the ${id.kind} is withdrawn`}, from the next call in every session. Nothing is deleted.`}
      confirm={target ? `Roll back to v${target}` : "Withdraw it"}
      action={rollBack}
      onClose={onClose}
      onConfirm={(fields) =>
        rollBack.mutate({ ...id, to: digest, expected_live: live, reason: String(fields.get("reason")) })
      }
    >
      {used_by.length > 0 && (
        <div className="max-h-48 overflow-y-auto">
          <p className="mb-1 font-medium">This affects</p>
          <Dependents dependents={used_by} />
        </div>
      )}
      <Field label="Reason (optional)" name="reason" maxLength={2000} />
    </Dialog>
  );
}
