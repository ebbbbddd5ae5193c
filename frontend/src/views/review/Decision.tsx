import { MessageSquareText, Rocket, Undo2 } from "lucide-react";
import { useState } from "react";
import { gateway } from "@/gateway/connection";
import { refresh, useAction, useOnce } from "@/gateway/queries";
import { GatewayError, type Params } from "@/protocol/client";
import { componentAt } from "@/shell/addresses";
import { Button, ButtonLink, IconButton } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import { notify, notifyFailure } from "@/ui/Toasts";
import type { ReviewProps } from "./props";
import { RequestChanges, useChangeRequests } from "./Revisions";

export function Decision({ id, review: { summary, obstacle } }: ReviewProps) {
  const label = `${id.name} v${summary.version}`;
  const [rejecting, setRejecting] = useState(false);
  const [noting, setNoting] = useState(false);
  // While a revision is awaited, it may take this version's place on the page at any moment.
  const barred = Boolean(useChangeRequests(id).awaited) || obstacle !== null;
  const [question, setQuestion] = useState<{ message: string; params: Params<"extension.promote"> } | null>(
    null,
  );
  const promote = useOnce({
    mutationFn: (params: Params<"extension.promote">) => gateway.call("extension.promote", params),
    onMutate: () => setQuestion(null),
    onSuccess() {
      setNoting(false);
      notify({ title: `${label} is live` });
    },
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
      <div className="flex flex-wrap gap-2">
        <RequestChanges id={id} />{" "}
        <ButtonLink href={componentAt(id)} icon={Undo2}>
          Versions and rollback
        </ButtonLink>
      </div>
    );
  }
  return (
    <div className="flex flex-wrap gap-2">
      {summary.state !== "rejected" && <Button onClick={() => setRejecting(true)}>Reject</Button>}
      <RequestChanges id={id} />
      <div className="flex gap-px">
        <Button
          variant="success"
          className="rounded-r-none"
          icon={Rocket}
          disabled={barred}
          busy={promote.isPending}
          onClick={() => promote.mutate({ ...id, bring_back: false })}
        >
          Promote
        </Button>
        <IconButton
          variant="success"
          className="rounded-l-none"
          icon={MessageSquareText}
          label="Promote with a note"
          disabled={barred}
          onClick={() => setNoting(true)}
        />
      </div>
      {noting && (
        <Dialog
          title={`Promote ${label}?`}
          confirm="Promote"
          action={{ isPending: promote.isPending, error: null }}
          onClose={() => setNoting(false)}
          onConfirm={(fields) =>
            promote.mutate({ ...id, bring_back: false, note: String(fields.get("note")) })
          }
        >
          <Field multiline label="Note" name="note" maxLength={2000} hint="It is kept in the history." />
        </Dialog>
      )}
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
    </div>
  );
}
