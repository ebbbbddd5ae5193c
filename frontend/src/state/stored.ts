import { useSyncExternalStore } from "react";

/** A value that outlives the page, and that every tab shares. */
interface Stored<T> {
  get(): T;
  set(value: T): void;
  watch(watcher: () => void): () => void;
}

const PREFIX = "agentevolver:";
const known = new Map<string, Stored<unknown>>();

/** Return the one `Stored` of this name. Setting it to `initial` removes it from storage. */
export function stored<T>(name: string, initial: T): Stored<T> {
  if (!known.has(name)) known.set(name, create(PREFIX + name, initial));
  return known.get(name) as Stored<T>;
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
    set(value) {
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
