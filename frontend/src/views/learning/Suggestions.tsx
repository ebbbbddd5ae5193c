import { Lightbulb } from "lucide-react";
import { Link, useLocation } from "wouter";
import { useAction } from "@/gateway/queries";
import type { Suggestion } from "@/protocol/generated";
import { chatAt, componentAt, type Kind, taskAt } from "@/shell/addresses";
import { count, duration, spent, words } from "@/text/format";
import { Tile } from "@/ui/Badge";
import { Button, ButtonLink } from "@/ui/Button";
import { Section } from "@/ui/Section";

const LINKED_TASKS = 5;

export function Suggestions({ suggestions }: { suggestions: Suggestion[] }) {
  if (!suggestions.length) return null;
  return (
    <Section title="Suggestions" hint="Noticed in your own work. Accepting one starts a task.">
      <ul className="card divide-y">
        {suggestions.map((each) => (
          <Entry key={each.suggestion_id} suggestion={each} />
        ))}
      </ul>
    </Section>
  );
}

function Entry({ suggestion }: { suggestion: Suggestion }) {
  const { task_ids: tasks, steps, usage, duration_ms } = suggestion;
  const [kind, name] = suggestion.components[0]?.split("/") ?? [];
  return (
    <li className="flex flex-wrap items-center gap-3 px-4 py-3">
      <Tile icon={Lightbulb} />
      <div className="min-w-0 flex-1 basis-56">
        <p className="text-base font-semibold wrap-anywhere">{suggestion.title}</p>
        <p className="text-soft">{suggestion.detail}</p>
        <p className="mt-0.5 text-xs text-muted">
          {words(suggestion.kind)}
          {tasks.length > 0 &&
            ` · ${count(tasks.length, "task")} took ${count(steps, "step")} · ${spent(usage)} · ${duration(duration_ms)} · See`}
          {[...tasks.entries()].slice(-LINKED_TASKS).map(([place, id]) => (
            <Link key={id} href={taskAt(id)} aria-label={`Task ${place + 1}`} className="link ml-1 px-1">
              {place + 1}
            </Link>
          ))}
        </p>
      </div>
      <div className="flex gap-2">
        {name && (
          <ButtonLink small variant="ghost" href={componentAt({ kind: kind as Kind, name })}>
            Open
          </ButtonLink>
        )}
        <Answers suggestion={suggestion} />
      </div>
    </li>
  );
}

/** Accepting leads to the session in which it is written. */
export function Answers({ suggestion: { suggestion_id, can_accept } }: { suggestion: Suggestion }) {
  const [, navigate] = useLocation();
  const accept = useAction("suggestion.accept", { onSuccess: (made) => navigate(chatAt(made.session_id)) });
  const dismiss = useAction("suggestion.dismiss");
  return (
    <>
      <Button small busy={dismiss.isPending} onClick={() => dismiss.mutate({ suggestion_id })}>
        Dismiss
      </Button>
      {can_accept && (
        <Button
          small
          variant="primary"
          busy={accept.isPending}
          onClick={() => accept.mutate({ suggestion_id })}
        >
          Accept
        </Button>
      )}
    </>
  );
}
