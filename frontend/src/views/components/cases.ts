/** What the forms that make held-out cases share. */
import { gateway } from "@/gateway/connection";
import { base64, UPLOAD_CHUNK_BYTES } from "@/gateway/transfer";
import type { CaseFileUpload, CasesAdded } from "@/protocol/generated";
import { count } from "@/text/format";
import { notify } from "@/ui/Toasts";

const MAX_FILE_BYTES = 50 * 1024 * 1024;

export function notifyAdded({ added, live_failures = [] }: CasesAdded): void {
  const title = added ? `${count(added, "held-out case")} added` : "That is held out already";
  const failed = `The live version fails ${count(live_failures.length, "case")}, and is flagged`;
  notify({ title: live_failures.length ? `${title}. ${failed}` : title });
}

/** Upload the files of a form's field, and return them as a case's `files`. */
export async function uploadCaseFiles(chosen: FormDataEntryValue[]): Promise<Record<string, unknown>> {
  const files: Record<string, unknown> = {};
  for (const file of chosen) {
    if (typeof file === "string" || !file.name) continue;
    if (file.size > MAX_FILE_BYTES) throw new Error(`${file.name} is larger than 50 MB.`);
    let last: CaseFileUpload | undefined;
    for (let offset = 0; !last?.file; offset += UPLOAD_CHUNK_BYTES) {
      last = await gateway.call("extension.files.upload", {
        data: await base64(file.slice(offset, offset + UPLOAD_CHUNK_BYTES)),
        upload_id: last?.upload_id,
        offset,
        final: offset + UPLOAD_CHUNK_BYTES >= file.size,
      });
    }
    files[file.name] = last.file;
  }
  return files;
}
