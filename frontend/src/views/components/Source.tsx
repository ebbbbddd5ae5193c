import { FileCode } from "lucide-react";
import { useRead } from "@/gateway/queries";
import type { VersionKey } from "@/shell/addresses";
import { Code, extensionOf } from "@/text/Code";
import { CopyButton } from "@/ui/CopyButton";
import { Loaded } from "@/ui/States";

export function Source({ id }: { id: VersionKey }) {
  return (
    <Loaded query={useRead("extension.source", id)}>
      {({ files }) => (
        <div className="space-y-3">
          {Object.entries(files).map(([path, text]) => (
            <div key={path} className="card">
              <div className="flex h-10 items-center gap-2 border-b bg-sunken pr-1.5 pl-3">
                <FileCode className="text-muted" />
                <span className="flex-1 truncate font-mono text-xs font-medium">{path}</span>
                <CopyButton text={text} label={`Copy ${path}`} />
              </div>
              {/* A reviewer must be able to read every character, however long the file or its lines. */}
              <Code wrap whole text={text} language={extensionOf(path)} className="px-4 py-3" />
            </div>
          ))}
        </div>
      )}
    </Loaded>
  );
}
