import { effect } from "@preact/signals";

/** Resolves once a reading of signals gives a value. */
export function until<T>(probe: () => T | undefined) {
  let stop: () => void;
  return new Promise<T>((resolve) => {
    stop = effect(() => {
      const value = probe();
      if (value !== undefined) resolve(value);
    });
  }).finally(() => stop());
}
