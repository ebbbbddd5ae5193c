import { Lightbulb } from "lucide-react";
import { useRead } from "@/gateway/queries";
import type { SuggestionMade } from "@/protocol/generated";
import { chatAt } from "@/shell/addresses";
import { ButtonLink } from "@/ui/Button";
import { Answers } from "./Suggestions";

/** A suggestion, shown under the task that led to it until it is dismissed or has lapsed. */
export default function SuggestionLine({ made }: { made: SuggestionMade }) {
  const { data } = useRead("suggestion.list", { decided: true }, { keep: true });
  const suggestion = data?.suggestions.find((each) => each.suggestion_id === made.suggestion_id);
  if (!suggestion || suggestion.status === "dismissed") return null;
  return (
    <aside aria-label="Suggestion" className="mt-2 flex flex-wrap items-center gap-2 text-soft">
      <Lightbulb className="text-accent" />
      <span className="flex-1 basis-56">{made.text}</span>
      {suggestion.status === "open" ? (
        <Answers suggestion={suggestion} />
      ) : (
        suggestion.session_id && (
          <ButtonLink small href={chatAt(suggestion.session_id)}>
            See what came of it
          </ButtonLink>
        )
      )}
    </aside>
  );
}
