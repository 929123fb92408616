import { signal } from "@preact/signals";
import { listNamespaces } from "../api/documents";

export const namespaces = signal<{ names?: string[]; error?: unknown }>({});

let asked = 0;

export function refreshNamespaces() {
  const round = ++asked;
  listNamespaces().then(
    (names) => round === asked && (namespaces.value = { names }),
    (error: unknown) => round === asked && (namespaces.value = { ...namespaces.value, error }),
  );
}
