/** What a verdict leaves out, and what was decided about a version before. */
import { Undo2 } from "lucide-react";
import { Callout } from "@/ui/Callout";
import { Time } from "@/ui/Time";
import type { ReviewProps } from "./props";
import { AUTHOR_ONLY } from "./verdicts";

const MEANINGS: [RegExp, string][] = [
  [/^Still crashes/, "The replay shows on which call. Promoting it does not clear a flag."],
  [/changed$/, "The replay below shows what was answered before."],
  [/to replay$/, "Promoting replays them first, and stops if an answer changes."],
  [new RegExp(AUTHOR_ONLY), "No held-out case or second opinion has tested it."],
];

export function Cautions({ review: { summary, cautions, rollback, refusal } }: ReviewProps) {
  const shown = cautions.filter((each) => !each.startsWith("Rolled back"));
  return (
    <>
      {rollback && (
        <Callout
          tone="warning"
          icon={Undo2}
          title={`It was rolled back ${rollback.by ? `by ${rollback.by}` : "automatically"}`}
        >
          {rollback.reason || "No reason was given."} · <Time at={rollback.at} />
        </Callout>
      )}
      {refusal && summary.state === "proposed" && (
        <Callout tone="warning" title={`${refusal.by} turned down v${refusal.version} before`}>
          {refusal.detail} · <Time at={refusal.at} />
        </Callout>
      )}
      {shown.length > 0 && summary.state !== "rejected" && (
        <Callout tone="warning" title="What the checks do not vouch for">
          <ul>
            {shown.map((each) => (
              <li key={each}>
                <span className="text-ink">{each}.</span>{" "}
                {MEANINGS.find(([pattern]) => pattern.test(each))?.[1]}
              </li>
            ))}
          </ul>
        </Callout>
      )}
    </>
  );
}
