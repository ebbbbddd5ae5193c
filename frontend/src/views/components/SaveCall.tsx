import { EyeOff } from "lucide-react";
import { useState } from "react";
import { gateway } from "@/gateway/connection";
import { useIsOperator, useOnce } from "@/gateway/queries";
import type { ComponentKey } from "@/shell/addresses";
import { Button } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import { readJson } from "../review/arguments";
import { notifyAdded } from "./cases";
import { CausingCall, useRecordedCall } from "./RollbackNotice";

/** Makes a held-out case of a call that crashed. */
export function SaveCall({ id, recordedCall }: { id: ComponentKey; recordedCall: string | null }) {
  const [open, setOpen] = useState(false);
  const call = useRecordedCall(id, recordedCall);
  const save = useOnce({
    mutationFn: async (answer: string) =>
      gateway.call("extension.cases.save", {
        ...id,
        recorded_call: recordedCall ?? "",
        expectation: answer ? { expect: readJson("The right answer", answer) } : { expect_failure: true },
      }),
    onSuccess(result) {
      notifyAdded(result);
      setOpen(false);
    },
  });
  if (!useIsOperator() || !call) return null;
  return (
    <>
      <Button small icon={EyeOff} onClick={() => setOpen(true)}>
        Save as a case
      </Button>
      {open && (
        <Dialog
          title="Save this call as a held-out case"
          description="Every later version must pass it. Its files are saved with it."
          confirm="Save"
          action={save}
          onClose={() => setOpen(false)}
          onConfirm={(fields) => save.mutate(String(fields.get("answer")).trim())}
        >
          <CausingCall id={id} recordedCall={call.recorded_call} />
          <Field
            multiline
            label="The right answer"
            name="answer"
            className="font-mono text-xs"
            hint="In JSON. Leave it empty if the call must be refused."
          />
        </Dialog>
      )}
    </>
  );
}
