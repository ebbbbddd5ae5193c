import {
  Check,
  CircleX,
  Download,
  FilePen,
  FileText,
  Folder,
  GitPullRequestArrow,
  Globe,
  ListChecks,
  LoaderCircle,
  type LucideIcon,
  MessageCircleQuestionMark,
  Search,
  SquareTerminal,
  Wrench,
} from "lucide-react";
import { type ComponentType, lazy, type ReactNode, Suspense } from "react";
import { save } from "@/gateway/transfer";
import type { ToolCompleted, ToolProgressed, ToolStarted } from "@/protocol/generated";
import type { Held, Item } from "@/state/items";
import { Code } from "@/text/Code";
import { duration, json } from "@/text/format";
import { VersionTag } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { Fold } from "@/ui/Fold";
import { Arguments, gist } from "./Arguments";
import { useWhole } from "./context";
import { FileDiff } from "./FileDiff";
import { Images, LoadWhole } from "./Previews";

const NestedCalls = lazy<ComponentType<{ item: Item<"tool">; Card: typeof ToolCard }>>(() =>
  import("./NestedCalls").catch(() => ({ default: () => null })),
);

const LIVE_LINES = 8;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colours begin with one
const COLOURS = /\x1b\[[\d;?]*[A-Za-z]/g;

const ICONS: [RegExp, LucideIcon][] = [
  [/^shell|^python_run$/, SquareTerminal],
  [/^(write|edit)_file$/, FilePen],
  [/^read_file$/, FileText],
  [/^list_dir$/, Folder],
  [/^(glob|grep)$|search/, Search],
  [/^web_|fetch/, Globe],
  [/^propose_/, GitPullRequestArrow],
  [/^todo$/, ListChecks],
  [/^ask_user$/, MessageCircleQuestionMark],
];

function diffOf(result: Held<ToolCompleted> | undefined): string | null {
  const diff = (result?.payload.data as { diff?: unknown } | null)?.diff;
  return typeof diff === "string" && diff.startsWith("--- ") && !result?.truncated ? diff : null;
}

/** The line beside a call's name. For a batch, or code that ran one, it says how the batch went. */
function subjectOf({ name, call, result, nested }: Item<"tool">): string | undefined {
  const batch = call?.payload.batch;
  if (batch != null) return result?.payload.message.split("\n")[0] ?? `${batch.toLocaleString()} calls`;
  const inner = nested?.findLast((each) => each.call?.payload.batch != null);
  if (inner) return `${inner.name}: ${subjectOf(inner)}`;
  return name === "todo" ? result?.payload.message : call && gist(call.payload.arguments);
}

function Meter({ progress: { done, total, failed, message } }: { progress: ToolProgressed }) {
  const count = `${done.toLocaleString()}${total ? ` of ${total.toLocaleString()}` : ""}`;
  return (
    <>
      <span className="max-w-1/2 truncate text-xs text-muted tabular-nums">
        {[count, failed && `${failed} failed`, message].filter(Boolean).join(", ")}
      </span>
      {total && (
        <span aria-hidden className="h-1.5 w-20 shrink-0 overflow-hidden rounded-full bg-hover max-sm:hidden">
          <span
            className="block h-full bg-accent-fill transition-[width]"
            style={{ width: `${(100 * done) / total}%` }}
          />
        </span>
      )}
    </>
  );
}

/** The last lines of a running command, as a terminal would leave them. */
function LiveOutput({ text }: { text: string }) {
  const lines = text.replace(COLOURS, "").trimEnd().split(/\r?\n/).slice(-LIVE_LINES);
  return (
    <div
      role="log"
      aria-live="off"
      aria-label="Output so far"
      className="border-t bg-sunken px-3 py-2 text-soft"
    >
      <Code text={lines.map((line) => line.slice(line.lastIndexOf("\r") + 1)).join("\n")} />
    </div>
  );
}

export function ToolCard({ item }: { item: Item<"tool"> }) {
  const { name, call, result, progress, nested } = item;
  const Icon = ICONS.find(([pattern]) => pattern.test(name))?.[1] ?? Wrench;
  const diff = diffOf(result);
  const answer = result?.payload;
  return (
    <div className="card mt-1.5">
      <Fold
        // An edit opens by itself when its diff arrives.
        key={String(Boolean(diff))}
        defaultOpen={Boolean(diff)}
        summaryClassName="h-9 w-full px-3 hover:bg-hover"
        summary={
          <>
            <Icon className="size-3.5 text-muted" />
            <span className="max-w-1/2 shrink-0 truncate font-medium">{name}</span>
            {answer?.version != null && <VersionTag version={answer.version} />}
            <span className="flex-1 truncate font-mono text-xs text-muted">{subjectOf(item)}</span>
            {progress && progress.output == null && !answer && <Meter progress={progress} />}
            {answer && (
              <span className="shrink-0 text-xs text-muted tabular-nums">{duration(answer.duration_ms)}</span>
            )}
            <Progress success={answer?.success} />
          </>
        }
      >
        {diff ? (
          <FileDiff diff={diff} className="border-t" />
        ) : (
          <div className="divide-y border-t bg-sunken">
            {call && <Given call={call} />}
            {nested && (
              <Part label="Calls">
                <Suspense>
                  <NestedCalls item={item} Card={ToolCard} />
                </Suspense>
              </Part>
            )}
            {result && <Answer result={result} />}
          </div>
        )}
      </Fold>
      {!answer && progress?.output && <LiveOutput text={progress.output} />}
    </div>
  );
}

/** A call's outcome as an icon. `success` is undefined while the call runs. */
export function Progress({ success }: { success: boolean | undefined }) {
  if (success === undefined)
    return <LoaderCircle role="img" aria-label="Running" className="size-3.5 animate-spin text-muted" />;
  if (success) return <Check role="img" aria-label="Succeeded" className="size-3.5 text-success" />;
  return <CircleX role="img" aria-label="Failed" className="size-3.5 text-danger" />;
}

function Part({ label, children }: { label: string; children: ReactNode }) {
  return (
    <div className="space-y-1.5 px-3 py-2.5">
      <p className="text-xs font-medium text-muted">{label}</p>
      {children}
    </div>
  );
}

function Given({ call }: { call: Held<ToolStarted> }) {
  const whole = useWhole<ToolStarted>(call.seq);
  return (
    <Part label="Arguments">
      <Arguments values={(whole.data ?? call.payload).arguments} />
      {call.truncated && !whole.data && <LoadWhole whole={whole}>Load the whole arguments</LoadWhole>}
    </Part>
  );
}

function Answer({ result }: { result: Held<ToolCompleted> }) {
  const whole = useWhole<ToolCompleted>(result.seq);
  const { name, success, message, data, images } = whole.data ?? result.payload;
  const partial = result.truncated && !whole.data;
  const text = message || json(data);
  return (
    <Part label={`${success ? "Result" : "Error"}${partial ? " (preview)" : ""}`}>
      <Code wrap text={text} language={message ? undefined : "json"} className="max-h-72" />
      {partial ? <LoadWhole whole={whole}>Load the whole result</LoadWhole> : <Images images={images} />}
      {whole.data && (
        <Button small icon={Download} onClick={() => save(`${name}.json`, new Blob([json(whole.data)]))}>
          Download
        </Button>
      )}
    </Part>
  );
}
