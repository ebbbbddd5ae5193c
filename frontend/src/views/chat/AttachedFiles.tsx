import { Upload, X } from "lucide-react";
import { useEffect, useState } from "react";
import { addFiles, attachedTo, removeFiles } from "@/state/attached";
import { useStored } from "@/state/stored";
import { size } from "@/text/format";
import { IconButton } from "@/ui/Button";
import { focusComposer } from "./focus";

/** The files that go with a draft. One that is dropped anywhere on the page joins them. */
export function AttachedFiles({ draftName }: { draftName: string }) {
  const files = useStored(attachedTo(draftName));
  return (
    <>
      <DropTarget draftName={draftName} />
      {files.length > 0 && (
        <ul aria-label="Attachments" className="flex flex-wrap gap-1.5 px-2.5 pt-2.5">
          {files.map((file) => (
            <li
              key={file.key}
              className="flex max-w-full items-center gap-1.5 rounded-md border bg-sunken pl-2 text-xs"
            >
              <span className="truncate font-medium">{file.name}</span>
              <span className="shrink-0 text-muted">{size(file.size)}</span>
              <IconButton
                small
                icon={X}
                label={`Remove ${file.name}`}
                onClick={() => {
                  removeFiles(draftName, [file]);
                  focusComposer();
                }}
              />
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

function DropTarget({ draftName }: { draftName: string }) {
  const [over, setOver] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    function onDrag(event: DragEvent) {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setOver(event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null));
      if (event.type === "drop") addFiles(draftName, [...event.dataTransfer.files]);
    }
    for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, onDrag, listening);
    return () => listening.abort();
  }, [draftName]);
  if (!over) return null;
  return (
    <div className="pointer-events-none fixed inset-0 z-40 grid place-items-center bg-scrim">
      <p className="popup flex items-center gap-2 px-5 py-4 text-base font-medium">
        <Upload className="text-accent" />
        Drop to attach
      </p>
    </div>
  );
}
