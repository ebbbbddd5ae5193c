import clsx from "clsx";
import { ClipboardList, KeyRound, MessageCircleQuestionMark, ShieldQuestionMark } from "lucide-react";
import { Suspense, useState } from "react";
import { lazy } from "@/gateway/parts";
import { useAction, useIsOperator } from "@/gateway/queries";
import type { ApprovalRequested, ApprovalResolved, RespondParams } from "@/protocol/generated";
import type { Item } from "@/state/items";
import { Markdown } from "@/text/Markdown";
import { Badge } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { Input } from "@/ui/Field";
import { Fold } from "@/ui/Fold";
import { Arguments } from "./Arguments";
import { useWhole } from "./context";
import { FileDiff } from "./FileDiff";
import { focusComposer } from "./focus";
import { sends } from "./keys";
import { LoadWhole } from "./Previews";

const GrantAnswers = lazy(() => import("./GrantAnswers"));

const KINDS = {
  tool: {
    icon: ShieldQuestionMark,
    title: (name: string) => `Allow ${name}?`,
    yes: "Allow once",
    no: "Reject",
    done: "Allowed",
  },
  grant: {
    icon: KeyRound,
    title: (name: string) => `Grant ${name} what it asks for?`,
    yes: "Grant",
    no: "Reject",
    done: "Granted",
  },
  plan: {
    icon: ClipboardList,
    title: () => "Go ahead with this plan?",
    yes: "Accept the plan",
    no: "Keep planning",
    done: "Accepted",
  },
  question: {
    icon: MessageCircleQuestionMark,
    title: () => "The agent has a question",
    yes: "Answer",
    no: "Skip",
    done: "Answered",
  },
};

const SHOWN_BY_A_DIFF = ["content", "old", "new"];

const LASTING: Partial<Record<ApprovalResolved["decision"], string>> = {
  allow_prefix: "Allowed for such commands",
  allow_session: "Allowed for the session",
  allow_always: "Always allowed",
};

const UNANSWERED: Partial<Record<ApprovalResolved["decision"], string>> = {
  reject: "Declined",
  expired: "Nobody answered",
  cancelled: "No longer needed",
};

interface Props {
  item: Item<"approval">;
  /** The message box takes the answer, so the card has no box of its own. */
  answeredBelow?: boolean;
}

export function ApprovalCard({ item: { request, resolved }, answeredBelow }: Props) {
  const whole = useWhole<ApprovalRequested>(request.seq);
  const ask = whole.data ?? request.payload;
  const { icon: Icon, done } = KINDS[ask.kind];
  const title = KINDS[ask.kind].title(ask.host ? `${ask.name} to reach ${ask.host}` : ask.name);
  // Part of a diff would pass for the whole change.
  const diff = request.truncated && !whole.data ? "" : ask.diff;
  const shown = Object.fromEntries(
    Object.entries(ask.arguments).filter(([key]) => !(diff && SHOWN_BY_A_DIFF.includes(key))),
  );
  const body = (
    <div className="space-y-3 p-3">
      {ask.kind === "plan" || ask.kind === "question" ? (
        <Markdown text={ask.prompt} />
      ) : (
        <p className="wrap-anywhere whitespace-pre-line text-soft">{ask.prompt}</p>
      )}
      {ask.kind !== "grant" && Object.keys(shown).length > 0 && (
        <div className="rounded-md border bg-sunken px-3 py-2">
          <Arguments values={shown} />
        </div>
      )}
      {diff && <FileDiff diff={diff} className="rounded-md border" />}
      {request.truncated && !whole.data && <LoadWhole whole={whole}>This is only a part. Show all</LoadWhole>}
    </div>
  );

  if (resolved) {
    const unanswered = UNANSWERED[resolved.decision];
    return (
      <Fold
        className="card mt-1.5"
        summaryClassName="h-9 w-full px-3 hover:bg-hover"
        summary={
          <>
            <Icon className="size-3.5 text-muted" />
            <span className="truncate font-medium">{ask.kind === "question" ? ask.prompt : title}</span>
            <span className="flex-1 truncate text-muted">{resolved.comment}</span>
            <Badge tone={unanswered ? "neutral" : "success"}>
              {unanswered ?? LASTING[resolved.decision] ?? done}
            </Badge>
          </>
        }
      >
        <div className="border-t">{body}</div>
      </Fold>
    );
  }
  return (
    <section aria-label={title} className="card border-warning/35 shadow-control">
      <p role="alert" className="flex items-center gap-2 bg-warning-tint px-3 py-2 font-medium">
        <Icon className="text-warning" />
        {title}
      </p>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and a keyboard must be able to scroll it */}
      <div tabIndex={0} className="max-h-[28dvh] overflow-y-auto -outline-offset-2">
        {body}
      </div>
      <Answers ask={ask} answeredBelow={answeredBelow} />
    </section>
  );
}

function Answers({ ask, answeredBelow }: { ask: ApprovalRequested; answeredBelow?: boolean }) {
  const [comment, setComment] = useState("");
  const respond = useAction("approval.respond");
  const answer = (decision: RespondParams["decision"], text = comment) => {
    respond.mutate({ approval_id: ask.approval_id, decision, comment: text });
    focusComposer();
  };
  const question = ask.kind === "question";
  const label = question ? "Your answer" : "A note for the agent (optional)";

  if (!useIsOperator() && ask.operator_only)
    return <p className="px-3 pb-3 text-muted">This waits for an operator.</p>;
  if (ask.kind === "grant")
    return (
      <Suspense>
        <GrantAnswers ask={ask} />
      </Suspense>
    );
  return (
    <fieldset disabled={respond.isPending} className="flex min-w-0 flex-wrap gap-2 border-t p-3">
      {ask.options.length > 0 && (
        <div className={clsx("flex flex-wrap gap-2", !answeredBelow && "w-full")}>
          {ask.options.map((option) => (
            <Button
              key={option}
              className="h-auto! min-h-8 shrink! py-1 text-left whitespace-normal!"
              onClick={() => answer("allow_once", option)}
            >
              {option}
            </Button>
          ))}
        </div>
      )}
      {!answeredBelow && (
        <Input
          aria-label={label}
          placeholder={label}
          value={comment}
          onChange={(event) => setComment(event.target.value)}
          onKeyDown={(event) => {
            if (!(question && comment.trim() && sends(event.nativeEvent))) return;
            event.preventDefault();
            answer("allow_once");
          }}
          className="flex-1 basis-56"
        />
      )}
      <div className="ml-auto flex flex-wrap justify-end gap-2">
        <Button onClick={() => answer("reject")}>{KINDS[ask.kind].no}</Button>
        {ask.prefix && (
          <Button
            className="h-auto! min-h-8 shrink! py-1 whitespace-normal! wrap-anywhere"
            onClick={() => answer("allow_prefix")}
          >
            Allow <code className="font-mono text-xs">{ask.prefix} …</code> for session
          </Button>
        )}
        {ask.host && <Button onClick={() => answer("allow_always")}>Always allow</Button>}
        {ask.kind === "tool" && (
          <Button
            className="h-auto! min-h-8 shrink! py-1 whitespace-normal! wrap-anywhere"
            onClick={() => answer("allow_session")}
          >
            {ask.scope ? `Allow ${ask.scope} for session` : "Allow for session"}
          </Button>
        )}
        {!answeredBelow && (
          <Button
            variant="primary"
            disabled={question && !comment.trim()}
            onClick={() => answer("allow_once")}
          >
            {KINDS[ask.kind].yes}
          </Button>
        )}
      </div>
    </fieldset>
  );
}
