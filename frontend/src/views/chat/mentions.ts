/** `@file` in a message: completing the path, and sending the file along. The terminal's chat does the same. */
import { File, Folder } from "lucide-react";
import { type KeyboardEvent, type RefObject, useState } from "react";
import { flushSync } from "react-dom";
import { gateway } from "@/gateway/connection";
import { useRead } from "@/gateway/queries";
import type { AttachedText } from "@/protocol/generated";
import { baseName } from "@/text/paths";
import { useOptions } from "@/ui/Options";

const MENTION = /(?<!\S)@(?:"([^"\n]+)"|(\S+))/g;
const BEGUN = /(?<!\S)@("[^"\n]*|[^\s"]*)$/;
const MAX_OFFERED = 8;
const SEARCHED_DEPTH = 4;

export function mentionsIn(text: string): string[] {
  const paths = [...text.matchAll(MENTION)].map(
    ([, quoted, bare = ""]) => quoted ?? bare.replace(/[.,;:!?)]{1,9}$/, ""),
  );
  return [...new Set(paths)].filter(Boolean);
}

/** A mention that names no file, such as `@property`, is left as text. */
export async function readMentions(session_id: string, text: string): Promise<AttachedText[]> {
  const attachments = [];
  for (const path of mentionsIn(text)) {
    const name = await gateway
      .call("workspace.download", { session_id, path, max_bytes: 1 })
      .then(
        () => "read_file",
        () => gateway.call("workspace.tree", { session_id, path }).then(() => "list_dir"),
      )
      .catch(() => null);
    if (!name) continue;
    // Through the model's own tool, which masks secrets and knows documents.
    const read = await gateway.call("tool.call", { name, arguments: { path }, session_id });
    if (!read.success) throw new Error(`@${path}: ${read.message}`);
    attachments.push({ name: path, text: read.message });
  }
  return attachments;
}

/** Offer the workspace's paths for the mention that is being typed before the caret. */
export function useMentions(
  sessionId: string | undefined,
  box: RefObject<HTMLTextAreaElement | null>,
  text: string,
  setText: (text: string) => void,
) {
  const [caret, setCaret] = useState(0);
  const [dismissed, setDismissed] = useState<string>();
  const begun = sessionId && dismissed !== text ? BEGUN.exec(text.slice(0, caret)) : null;
  const typed = begun?.[1]?.replace(/^"/, "") ?? "";
  const wanted = baseName(typed).toLowerCase();
  const folder = typed.slice(0, typed.lastIndexOf("/") + 1);
  const params = { session_id: sessionId ?? "", path: folder || ".", depth: wanted ? SEARCHED_DEPTH : 1 };
  const tree = useRead("workspace.tree", params, { enabled: Boolean(begun) });

  function complete(path: string) {
    const [quote, isFolder] = [/\s/.test(path) ? '"' : "", path.endsWith("/")];
    const before = `${text.slice(0, begun?.index)}@${quote}${path}${isFolder ? "" : `${quote} `}`;
    flushSync(() => setText(before + text.slice(caret)));
    box.current?.setSelectionRange(before.length, before.length);
    setCaret(before.length);
  }

  const options = ((begun && tree.data?.entries) || [])
    .filter(({ path }) => baseName(path).toLowerCase().includes(wanted))
    .filter(({ path }) => wanted.startsWith(".") || !/(^|\/)\./.test(path.slice(folder.length)))
    .slice(0, MAX_OFFERED)
    .map(({ path, kind }) => {
      const label = kind === "directory" ? `${path}/` : path;
      return { key: path, icon: kind === "directory" ? Folder : File, label, pick: () => complete(label) };
    });
  const list = useOptions(options, typed);

  /** Returns whether the key was used. */
  function onKey(event: KeyboardEvent): boolean {
    if (!list.open) return false;
    if (event.key === "Escape") setDismissed(text);
    else if (event.key === "Tab" && !event.shiftKey) options[list.active]?.pick();
    else return list.onKey(event);
    event.preventDefault();
    return true;
  }

  return { list, onKey, followCaret: () => setCaret(box.current?.selectionStart ?? 0) };
}
