import { useState } from "react";
import { useAction, useIsOperator, useRead } from "@/gateway/queries";
import { reviewAt } from "@/shell/addresses";
import { Button, ButtonLink } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Cautions } from "./Cautions";
import { GrantNotice } from "./Grant";
import type { ReviewProps } from "./props";

/** What a reviewer must know before deciding: what has moved, and what stands in the way. */
export function Notices({ id, review }: ReviewProps) {
  const { kind, name } = id;
  const component = useRead("extension.get", { kind, name }).data;
  const [liveAtFirst] = useState(review.live);
  const newer = component?.versions.findLast(
    (each) => each.version > review.summary.version && each.state === "proposed" && each.verdict !== "failed",
  );
  const moved =
    review.live !== liveAtFirst && review.live !== id.digest && review.summary.state === "proposed";
  return (
    <>
      {moved && (
        <Callout tone="warning" title="The live version changed while you were reading">
          {review.live
            ? `v${review.live_version} is live now, and the changes below are against it.`
            : "No version is live now."}
        </Callout>
      )}
      {newer && review.summary.state === "proposed" && (
        <Callout
          tone="accent"
          title={`A newer version, v${newer.version}, has been proposed`}
          action={
            <ButtonLink small href={reviewAt({ kind, name, digest: newer.digest })}>
              Review it
            </ButtonLink>
          }
        />
      )}
      <Obstacle id={id} review={review} />
      <Cautions id={id} review={review} />
      <Unsent id={id} review={review} />
    </>
  );
}

function Obstacle({ id, review }: ReviewProps) {
  const { summary, obstacle, stale } = review;
  if (obstacle === null || summary.state === "superseded") return null;
  if (summary.state === "rejected") {
    return (
      <Callout
        tone="neutral"
        title={`This version was rejected${review.refusal ? ` by ${review.refusal.by}` : ""}`}
      >
        {summary.rejection}
      </Callout>
    );
  }
  if (summary.verdict === "needs_grant") return <GrantNotice id={id} review={review} />;
  if (stale && summary.verdict !== "failed")
    return (
      <Callout tone="warning" title="The evidence is out of date">
        {obstacle}
      </Callout>
    );
  if (summary.verdict === "disputed") {
    const isBacked = review.verification.checks.some(
      (check) => check.name === "second_opinions" && check.status === "disputed",
    );
    return isBacked ? (
      <Callout tone="warning" title="Independent sources agree against it">
        They can be wrong too. Say below who is right, and that answer is a case from then on.
      </Callout>
    ) : (
      <Callout tone="warning" title="It disagrees with the examiner">
        The examiner can be wrong too. Each disputed case below must be settled before it can be promoted.
      </Callout>
    );
  }
  return (
    <Callout tone="danger" title="It cannot be promoted">
      {obstacle}
    </Callout>
  );
}

/** A version with the whole network is not sent its inherited cases unless an operator asks. */
function Unsent({ id, review: { summary, verification } }: ReviewProps) {
  const isOperator = useIsOperator();
  const verify = useAction("extension.verify");
  const inherited = verification.checks.find((check) => check.name === "inherited_cases");
  const unsent = inherited?.cases.some((each) => each.status === "skipped");
  if (!(unsent && summary.grants.network && summary.state === "proposed" && summary.verdict === "passed"))
    return null;
  const action = isOperator && (
    <Button small busy={verify.isPending} onClick={() => verify.mutate({ ...id, resend: true })}>
      Send them for real
    </Button>
  );
  return (
    <Callout tone="warning" title="Some inherited cases were not run" action={action}>
      They need the network, so running them again may change things there.
    </Callout>
  );
}
