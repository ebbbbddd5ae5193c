import { ArrowLeft, Download, File, FileSymlink, Folder, FolderOpen, X } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { useOnce, useRead } from "@/gateway/queries";
import { download, save } from "@/gateway/transfer";
import { chatAt, filesAt } from "@/shell/addresses";
import { size } from "@/text/format";
import { baseName, parentOf } from "@/text/paths";
import { Button, IconButton } from "@/ui/Button";
import { Empty, Loaded } from "@/ui/States";
import { notifyFailure } from "@/ui/Toasts";
import { Preview } from "./Preview";

const ICONS = { directory: Folder, file: File, symlink: FileSymlink, other: File };

/** A folder, if `path` is empty or ends in a slash, and otherwise a file. */
export default function Files({ sessionId, path }: { sessionId: string; path: string }) {
  const isFolder = path === "" || path.endsWith("/");
  const parent = parentOf(path.replace(/\/$/, ""));
  const saving = useOnce({
    mutationFn: async () => save(baseName(path), await download(sessionId, path)),
    onError: notifyFailure,
  });
  return (
    <>
      <div className="flex h-10 shrink-0 items-center gap-1 border-b px-2">
        {path && (
          <IconButton
            small
            icon={ArrowLeft}
            label="Up one folder"
            onClick={() => navigate(filesAt(sessionId, parent && `${parent}/`))}
          />
        )}
        <h2 className="flex-1 truncate px-1.5 font-medium">{path || "Workspace"}</h2>
        {!isFolder && (
          <IconButton
            small
            icon={Download}
            label="Download"
            busy={saving.isPending}
            onClick={() => saving.mutate()}
          />
        )}
        <IconButton small icon={X} label="Close the files" onClick={() => navigate(chatAt(sessionId))} />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and a keyboard must be able to scroll it */}
      <div key={path} tabIndex={0} className="relative flex-1 overflow-y-auto -outline-offset-2">
        {isFolder ? (
          <div className="p-2">
            <Entries sessionId={sessionId} path={path} offset={0} />
          </div>
        ) : (
          <Preview sessionId={sessionId} path={path} />
        )}
      </div>
    </>
  );
}

function Entries({ sessionId, path, offset }: { sessionId: string; path: string; offset: number }) {
  const tree = useRead("workspace.tree", { session_id: sessionId, path: path || ".", offset });
  const [more, setMore] = useState(false);
  return (
    <Loaded query={tree}>
      {({ entries, next_offset }) => (
        <>
          {entries.length === 0 && (
            <Empty icon={FolderOpen} title="No files here">
              Attach a file to a message, or ask the agent to write one.
            </Empty>
          )}
          {entries.map((entry) => {
            const Icon = ICONS[entry.kind];
            const isFolder = entry.kind === "directory";
            return (
              <Link
                key={entry.path}
                href={filesAt(sessionId, isFolder ? `${entry.path}/` : entry.path)}
                className="flex h-8 items-center gap-2 rounded-md px-2 -outline-offset-2 hover:bg-hover"
              >
                <Icon className={isFolder ? "text-accent" : "text-muted"} />
                <span className="flex-1 truncate">{baseName(entry.path)}</span>
                {!isFolder && (
                  <span className="text-xs text-muted tabular-nums">{size(entry.size_bytes)}</span>
                )}
              </Link>
            );
          })}
          {next_offset !== null &&
            (more ? (
              <Entries sessionId={sessionId} path={path} offset={next_offset} />
            ) : (
              <Button small variant="ghost" className="w-full" onClick={() => setMore(true)}>
                Show more
              </Button>
            ))}
        </>
      )}
    </Loaded>
  );
}
