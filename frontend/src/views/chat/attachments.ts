import { gateway } from "@/gateway/connection";
import { base64, upload } from "@/gateway/transfer";
import type { ImageInput } from "@/protocol/generated";

const FOLDER = "uploads";
const VISIBLE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/** In base64 and beside the text, they must fit in one command. */
const MAX_INLINE_BYTES = 2_500_000;
const MAX_INLINE_IMAGES = 20;

/** Put files in the workspace. Returns a line that tells the agent where, and the images it should see. */
export async function attach(
  sessionId: string,
  files: File[],
): Promise<{ line: string; images: ImageInput[] }> {
  if (!files.length) return { line: "", images: [] };
  const taken = await gateway.call("workspace.tree", { session_id: sessionId, path: FOLDER }).then(
    ({ entries }) => new Set(entries.map((entry) => entry.path)),
    () => new Set<string>(),
  );
  const [paths, images]: [string[], ImageInput[]] = [[], []];
  let roomBytes = MAX_INLINE_BYTES;
  for (const file of files) {
    const path = freePath(file.name, taken);
    taken.add(path);
    paths.push(`\`${path}\``);
    await upload(sessionId, path, file);
    if (VISIBLE_TYPES.includes(file.type) && file.size <= roomBytes && images.length < MAX_INLINE_IMAGES) {
      roomBytes -= file.size;
      images.push({ media_type: file.type, data: await base64(file) });
    }
  }
  return { line: `Attached: ${paths.join(", ")}`, images };
}

/** Every pasted screenshot is called image.png, and none should replace another. */
function freePath(name: string, taken: Set<string>): string {
  let path = `${FOLDER}/${name}`;
  for (let copy = 2; taken.has(path); copy++) path = `${FOLDER}/${name.replace(/(\.\w+)?$/, `-${copy}$1`)}`;
  return path;
}
