import { useState } from "react";
import { gateway } from "@/gateway/connection";
import { useAction, useRead } from "@/gateway/queries";
import type { ApprovalRequested } from "@/protocol/generated";
import { reviewAt, type VersionKey } from "@/shell/addresses";
import { Button, ButtonLink } from "@/ui/Button";
import { Input } from "@/ui/Field";
import { Loaded } from "@/ui/States";
import { GrantForm } from "../review/Grant";
import { focusComposer } from "./focus";

const NOTE = "A note for the agent (optional)";

/** An operator's answers to a request for a grant. */
export default function GrantAnswers({ ask: { approval_id, arguments: asked } }: { ask: ApprovalRequested }) {
  const id = { kind: asked.kind, name: asked.name, digest: asked.digest } as VersionKey;
  const [comment, setComment] = useState("");
  const respond = useAction("approval.respond", { onSuccess: focusComposer });
  return (
    <div className="px-3 pb-3">
      <Loaded query={useRead("extension.review", id)}>
        {(review) => (
          <GrantForm
            id={id}
            review={review}
            label="Grant"
            grant={() =>
              gateway
                .call("approval.respond", { approval_id, decision: "allow_once", comment })
                .then(focusComposer)
            }
          >
            <Input
              aria-label={NOTE}
              placeholder={NOTE}
              value={comment}
              onChange={(event) => setComment(event.target.value)}
              className="basis-full"
            />
            <ButtonLink href={reviewAt(id)} className="mr-auto">
              Read the code and its checks
            </ButtonLink>
            <Button
              busy={respond.isPending}
              onClick={() => respond.mutate({ approval_id, decision: "reject", comment })}
            >
              Reject
            </Button>
          </GrantForm>
        )}
      </Loaded>
    </div>
  );
}
