import { useQuery } from "@tanstack/react-query";
import { use } from "react";
import { navigate } from "wouter/use-browser-location";
import { useAction } from "@/gateway/queries";
import { readPayload } from "@/gateway/transfer";
import type { TaskSubmitted } from "@/protocol/generated";
import { chatAt } from "@/shell/addresses";
import { send } from "@/state/outbox";
import { Dialog } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import { Loaded } from "@/ui/States";
import { ModelContext, SessionIdContext } from "./context";
import { sends } from "./keys";

/** Send a changed request in a fork from just before it, so that the model never sees the first wording. */
export default function EditRequest({ seq, onClose }: { seq: number; onClose(): void }) {
  const [sessionId, model] = [use(SessionIdContext), use(ModelContext)];
  const request = useQuery({
    queryKey: ["payload", sessionId, seq],
    queryFn: () => readPayload<TaskSubmitted>(sessionId, seq),
    staleTime: "static",
  });
  const fork = useAction("session.fork", { inline: true });

  function resend(fields: FormData) {
    const content = String(fields.get("content")).trim();
    if (!request.data || !content) return;
    const { images, attachments, agent } = request.data;
    fork.mutate(
      { session_id: sessionId, seq_no: seq - 1 },
      {
        onSuccess({ session_id }) {
          send({ session_id, content, images, attachments, agent, model });
          navigate(chatAt(session_id));
        },
      },
    );
  }

  return (
    <Dialog
      wide
      title="Edit and resend"
      description="It is sent in a fork from just before this request. This session stays as it is."
      confirm="Resend"
      action={fork}
      onClose={onClose}
      onConfirm={resend}
    >
      <Loaded query={request}>
        {({ content }) => (
          <Field
            multiline
            required
            autoFocus
            label="Request"
            name="content"
            defaultValue={content}
            onKeyDown={(event) => {
              if (!sends(event.nativeEvent)) return;
              event.preventDefault();
              event.currentTarget.form?.requestSubmit();
            }}
          />
        )}
      </Loaded>
    </Dialog>
  );
}
