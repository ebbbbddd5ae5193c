import { Rocket, Undo2 } from "lucide-react";
import { useState } from "react";
import { gateway } from "@/gateway/connection";
import { refresh, useAction, useOnce } from "@/gateway/queries";
import { GatewayError, type Params } from "@/protocol/client";
import { componentAt } from "@/shell/addresses";
import { Button, ButtonLink } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import { notify, notifyFailure } from "@/ui/Toasts";
import type { ReviewProps } from "./props";

export function Decision({ id, review: { summary, obstacle } }: ReviewProps) {
  const label = `${id.name} v${summary.version}`;
  const [rejecting, setRejecting] = useState(false);
  const [question, setQuestion] = useState<{ message: string; params: Params<"extension.promote"> } | null>(
    null,
  );
  const promote = useOnce({
    mutationFn: (params: Params<"extension.promote">) => gateway.call("extension.promote", params),
    onMutate: () => setQuestion(null),
    onSuccess: () => notify({ title: `${label} is live` }),
    onError(error, params) {
      const flag = error instanceof GatewayError && error.details.confirm;
      if (flag) setQuestion({ message: error.message, params: { ...params, [String(flag)]: true } });
      else notifyFailure(error);
    },
    onSettled: () => refresh(),
  });
  const reject = useAction("extension.reject", { inline: true, onSuccess: () => setRejecting(false) });

  if (summary.state === "live" || summary.state === "superseded") {
    return (
      <ButtonLink href={componentAt(id)} icon={Undo2}>
        Versions and rollback
      </ButtonLink>
    );
  }
  return (
    <>
      {summary.state !== "rejected" && <Button onClick={() => setRejecting(true)}>Reject</Button>}
      <Button
        variant="success"
        icon={Rocket}
        disabled={obstacle !== null}
        busy={promote.isPending}
        onClick={() => promote.mutate({ ...id, bring_back: false })}
      >
        Promote
      </Button>
      {question && (
        <Dialog
          danger
          title={question.params.accept_changes ? "Newer calls show a difference" : `Bring back ${label}?`}
          description={question.message}
          confirm="Promote anyway"
          onClose={() => setQuestion(null)}
          onConfirm={() => promote.mutate(question.params)}
        />
      )}
      {rejecting && (
        <Dialog
          danger
          title={`Reject ${label}?`}
          description="Its drafts stop answering. Nothing is deleted, and you can reopen it later."
          confirm="Reject"
          action={reject}
          onClose={() => setRejecting(false)}
          onConfirm={(fields) => reject.mutate({ ...id, reason: String(fields.get("reason")) })}
        >
          <Field
            multiline
            required
            label="Reason"
            name="reason"
            maxLength={2000}
            hint="Its author is told, so say what would make it acceptable."
          />
        </Dialog>
      )}
    </>
  );
}
