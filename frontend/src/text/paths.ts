const ORIGIN = "https://relative.invalid";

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

export const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));
