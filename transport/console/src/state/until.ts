import { effect } from "@preact/signals";

/** Evaluates a function again whenever its signals change, and resolves once it gives a value. */
export function until<T>(probe: () => T | undefined) {
  let stop: () => void;
  return new Promise<T>((resolve) => {
    stop = effect(() => {
      const value = probe();
      if (value !== undefined) resolve(value);
    });
  }).finally(() => stop());
}
