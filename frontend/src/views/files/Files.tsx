import { ArrowLeft, Download, File, FileSymlink, Folder, FolderDown, FolderOpen, X } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { connected } from "@/gateway/parts";
import { useOnce, useRead } from "@/gateway/queries";
import { download, save } from "@/gateway/transfer";
import { filesAt } from "@/shell/addresses";
import { size } from "@/text/format";
import { baseName, parentOf } from "@/text/paths";
import { Button, IconButton } from "@/ui/Button";
import { Empty, Loaded } from "@/ui/States";
import { notifyFailure } from "@/ui/Toasts";
import { Preview } from "./Preview";

const ICONS = { directory: Folder, file: File, symlink: FileSymlink, other: File };

const focus = (element: HTMLElement | null) => element?.focus();

interface Props {
  sessionId: string;
  path: string;
  onClose(): void;
}

/** A folder or a file of the workspace. Unless the path ends in a slash, the server is asked which it is. */
export default function Files({ sessionId, path, onClose }: Props) {
  const bare = path.replace(/\/$/, "");
  const unsure = path !== "" && path === bare;
  const listing = useRead("workspace.tree", { session_id: sessionId, path, offset: 0 }, { enabled: unsure });
  const isFolder = !unsure || listing.isSuccess;
  const parent = parentOf(bare);
  const saving = useOnce({
    async mutationFn() {
      if (!isFolder) return save(baseName(path), await download(sessionId, path));
      const { zipFolder } = await connected().then(() => import("./archive"));
      save(`${baseName(bare) || "workspace"}.zip`, await zipFolder(sessionId, bare && `${bare}/`));
    },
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
        {/* The link that led here is gone, so the focus moves to what it opened. */}
        <h2 key={path} ref={focus} tabIndex={-1} className="flex-1 truncate px-1.5 font-medium outline-none">
          {path || "Workspace"}
        </h2>
        <IconButton
          small
          icon={isFolder ? FolderDown : Download}
          label={isFolder ? "Download this folder" : "Download"}
          busy={saving.isPending}
          onClick={() => saving.mutate()}
        />
        <IconButton small icon={X} label="Close the files" onClick={onClose} />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and a keyboard must be able to scroll it */}
      <div key={path} tabIndex={0} className="relative flex-1 overflow-y-auto -outline-offset-2">
        {isFolder ? (
          <div className="p-2">
            <Entries sessionId={sessionId} path={path} offset={0} />
          </div>
        ) : (
          listing.isFetched && <Preview sessionId={sessionId} path={path} />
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
