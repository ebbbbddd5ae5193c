/** The Request changes button, and the revisions that agents made in answer. */
import { MessageSquare, MessageSquareDiff } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Link, useLocation } from "wouter";
import { useAction, useIsOperator, useRead } from "@/gateway/queries";
import type { ChangeRequest } from "@/protocol/generated";
import { chatAt, reviewAt, type VersionKey } from "@/shell/addresses";
import { Badge } from "@/ui/Badge";
import { Button, ButtonLink } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import { Fold } from "@/ui/Fold";
import { Time } from "@/ui/Time";
import { VersionDiff } from "../components/VersionDiff";
import { CommentList, MAX_COMMENT_CHARS, useComments } from "./comments";
import { Standing } from "./verdicts";

export function useChangeRequests(id: VersionKey) {
  // No event here says that an agent has stopped without proposing anything.
  const requests =
    useRead("extension.revisions", id, { enabled: useIsOperator(), poll: true }).data?.requests ?? [];
  return { requests, awaited: requests.findLast((each) => each.digest === id.digest && each.working) };
}

/** When the revision that this page is waiting for arrives, show it in this version's place. */
export function useFollowRevision(id: VersionKey): void {
  const { requests, awaited } = useChangeRequests(id);
  const [, navigate] = useLocation();
  const watched = useRef<string>(undefined);
  const arrived = requests.find((each) => each.task_id === watched.current && !each.working)?.revision;
  useEffect(() => {
    if (arrived) navigate(reviewAt({ ...id, digest: arrived.digest }));
    else if (awaited) watched.current = awaited.task_id;
  });
}

export function RequestChanges({ id }: { id: VersionKey }) {
  const [asking, setAsking] = useState(false);
  const [comments, setComments] = useComments(id.digest);
  const { awaited } = useChangeRequests(id);
  const revise = useAction("extension.revise", {
    inline: true,
    onSuccess() {
      setComments([]);
      setAsking(false);
    },
  });
  return (
    <>
      <Button
        className="max-sm:[&>svg]:hidden"
        icon={MessageSquareDiff}
        disabled={Boolean(awaited)}
        onClick={() => setAsking(true)}
      >
        Request changes
        {comments.length > 0 && <Badge tone="accent">{comments.length}</Badge>}
      </Button>
      {asking && (
        <Dialog
          title="Request changes"
          description="An agent is given this version and your comments. Its revision goes through the gate, and comes back to this page."
          confirm="Send to an agent"
          action={revise}
          onClose={() => setAsking(false)}
          onConfirm={(fields) => revise.mutate({ ...id, comments, note: String(fields.get("note")) })}
        >
          <Field
            multiline
            name="note"
            label={comments.length ? "Anything else (optional)" : "What should change"}
            required={!comments.length}
            maxLength={MAX_COMMENT_CHARS}
            hint={!comments.length && "To comment on a line, press its number in the diff."}
          />
          <CommentList
            comments={comments}
            onRemove={(gone) => setComments(comments.filter((each) => each !== gone))}
          />
        </Dialog>
      )}
    </>
  );
}

export function ChangeRequests({ id }: { id: VersionKey }) {
  return useChangeRequests(id).requests.map((request) => (
    <Request key={request.task_id} id={id} request={request} />
  ));
}

function Request({ id, request }: { id: VersionKey; request: ChangeRequest }) {
  const { by, version, digest, at, note, comments, session_id, revision, working } = request;
  const isHere = revision?.digest === id.digest;
  return (
    <section aria-label={`Changes requested to v${version}`} className="card">
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-1 border-b bg-sunken px-3 py-2 text-muted">
        <p>
          <span className="font-medium text-ink">{by}</span> requested changes to{" "}
          <Link href={reviewAt({ ...id, digest })} className="link">
            v{version}
          </Link>{" "}
          <Time at={at} />
        </p>
        <Link href={chatAt(session_id)} className="link flex items-center gap-1.5 no-underline">
          <MessageSquare className="size-3.5" />
          Follow the agent
        </Link>
      </div>
      <div className="space-y-2 px-3 py-2.5">
        {note && <p className="text-base wrap-anywhere whitespace-pre-wrap">{note}</p>}
        <CommentList comments={comments} />
      </div>
      {working || !revision ? (
        <p role="status" className="border-t px-3 py-2.5 text-muted">
          {working
            ? "An agent is working on it. Its revision will open here."
            : "The agent stopped without a revision. Its conversation says why."}
        </p>
      ) : (
        <Fold
          defaultOpen={isHere}
          className="border-t"
          summaryClassName="w-full px-3 py-2.5"
          summary={
            <>
              <span className="font-medium">The agent revised it as v{revision.version}</span>
              <Standing of={revision} />
            </>
          }
        >
          <div className="space-y-3 px-3 pb-3">
            <VersionDiff id={{ ...id, digest: revision.digest }} against={digest} />
          </div>
        </Fold>
      )}
      {revision && !working && !isHere && (
        <div className="px-3 pb-3">
          <ButtonLink small href={reviewAt({ ...id, digest: revision.digest })}>
            Review the revision
          </ButtonLink>
        </div>
      )}
    </section>
  );
}
