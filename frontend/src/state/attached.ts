/** The files attached to a draft. They are listed in local storage, and their bytes are in IndexedDB. */
import { newKey } from "@/protocol/client";
import { FILES_DATABASE, stored } from "./stored";

export interface Attached {
  key: string;
  name: string;
  size: number;
}

const NONE: Attached[] = [];
const STORE = "files";
/** Where the browser keeps no database, a file still lasts as long as the page. */
const inMemory = new Map<string, File>();

export const attachedTo = (draftName: string) => stored(`attached:${draftName}`, NONE);

export function addFiles(draftName: string, files: File[]): void {
  const added = files.map((file) => {
    const key = newKey();
    inMemory.set(key, file);
    void inStore((store) => store.put(file, key));
    return { key, name: file.name, size: file.size };
  });
  attachedTo(draftName).set([...attachedTo(draftName).get(), ...added]);
}

export function removeFiles(draftName: string, gone: Attached[]): void {
  for (const { key } of gone) {
    inMemory.delete(key);
    void inStore((store) => store.delete(key));
  }
  const list = attachedTo(draftName);
  const left = list.get().filter(({ key }) => !gone.some((each) => each.key === key));
  list.set(left.length ? left : NONE);
}

export async function fileOf({ key }: Attached): Promise<File> {
  const file = inMemory.get(key) ?? (await inStore<File>((store) => store.get(key)));
  if (!file) throw new Error("The browser no longer has it. Remove it, and attach it again.");
  return file;
}

/** Gives undefined on any failure. The database is not held open, which would block its removal. */
function inStore<T>(act: (store: IDBObjectStore) => IDBRequest<T>): Promise<T | undefined> {
  return new Promise<T>((resolve, reject) => {
    const opening = indexedDB.open(FILES_DATABASE);
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
    opening.onerror = reject;
    opening.onsuccess = () => {
      const transaction = opening.result.transaction(STORE, "readwrite");
      const request = act(transaction.objectStore(STORE));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = reject;
      opening.result.close();
    };
  }).catch(() => undefined);
}
