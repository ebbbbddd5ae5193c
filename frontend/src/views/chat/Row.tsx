import { Bot, ScrollText } from "lucide-react";
import { memo, Suspense, use } from "react";
import { optional } from "@/gateway/parts";
import type { Item } from "@/state/items";
import { spent } from "@/text/format";
import { Markdown } from "@/text/Markdown";
import { Callout } from "@/ui/Callout";
import { Fold } from "@/ui/Fold";
import { RollbackNotice } from "../components/RollbackNotice";
import { ApprovalCard } from "./ApprovalCard";
import { BranchesContext } from "./context";
import { Ending } from "./Ending";
import { Reply, Request } from "./Messages";
import { ProposalCard } from "./ProposalCard";
import { Progress, ToolCard } from "./ToolCard";

const ChangedFiles = optional(() => import("./ChangedFiles"));
const SuggestionLine = optional(() => import("../learning/SuggestionLine"));

export const Row = memo(function Row({ item }: { item: Item }) {
  switch (item.kind) {
    case "request":
      return <Request item={item} />;
    case "reply":
      return <Reply item={item} />;
    case "tool":
      return item.delegated ? null : <ToolCard item={item} />;
    case "agent":
      return <SubAgent item={item} />;
    case "approval":
      return <ApprovalCard item={item} />;
    case "proposal":
      return <ProposalCard verified={item.verified} />;
    case "ending":
      return (
        <>
          <Suspense>{item.taskId && <ChangedFiles taskId={item.taskId} />}</Suspense>
          <Ending item={item} />
        </>
      );
    case "suggestion":
      return (
        <Suspense>
          <SuggestionLine made={item.made} />
        </Suspense>
      );
    case "note":
      return <p className="my-3 text-center text-xs wrap-anywhere text-muted">{item.text}</p>;
    case "summary":
      return <Summary text={item.text} />;
    case "rollback":
      return (
        <div className="my-3">
          <Callout
            tone="warning"
            title={`${item.move.name} v${item.move.version} was rolled back${item.move.automatic ? " automatically" : ""}`}
          >
            <RollbackNotice move={item.move} />
          </Callout>
        </div>
      );
  }
});

function SubAgent({ item: { started, completed } }: { item: Item<"agent"> }) {
  const items = use(BranchesContext)[started.branch] ?? [];
  return (
    <Fold
      defaultOpen={!completed}
      className="card mt-1.5"
      summaryClassName="h-9 w-full px-3 hover:bg-hover"
      summary={
        <>
          <Bot className="size-3.5 text-accent" />
          <span className="shrink-0 font-medium">{started.agent}</span>
          <span className="flex-1 truncate text-muted">{started.request}</span>
          {completed && (
            <span className="shrink-0 text-xs text-muted max-sm:hidden">{spent(completed.usage)}</span>
          )}
          <Progress success={completed?.success} />
        </>
      }
    >
      <section aria-label={`Sub-agent ${started.agent}`} className="border-t p-3">
        <p className="mb-2 border-l-2 border-edge pl-3 wrap-anywhere whitespace-pre-wrap text-soft">
          {started.request}
        </p>
        {items.map((item) => (
          <Row key={item.id} item={item} />
        ))}
        {completed?.success === false && <p className="mt-2 text-danger">{completed.text}</p>}
      </section>
    </Fold>
  );
}

function Summary({ text }: { text: string | null }) {
  if (text === null)
    return <p className="my-3 text-center text-xs text-muted">Summarising earlier messages…</p>;
  return (
    <Fold
      className="my-3"
      summaryClassName="mx-auto rounded-md p-1 text-xs text-muted hover:text-ink"
      summary={
        <>
          <ScrollText className="size-3.5" />
          The model now reads a summary of earlier messages
        </>
      }
    >
      <div className="card mt-2 bg-sunken p-4">
        <Markdown text={text} />
      </div>
    </Fold>
  );
}
