const ORIGIN = "https://relative.invalid";
const SESSION_ID = /^s_\w{12,}$/;

/** Resolve an address that is relative to the file `from`. Any other kind of address gives null. */
export function resolvePath(from: string, address: string): string | null {
  if (!address || address.startsWith("#")) return null;
  try {
    const url = new URL(address, `${ORIGIN}/${from.split("/").map(encodeURIComponent).join("/")}`);
    return url.origin === ORIGIN ? decodeURIComponent(url.pathname.slice(1)) : null;
  } catch {
    return null;
  }
}

/**
 * Make a resolved path relative to the workspace at `root`, if it began there. A fork's earlier replies
 * name the folder of the session that it came from, which lies beside its own.
 */
export function withinWorkspace(root: string, path: string): string {
  const [absolute, beside] = [`/${path}/`, `${parentOf(root)}/`];
  const folder = absolute.startsWith(beside) ? absolute.slice(beside.length).split("/")[0] : undefined;
  const isOurs =
    folder === baseName(root) || [folder, baseName(root)].every((name) => SESSION_ID.test(name ?? ""));
  return isOurs ? path.slice(`${beside}${folder}`.length) : path;
}

export const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));
