import { Files, Redo2, Undo2 } from "lucide-react";
import { use, useState } from "react";
import { useAction, useRead } from "@/gateway/queries";
import type { ChangedFile, TaskChanges } from "@/protocol/generated";
import { count } from "@/text/format";
import { revealed } from "@/text/hidden";
import { Badge } from "@/ui/Badge";
import { Button, IconButton } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Fold } from "@/ui/Fold";
import { Loaded } from "@/ui/States";
import { SessionIdContext } from "./context";
import { FileDiff } from "./FileDiff";

const FILES_AT_ONCE = 50;
const NAMED_CONFLICTS = 10;
const TONES = { added: "success", modified: "neutral", deleted: "danger" } as const;

interface Which {
  session_id: string;
  task_id: string;
}

/** The files that a task changed, if any, with their diffs, and Undo for one or all. */
export default function ChangedFiles({ taskId }: { taskId: string }) {
  const which = { session_id: use(SessionIdContext), task_id: taskId };
  const changes = useRead("task.changes", which).data;
  if (!changes) return null;
  if (changes.count) return <Card which={which} changes={changes} />;
  return changes.uncovered.map((note) => (
    <p key={note} className="mt-2 text-xs wrap-anywhere text-muted">
      {note}
    </p>
  ));
}

function Card({ which, changes }: { which: Which; changes: TaskChanges }) {
  const undo = useAction("task.undo");
  const [shown, setShown] = useState(FILES_AT_ONCE);
  const { files } = changes;
  const undone = files.filter((file) => file.undone).length;
  const redo = undone === files.length;
  const left = undo.data?.conflicts.length ? undo.data : null;
  const force = () =>
    undo.mutate({ ...which, redo: undo.variables?.redo, paths: left?.conflicts, force: true });

  return (
    <section aria-label="Changed files" className="relative mt-3 space-y-2">
      <Fold
        className="card"
        summaryClassName="h-10 w-full pr-24 pl-3 hover:bg-hover"
        summary={
          <>
            <Files className="size-3.5 text-muted" />
            <span className="shrink-0 font-medium">{count(changes.count, "file")} changed</span>
            {undone > 0 && (
              <span className="truncate text-xs text-muted">{redo ? "Undone" : `${undone} undone`}</span>
            )}
          </>
        }
      >
        <ul>
          {files.slice(0, shown).map((file) => (
            <li key={file.path} className="relative border-t">
              <FileRow which={which} file={file} />
              <IconButton
                small
                icon={file.undone ? Redo2 : Undo2}
                label={`${file.undone ? "Redo" : "Undo"} ${revealed(file.path)}`}
                className="absolute top-1 right-1.5"
                disabled={undo.isPending}
                onClick={() => undo.mutate({ ...which, paths: [file.path], redo: file.undone })}
              />
            </li>
          ))}
        </ul>
        {shown < files.length ? (
          <Button small variant="ghost" className="w-full" onClick={() => setShown(files.length)}>
            Show more
          </Button>
        ) : (
          changes.count > files.length && (
            <p className="border-t p-3 text-xs text-muted">
              And {count(changes.count - files.length, "more file")}.
            </p>
          )
        )}
      </Fold>
      <Button
        small
        icon={redo ? Redo2 : Undo2}
        className="absolute top-1.5 right-1.5"
        busy={undo.isPending}
        onClick={() => undo.mutate({ ...which, redo })}
      >
        {redo ? "Redo" : "Undo"}
      </Button>
      {left && (
        <Callout
          tone="warning"
          title={`${count(left.conflict_count, "file was", "files were")} left alone`}
          action={
            <Button small onClick={force}>
              Overwrite
            </Button>
          }
        >
          {left.conflicts.slice(0, NAMED_CONFLICTS).map((path) => (
            <span key={path} className="block wrap-anywhere">
              <code>{revealed(path)}</code>: {left.reasons[path]}
            </span>
          ))}
        </Callout>
      )}
      {changes.uncovered.map((note) => (
        <p key={note} className="text-xs wrap-anywhere text-muted">
          {note}
        </p>
      ))}
    </section>
  );
}

function FileRow({ which, file }: { which: Which; file: ChangedFile }) {
  return (
    <Fold
      summaryClassName="h-9 w-full pr-11 pl-3 hover:bg-hover"
      summary={
        <>
          <span title={file.path} className="flex-1 truncate font-mono text-xs">
            {revealed(file.path)}
          </span>
          <Badge tone={file.undone ? "neutral" : TONES[file.change]}>
            {file.undone ? "undone" : file.change}
          </Badge>
        </>
      }
    >
      <Difference which={which} path={file.path} />
    </Fold>
  );
}

function Difference({ which, path }: { which: Which; path: string }) {
  const query = useRead("task.changes", { ...which, paths: [path], diffs: true });
  return (
    <Loaded query={query}>
      {({ files: [file] }) => (
        <>
          {file?.note && <p className="border-t px-3 py-2 text-xs text-muted">{file.note}</p>}
          {file?.diff && <FileDiff diff={file.diff} className="border-t" />}
        </>
      )}
    </Loaded>
  );
}
