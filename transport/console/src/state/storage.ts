import { signal } from "@preact/signals";

/** Clusters behind one proxy share an origin, and must not share a login or drafts. */
export const storagePrefix = `keelson ${location.pathname} `;

export function readStored<T>(name: string): T | undefined {
  try {
    return (JSON.parse(localStorage.getItem(storagePrefix + name) ?? "null") as T | null) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Returns false if the browser's storage is full or turned off. */
export function writeStored(name: string, value: unknown): boolean {
  try {
    if (value === undefined) localStorage.removeItem(storagePrefix + name);
    else localStorage.setItem(storagePrefix + name, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** Calls the listener when another tab changes the storage. */
export function onStored(listener: (name: string) => void) {
  addEventListener("storage", ({ key }) => {
    if (key?.startsWith(storagePrefix)) listener(key.slice(storagePrefix.length));
  });
}

/** A value that outlives the tab, and that all tabs share. */
export function persistent<T>(name: string) {
  const current = signal(readStored<T>(name));
  onStored((changed) => {
    if (changed === name) current.value = readStored<T>(name);
  });
  return {
    get: () => current.value,
    set(value: T | undefined) {
      writeStored(name, value);
      current.value = value;
    },
  };
}
