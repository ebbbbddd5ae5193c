import { KeyRound, RefreshCw } from "lucide-react";
import { useState } from "react";
import { useAction, useIsOperator, useRead } from "@/gateway/queries";
import type { GrantsOutput } from "@/protocol/generated";
import { reviewAt } from "@/shell/addresses";
import { Button, ButtonLink } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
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
    </>
  );
}

function Obstacle({ id, review: { summary, obstacle, stale } }: ReviewProps) {
  const isOperator = useIsOperator();
  const verify = useAction("extension.verify");
  const grant = useAction("extension.grant");
  const checkAgain = (label: string) =>
    isOperator && (
      <Button small icon={RefreshCw} busy={verify.isPending} onClick={() => verify.mutate(id)}>
        {label}
      </Button>
    );

  if (obstacle === null || summary.state === "superseded") return null;
  if (summary.state === "rejected") {
    return (
      <Callout tone="neutral" title="This version was rejected" action={checkAgain("Reopen and check")}>
        {summary.rejection}
      </Callout>
    );
  }
  if (summary.verdict === "needs_grant") {
    const action = isOperator && (
      <Button small variant="primary" busy={grant.isPending} onClick={() => grant.mutate(id)}>
        Grant and check
      </Button>
    );
    return (
      <Callout
        tone="warning"
        icon={KeyRound}
        title="It asks for more than the sandbox allows"
        action={action}
      >
        <ul className="my-1 list-disc pl-4 text-ink">
          {grantsIn(summary.grants).map((each) => (
            <li key={each}>{each}</li>
          ))}
        </ul>
        Read the source first: a grant binds to this digest, and its own cases then run for real.
      </Callout>
    );
  }
  if (stale && summary.verdict !== "failed")
    return (
      <Callout tone="warning" title="The evidence is out of date" action={checkAgain("Check again")}>
        {obstacle}
      </Callout>
    );
  if (summary.verdict === "disputed") {
    return (
      <Callout tone="warning" title="It disagrees with the examiner">
        The examiner can be wrong too. Each disputed case below must be settled before it can be promoted.
      </Callout>
    );
  }
  return (
    <Callout tone="danger" title="It cannot be promoted" action={checkAgain("Check again")}>
      {obstacle}
    </Callout>
  );
}

export function grantsIn({ network, secrets, packages }: GrantsOutput): string[] {
  return [
    ...(network ? ["Network access"] : []),
    ...secrets.map((name) => `The secret ${name}`),
    ...packages.map((name) => `The package ${name}`),
  ];
}
