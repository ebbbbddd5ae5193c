import clsx from "clsx";
import { GitCommitVertical, History, Rocket, Undo2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { useIsOperator } from "@/gateway/queries";
import type { HistoryEntry, VersionSummary } from "@/protocol/generated";
import { reviewAt } from "@/shell/addresses";
import { shortDigest } from "@/text/format";
import { Button, ButtonLink } from "@/ui/Button";
import { Empty } from "@/ui/States";
import { Time } from "@/ui/Time";
import { TINT } from "@/ui/tone";
import { authorOf, Standing, standingOf } from "../review/verdicts";
import { RollbackDialog } from "./Controls";
import type { ComponentProps } from "./props";

export function Timeline({ id, component }: ComponentProps) {
  const [target, setTarget] = useState<number | null>(null);
  const isOperator = useIsOperator();
  if (!component.versions.length) {
    return (
      <Empty icon={History} title="No version yet" action={<ButtonLink href="/">Start a session</ButtonLink>}>
        Its held-out cases are ready. Ask an agent to write it.
      </Empty>
    );
  }
  return (
    <>
      <ol aria-label="Versions">
        {component.versions.toReversed().map((version) => (
          <li key={version.digest} className="group flex gap-3">
            <div className="flex flex-col items-center">
              <span className="h-2.5 border-l group-first:invisible" />
              <span
                className={clsx(
                  "grid size-6 place-items-center rounded-full",
                  TINT[standingOf(version).tone],
                )}
              >
                <GitCommitVertical className="size-3.5" />
              </span>
              <span className="flex-1 border-l group-last:invisible" />
            </div>
            <div className="card mb-3 min-w-0 flex-1">
              <div className="flex flex-wrap items-start gap-3 p-3">
                <Summary version={version} href={reviewAt({ ...id, digest: version.digest })} />
                {isOperator && version.state === "superseded" && (
                  <Button small icon={Undo2} onClick={() => setTarget(version.version)}>
                    Go back to v{version.version}
                  </Button>
                )}
                <ButtonLink small href={reviewAt({ ...id, digest: version.digest })}>
                  Evidence
                </ButtonLink>
              </div>
              {component.history
                .filter((move) => move.digest === version.digest)
                .toReversed()
                .map((move) => (
                  <Move key={move.generation} move={move} />
                ))}
            </div>
          </li>
        ))}
      </ol>
      {component.has_more && <p className="text-muted">Only the newest are listed here.</p>}
      {target !== null && (
        <RollbackDialog id={id} component={component} to={target} onClose={() => setTarget(null)} />
      )}
    </>
  );
}

function Summary({ version, href }: { version: VersionSummary; href: string }) {
  return (
    <div className="min-w-0 flex-1 basis-56 space-y-0.5">
      <p className="flex items-center gap-2">
        <Link href={href} className="rounded-xs text-base leading-5 font-semibold hover:underline">
          v{version.version}
        </Link>
        <Standing of={version} />
        <span className="font-mono text-xs text-muted">{shortDigest(version.digest)}</span>
      </p>
      <p className="line-clamp-2 wrap-anywhere text-soft">{version.reason || version.description}</p>
      <p className="text-xs text-muted">
        {authorOf(version.author)} · <Time at={version.created_at} />
      </p>
    </div>
  );
}

function Move({ move }: { move: HistoryEntry }) {
  const promoted = move.action === "promoted";
  const Icon = promoted ? Rocket : Undo2;
  return (
    <p className="flex gap-2 border-t bg-sunken px-3 py-1.5 text-xs text-soft">
      <Icon className="mt-0.5 size-3.5 text-muted" />
      <span className="min-w-0 flex-1 wrap-anywhere">
        {promoted ? "Promoted" : "Rolled back"} {move.by ? `by ${move.by}` : "automatically"}
        {move.reason && `: ${move.reason}`}
      </span>
      <span className="text-muted">
        <Time at={move.at} />
      </span>
    </p>
  );
}
