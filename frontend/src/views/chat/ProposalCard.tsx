import { ArrowRight, GitPullRequestArrow } from "lucide-react";
import { Link } from "wouter";
import { useRead } from "@/gateway/queries";
import type { ExtensionVerified } from "@/protocol/generated";
import { reviewAt } from "@/shell/addresses";
import { Badge, Tile, VersionTag } from "@/ui/Badge";
import { AUTHOR_ONLY, CHECK_NAMES, Mark, markOf, Standing, standingOf } from "../review/verdicts";

export function ProposalCard({ verified }: { verified: ExtensionVerified }) {
  const { kind, name, version, digest, checks, verdict } = verified;
  const now = useRead("extension.get", { kind, name }).data?.versions.find((each) => each.digest === digest);
  const standing = now ?? { verdict, state: "proposed" as const };
  return (
    <Link
      href={reviewAt(verified)}
      className="card group mt-3 mb-1.5 block border-edge shadow-control transition-colors hover:bg-hover"
    >
      <div className="flex items-center gap-3 p-3">
        <Tile icon={GitPullRequestArrow} tone={standingOf(standing).tone} />
        <div className="min-w-0 flex-1">
          <p className="flex flex-wrap items-center gap-x-2 font-semibold wrap-anywhere">
            {name}
            <VersionTag version={version} />
            <Standing of={standing} />
            {verdict === "passed" && verified.evidence === "author_only" && (
              <Badge tone="warning">{AUTHOR_ONLY}</Badge>
            )}
          </p>
          <p className="truncate text-muted">{now?.description || `A proposed ${kind}`}</p>
        </div>
        <span className="flex items-center gap-1 font-medium text-accent">
          <span className="max-sm:hidden">Review</span>
          <ArrowRight className="size-3.5 transition group-hover:translate-x-0.5" />
        </span>
      </div>
      <ul className="flex flex-wrap gap-x-4 gap-y-1 border-t bg-sunken px-3 py-2 text-xs text-soft">
        {checks.map((check) => (
          <li key={check.name} className="flex items-center gap-1.5">
            <Mark status={markOf(check)} className="size-3.5" />
            {CHECK_NAMES[check.name]}
          </li>
        ))}
      </ul>
    </Link>
  );
}
