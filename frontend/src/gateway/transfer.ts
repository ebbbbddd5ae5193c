/** What is too large for one frame travels in pieces. */
import type { ExportPiece, PayloadChunk } from "@/protocol/generated";
import { gateway } from "./connection";

export const UPLOAD_CHUNK_BYTES = 512 * 1024;
/** Long enough for the browser to have begun saving. */
const SAVE_GRACE_MS = 60_000;

/** Read the whole of a payload whose event held only a preview. */
export async function readPayload<T>(sessionId: string, seq: number): Promise<T> {
  const pieces: string[] = [];
  for (let offset: number | null = 0; offset !== null; ) {
    const piece: PayloadChunk = await gateway.call("session.payload", {
      session_id: sessionId,
      seq_no: seq,
      offset,
    });
    pieces.push(piece.text);
    offset = piece.next_offset;
  }
  return JSON.parse(pieces.join(""));
}

export async function exportSession(sessionId: string, format: "jsonl" | "markdown"): Promise<Blob> {
  const pieces: string[] = [];
  let cursor: string | null = null;
  do {
    const piece: ExportPiece = await gateway.call("session.export", {
      session_id: sessionId,
      cursor,
      format,
    });
    pieces.push(piece.text);
    cursor = piece.next_cursor;
  } while (cursor);
  return new Blob(pieces);
}

export async function download(sessionId: string, path: string, maxBytes = Infinity): Promise<Blob> {
  const pieces: Uint8Array<ArrayBuffer>[] = [];
  for (let offset = 0; ; ) {
    const chunk = await gateway.call("workspace.download", { session_id: sessionId, path, offset });
    if (chunk.size_bytes > maxBytes) throw new Error("This file is too large to preview.");
    pieces.push(Uint8Array.from(atob(chunk.data), (character) => character.charCodeAt(0)));
    if (chunk.next_offset === null) return new Blob(pieces, { type: chunk.media_type });
    offset = chunk.next_offset;
  }
}

export async function upload(sessionId: string, path: string, file: Blob): Promise<void> {
  for (let offset = 0, final = false; !final; offset += UPLOAD_CHUNK_BYTES) {
    final = offset + UPLOAD_CHUNK_BYTES >= file.size;
    const data = await base64(file.slice(offset, offset + UPLOAD_CHUNK_BYTES));
    await gateway.call("workspace.upload", { session_id: sessionId, path, data, offset, final });
  }
}

export function dataUrl(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

export async function base64(blob: Blob): Promise<string> {
  return (await dataUrl(blob)).replace(/^[^,]*,?/, "");
}

export function save(name: string, content: Blob): void {
  // A blob's address has this page's origin, so with its own type an HTML or SVG file could run as us.
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVE_GRACE_MS);
}
