import { signal } from "@preact/signals";
import type { Loaded } from "../ui/hooks";

/**
 * Data that is loaded once for all pages. It keeps its last value during a reload, and a late reply never replaces a
 * newer one.
 */
export function shared<T>(load: () => Promise<T>): Loaded<T> {
  const state = signal<{ data?: T; error?: unknown; fresh: boolean }>({ fresh: false });
  let asked = 0;
  return {
    get data() {
      return state.value.data;
    },
    get error() {
      return state.value.error;
    },
    get fresh() {
      return state.value.fresh;
    },
    reload() {
      const round = ++asked;
      state.value = { ...state.peek(), fresh: false };
      load().then(
        (data) => round === asked && (state.value = { data, fresh: true }),
        (error: unknown) => round === asked && (state.value = { ...state.peek(), error, fresh: true }),
      );
    },
  };
}
