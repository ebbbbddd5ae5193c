import { Zip, ZipDeflate } from "fflate";
import { gateway } from "@/gateway/connection";
import { download } from "@/gateway/transfer";
import type { FileEntry, FileTree } from "@/protocol/generated";
import { count, size } from "@/text/format";

/** The archive is put together in the page's memory. */
const MAX_BYTES = 500_000_000;
const MAX_ENTRIES = 10_000;
const DEEPEST = 32;

/** A folder's files as a ZIP archive. Links are left out, since they may lead anywhere. */
export async function zipFolder(sessionId: string, folder: string): Promise<Blob> {
  const pieces: Uint8Array<ArrayBuffer>[] = [];
  const zip = new Zip((error, piece) => {
    if (error) throw error;
    pieces.push(piece as Uint8Array<ArrayBuffer>);
  });
  for (const { path } of await filesIn(sessionId, folder)) {
    // Some programs would unpack a backslash as a folder's end, and so `..\` outside the target.
    const file = new ZipDeflate(path.slice(folder.length).replaceAll("\\", "_"));
    zip.add(file);
    file.push(new Uint8Array(await (await download(sessionId, path)).arrayBuffer()), true);
  }
  zip.end();
  return new Blob(pieces);
}

async function filesIn(session_id: string, folder: string): Promise<FileEntry[]> {
  const entries: FileEntry[] = [];
  for (let offset: number | null = 0; offset !== null; ) {
    const page: FileTree = await gateway.call("workspace.tree", {
      session_id,
      path: folder || ".",
      depth: DEEPEST,
      offset,
    });
    entries.push(...page.entries);
    if (entries.length > MAX_ENTRIES || entries.reduce((sum, each) => sum + each.size_bytes, 0) > MAX_BYTES) {
      throw new Error(
        `This folder has over ${count(MAX_ENTRIES, "file")} or ${size(MAX_BYTES)}. Download it in parts.`,
      );
    }
    offset = page.next_offset;
  }
  return entries.filter((entry) => entry.kind === "file");
}
