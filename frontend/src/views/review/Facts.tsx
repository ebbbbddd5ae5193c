import { Link } from "wouter";
import type { VersionSummary } from "@/protocol/generated";
import { componentAt } from "@/shell/addresses";
import { shortDigest, words } from "@/text/format";
import { CopyButton } from "@/ui/CopyButton";
import { Fact } from "@/ui/Section";
import { Time } from "@/ui/Time";
import { UsedTools } from "../components/Neighbours";
import type { ReviewProps } from "./props";
import { isCode } from "./verdicts";

const allowed = (names: unknown): string =>
  Array.isArray(names) ? names.join(", ") || "None" : "All that its caller has";

function effectsOf({ mutates, grants }: Pick<VersionSummary, "mutates" | "grants">): string {
  if (!grants.network && !grants.writes) return mutates === false ? "Only reads" : "May change things";
  const where = grants.network ? "anywhere on the network" : "at its hosts";
  return `May change things ${where}${mutates === false ? "" : ", and in the workspace"}`;
}

export function Facts({ id, review: { summary, verification, live_version, reach, asks } }: ReviewProps) {
  const offered = verification.contract?.interface;
  return (
    <dl className="grid grid-cols-2 content-start gap-4 max-lg:border-t max-lg:pt-6 lg:grid-cols-1">
      <Fact label={words(id.kind)}>
        <Link href={componentAt(id)} className="link">
          {id.name}
        </Link>
      </Fact>
      <Fact label="Live now">{live_version ? `v${live_version}` : "No version"}</Fact>
      {id.kind === "environment" && offered && <Fact label="Actions">{Object.keys(offered).join(", ")}</Fact>}
      {id.kind === "agent" && offered && (
        <>
          <Fact label="Its tools">{allowed(offered.tools)}</Fact>
          <Fact label="Its skills">{allowed(offered.skills)}</Fact>
          <Fact label="Its sub-agents">{allowed(offered.agents)}</Fact>
        </>
      )}
      {isCode(id.kind) && (
        <>
          <Fact label="Effects">{effectsOf(reach ?? summary)}</Fact>
          {reach && reach.uses.length > 0 && (
            <Fact label="Uses">
              <UsedTools uses={reach.uses} />
            </Fact>
          )}
          <Fact label={asks.length && !summary.granted ? "Grants asked for" : "Grants"}>
            {asks.length ? asks.map((each) => <p key={each}>{each}</p>) : "None"}
          </Fact>
        </>
      )}
      {verification.packages.length > 0 && (
        <Fact label="Resolved packages">{verification.packages.join(", ")}</Fact>
      )}
      <Fact label="Checked">
        <Time at={verification.created_at} />
      </Fact>
      <Fact label="Sandbox">
        {verification.sandbox}
        {verification.sandbox === "process" && (
          <p className="text-warning">At this level, held-out cases may not have stayed secret.</p>
        )}
      </Fact>
      {verification.similar.length > 0 && (
        <Fact label="Seems to do the job of">{verification.similar.join(", ")}</Fact>
      )}
      <Fact label="Digest">
        <span className="flex h-5 items-center gap-1 font-mono text-xs">
          {shortDigest(id.digest)}
          <CopyButton text={id.digest} label="Copy the digest" />
        </span>
      </Fact>
    </dl>
  );
}
