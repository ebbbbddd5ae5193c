/** The words, marks and colours for what the gate and the reviewer decided. */
import clsx from "clsx";
import {
  Bot,
  Box,
  CircleCheck,
  CircleDashed,
  CircleQuestionMark,
  CircleX,
  Diff,
  GraduationCap,
  Info,
  type LucideIcon,
  TriangleAlert,
  Wrench,
} from "lucide-react";
import type { Author, CaseResult, Check, VersionSummary } from "@/protocol/generated";
import type { Kind } from "@/shell/addresses";
import { Badge } from "@/ui/Badge";
import { INK, type Tone } from "@/ui/tone";

export const KIND_ICONS: Record<Kind, LucideIcon> = {
  tool: Wrench,
  skill: GraduationCap,
  agent: Bot,
  environment: Box,
};

/** Skills and agents are words for a model: they take no grants, and cannot crash. */
export const isCode = (kind: Kind): boolean => kind === "tool" || kind === "environment";

export const CHECK_NAMES: Record<Check["name"], string> = {
  contract: "Contract",
  own_cases: "Own cases",
  inherited_cases: "Inherited cases",
  dependents: "Dependents",
  held_out_cases: "Held-out cases",
  replay: "Replay",
  second_opinions: "Second opinions",
};

const MARKS: Record<CaseResult["status"], [LucideIcon, Tone]> = {
  passed: [CircleCheck, "success"],
  failed: [CircleX, "danger"],
  disputed: [CircleQuestionMark, "warning"],
  changed: [Diff, "warning"],
  fixed: [CircleCheck, "success"],
  unfixed: [TriangleAlert, "warning"],
  noted: [Info, "neutral"],
  skipped: [CircleDashed, "neutral"],
};

export function Mark({ status, className }: { status: CaseResult["status"]; className?: string }) {
  const [Icon, tone] = MARKS[status];
  return <Icon role="img" aria-label={status} className={clsx(INK[tone], className)} />;
}

/** A check is not green over changed answers, or over a crash that happens again. */
export function markOf({ status, changed, unfixed }: Check): CaseResult["status"] {
  if (status !== "passed") return status;
  return unfixed ? "unfixed" : changed ? "changed" : status;
}

export const AUTHOR_ONLY = "Checked only by its author";

type Judged = Pick<VersionSummary, "state" | "verdict">;

const STANDINGS: Record<
  Exclude<Judged["state"], "proposed"> | NonNullable<Judged["verdict"]> | "unchecked",
  { label: string; tone: Tone }
> = {
  live: { label: "Live", tone: "success" },
  superseded: { label: "Superseded", tone: "neutral" },
  rolled_back: { label: "Rolled back", tone: "warning" },
  rejected: { label: "Rejected", tone: "danger" },
  unchecked: { label: "Not yet checked", tone: "neutral" },
  passed: { label: "Passed the gate", tone: "accent" },
  failed: { label: "Failed the gate", tone: "danger" },
  disputed: { label: "Disputed", tone: "warning" },
  needs_grant: { label: "Needs a grant", tone: "warning" },
};

export const standingOf = ({ state, verdict }: Judged) =>
  STANDINGS[state === "proposed" ? (verdict ?? "unchecked") : state];

export function Standing({ of }: { of: Judged }) {
  const { label, tone } = standingOf(of);
  return <Badge tone={tone}>{label}</Badge>;
}

export const authorOf = ({ kind, name }: Author): string => (kind === "agent" ? `${name}’s agent` : name);
