import { FileCode } from "lucide-react";
import { createContext, type ReactNode, use, useMemo, useState } from "react";
import {
  type ChangeData,
  Decoration,
  type GutterOptions,
  getChangeKey,
  Hunk,
  Diff as Lines,
  markEdits,
  tokenize,
} from "react-diff-view";
import { Badge } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Fold } from "@/ui/Fold";
import { extensionOf } from "./Code";
import { count } from "./format";
import { canHighlight, refractor } from "./grammars";
import { type Patch, parsePatches } from "./patch";
import "./diff.css";

/** A longer diff is laid out only on request. */
const MAX_EAGER_LINES = 1_500;
const MAX_MARKED_CHARS = 30_000;

// react-diff-view expects an older refractor, which returned the nodes without a root.
const highlighter = {
  highlight: (text: string, language: string) => refractor.highlight(text, language).children,
};

/** A line of a diff, by its number in the new file or, if it was removed, in the old one. */
export interface DiffLine {
  path: string;
  line: number;
  removed: boolean;
}

/** Given one, each line's number is a button, and something can be shown below the line. */
export const LineNotesContext = createContext<{
  onPick(line: DiffLine): void;
  below(line: DiffLine): ReactNode;
} | null>(null);

/** The lines of a one-file diff, without a frame. */
export default function BareDiff({ diff }: { diff: string }) {
  const patches = useMemo(() => parsePatches(diff), [diff]);
  return patches.map((patch) => <PatchLines key={patch.path} patch={patch} />);
}

/** A card for each file that a diff changes. */
export function Diff({ diff, split }: { diff: string; split?: boolean }) {
  const patches = useMemo(() => parsePatches(diff), [diff]);
  // The server ends a diff that it had to cut with a remark in place of a hunk.
  const remark = /\n\\ (?!No newline)(.+)\n$/.exec(diff)?.[1];
  if (!patches.length && !remark) return <p className="card p-4 text-muted">The files are the same.</p>;
  return (
    <div className="space-y-3">
      {patches.map((patch) => (
        <Fold
          key={patch.path}
          defaultOpen
          className="card"
          summaryClassName="h-10 w-full bg-sunken px-3"
          summary={
            <>
              <FileCode className="text-muted" />
              <span className="flex-1 truncate font-mono text-xs font-medium">{patch.path}</span>
              {patch.status && (
                <Badge tone={patch.status === "New" ? "success" : "danger"}>{patch.status}</Badge>
              )}
              {patch.added > 0 && <span className="font-mono text-xs text-success">+{patch.added}</span>}
              {patch.removed > 0 && <span className="font-mono text-xs text-danger">−{patch.removed}</span>}
            </>
          }
        >
          <div className="border-t">
            <PatchLines patch={patch} split={split} />
          </div>
        </Fold>
      ))}
      {remark && <Callout tone="warning" title={remark} />}
    </div>
  );
}

function PatchLines({ patch, split }: { patch: Patch; split?: boolean }) {
  const changed = patch.added + patch.removed;
  const [asked, setAsked] = useState(false);
  const tokens = useMemo(() => tokensOf(patch), [patch]);
  const notes = useLineNotes(patch);
  if (changed > MAX_EAGER_LINES && !asked) {
    return (
      <Button className="m-3" onClick={() => setAsked(true)}>
        Show {count(changed, "changed line")}
      </Button>
    );
  }
  return (
    <Lines
      viewType={split ? "split" : "unified"}
      diffType="modify"
      hunks={patch.hunks}
      tokens={tokens}
      {...notes}
    >
      {(hunks) =>
        hunks.flatMap((hunk) => [
          ...(hunk.newStart > 1
            ? [<Decoration key={`${hunk.content} head`}>{hunk.content}</Decoration>]
            : []),
          <Hunk key={hunk.content} hunk={hunk} />,
        ])
      }
    </Lines>
  );
}

function useLineNotes({ path, hunks }: Patch) {
  const notes = use(LineNotesContext);
  if (!notes) return {};
  const lineOf = (change: ChangeData): DiffLine => ({
    path,
    line: change.type === "normal" ? change.newLineNumber : change.lineNumber,
    removed: change.type === "delete",
  });
  function renderGutter({ change, side, renderDefault }: GutterOptions) {
    const line = lineOf(change);
    if (line.removed !== (side === "old")) return renderDefault();
    const label = `Comment on ${line.removed ? "removed line" : "line"} ${line.line} of ${path}`;
    return (
      <button
        type="button"
        aria-label={label}
        title={label}
        className="diff-pick"
        onClick={() => notes?.onPick(line)}
      >
        {line.line}
      </button>
    );
  }
  const changes = hunks.flatMap((hunk) => hunk.changes);
  const widgets = Object.fromEntries(changes.map((each) => [getChangeKey(each), notes.below(lineOf(each))]));
  return { renderGutter, widgets };
}

function tokensOf({ path, hunks }: Patch) {
  const text = hunks.flatMap((hunk) => hunk.changes.map((change) => change.content)).join("\n");
  if (text.length > MAX_MARKED_CHARS) return null;
  const language = extensionOf(path);
  const enhancers = [markEdits(hunks, { type: "block" })];
  return canHighlight(text, language)
    ? tokenize(hunks, { highlight: true, refractor: highlighter, language, enhancers })
    : tokenize(hunks, { enhancers });
}
