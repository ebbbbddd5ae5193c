import { useSyncExternalStore } from "react";

/** A value that outlives the page, and that every tab shares. */
interface Stored<T> {
  get(): T;
  set(value: T): void;
  reset(): void;
  watch(watcher: () => void): () => void;
}

const PREFIX = "agentevolver:";
export const FILES_DATABASE = `${PREFIX}files`;
const known = new Map<string, Stored<unknown>>();
let storing = true;

/** Return the one `Stored` of this name. Setting it to `initial` removes it from storage. */
export function stored<T>(name: string, initial: T): Stored<T> {
  if (!known.has(name)) known.set(name, create(PREFIX + name, initial));
  return known.get(name) as Stored<T>;
}

/** Remove every value but those named, and every attached file. */
export function forgetAllBut(...names: string[]): void {
  for (const key of Object.keys(localStorage)) {
    if (key.startsWith(PREFIX) && !names.includes(key.slice(PREFIX.length))) localStorage.removeItem(key);
  }
  for (const [name, value] of known) if (!names.includes(name)) value.reset();
  globalThis.indexedDB?.deleteDatabase(FILES_DATABASE);
}

/** Let this page write nothing more, since what it holds belongs to someone who has left. */
export function stopStoring(): void {
  storing = false;
}

export function useStored<T>(value: Stored<T>): T {
  return useSyncExternalStore(value.watch, value.get);
}

function create<T>(key: string, initial: T): Stored<T> {
  const watchers = new Set<() => void>();
  let current = read(key, initial);
  const adopt = (value: T) => {
    current = value;
    for (const watcher of watchers) watcher();
  };
  addEventListener("storage", (event) => {
    if (event.key === key || event.key === null) adopt(read(key, initial));
  });
  return {
    get: () => current,
    reset: () => adopt(initial),
    set(value) {
      if (!storing) return;
      try {
        if (value === initial) localStorage.removeItem(key);
        else localStorage.setItem(key, JSON.stringify(value));
      } catch {
        // Storage is full or switched off. The value still lasts as long as the page.
      }
      adopt(value);
    },
    watch(watcher) {
      watchers.add(watcher);
      return () => watchers.delete(watcher);
    },
  };
}

function read<T>(key: string, initial: T): T {
  try {
    return JSON.parse(localStorage.getItem(key) ?? "null") ?? initial;
  } catch {
    return initial;
  }
}
