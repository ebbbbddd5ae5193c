import { gateway } from "@/gateway/connection";
import { base64, upload } from "@/gateway/transfer";
import type { ImageInput } from "@/protocol/generated";
import { type Attached, fileOf } from "@/state/attached";
import { notify } from "@/ui/Toasts";

const FOLDER = "uploads";
const VISIBLE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const SIGNATURE = /^(\x89PNG|\xff\xd8\xff|GIF8|RIFF[\s\S]{4}WEBP)/;
/** In base64 and beside the text, they must fit in one command. */
const MAX_INLINE_BYTES = 2_500_000;
const MAX_INLINE_IMAGES = 20;

/** Put files in the workspace. Returns a line that tells the agent where, and the images it should see. */
export async function attach(
  sessionId: string,
  files: Attached[],
): Promise<{ line: string; images: ImageInput[] }> {
  if (!files.length) return { line: "", images: [] };
  const taken = await gateway.call("workspace.tree", { session_id: sessionId, path: FOLDER }).then(
    ({ entries }) => new Set(entries.map((entry) => entry.path)),
    () => new Set<string>(),
  );
  const [paths, images]: [string[], ImageInput[]] = [[], []];
  let roomBytes = MAX_INLINE_BYTES;
  for (const attached of files) {
    const path = freePath(attached.name, taken);
    taken.add(path);
    paths.push(`\`${path}\``);
    const file = await uploaded(sessionId, path, attached);
    if (!VISIBLE_TYPES.includes(file.type) || file.size > roomBytes || images.length >= MAX_INLINE_IMAGES)
      continue;
    if (await isImage(file)) {
      roomBytes -= file.size;
      images.push({ media_type: file.type, data: await base64(file) });
    } else {
      const detail = "It is in the workspace, but is not shown to the model.";
      notify({ tone: "warning", title: `${file.name} is not a readable image`, detail });
    }
  }
  return { line: `Attached: ${paths.join(", ")}`, images };
}

async function uploaded(sessionId: string, path: string, attached: Attached): Promise<File> {
  try {
    const file = await fileOf(attached);
    await upload(sessionId, path, file);
    return file;
  } catch (error) {
    throw new Error(`${attached.name}: ${(error as Error).message}`);
  }
}

/** A file's type comes from its name, and one bad image would have the whole message refused. */
async function isImage(file: File): Promise<boolean> {
  const bitmap = await createImageBitmap(file).catch(() => null);
  bitmap?.close();
  return (
    bitmap !== null &&
    SIGNATURE.test(String.fromCharCode(...new Uint8Array(await file.slice(0, 12).arrayBuffer())))
  );
}

/** Every pasted screenshot is called image.png, and none should replace another. */
function freePath(name: string, taken: Set<string>): string {
  let path = `${FOLDER}/${name}`;
  for (let copy = 2; taken.has(path); copy++) path = `${FOLDER}/${name.replace(/(\.\w+)?$/, `-${copy}$1`)}`;
  return path;
}
