import { computed, signal } from "@preact/signals";
import { type Content, type DocId, type Snapshot, nameOf, sameContent } from "../api/types";
import { login } from "./session";
import { onStored, readStored, storagePrefix, writeStored } from "./storage";

/** An unpublished edit, with the version that it started from. */
export interface Draft extends Content {
  doc: DocId;
  base: Snapshot;
  /** The id of the proposal that was made from this draft. Another edit clears it. */
  proposal?: string;
}

const kind = "draft ";
const ownPrefix = () => `${kind}${login.get()?.name} `;
const keyOf = (doc: DocId) => ownPrefix() + nameOf(doc);

function storedKeys() {
  try {
    return Object.keys(localStorage)
      .filter((key) => key.startsWith(storagePrefix + kind))
      .map((key) => key.slice(storagePrefix.length));
  } catch {
    return [];
  }
}

const all = signal<Record<string, Draft | undefined>>(
  Object.fromEntries(storedKeys().map((key) => [key, readStored<Draft>(key)])),
);
const unwritten = new Set<string>();
let writing: number | undefined;

/** Set while some draft could not be stored, and so exists only in this tab. */
export const draftsAtRisk = signal(false);
export const drafts = computed(() =>
  Object.entries(all.value).flatMap(([key, draft]) => (draft && key.startsWith(ownPrefix()) ? [draft] : [])),
);
export const draftOf = (doc: DocId) => all.value[keyOf(doc)];

function flush() {
  clearTimeout(writing);
  writing = undefined;
  for (const key of unwritten) {
    if (writeStored(key, all.value[key]) || !all.value[key]) unwritten.delete(key);
  }
  draftsAtRisk.value = unwritten.size > 0;
}

function put(doc: DocId, draft?: Draft) {
  all.value = { ...all.value, [keyOf(doc)]: draft };
  unwritten.add(keyOf(doc));
  writing ??= setTimeout(flush, 300);
}

/** Saves an edit, or drops the draft if the edit has made it equal to its base again. */
export function saveDraft(doc: DocId, base: Snapshot, { text, format }: Content) {
  put(doc, base.exists && sameContent(base, { text, format }) ? undefined : { doc, base, text, format });
}

export function markProposed(doc: DocId, proposal: string) {
  const draft = draftOf(doc);
  put(doc, draft && { ...draft, proposal });
}

export function dropDraft(doc: DocId) {
  put(doc);
  flush();
}

// All tabs share one draft of a document, so that none silently overwrites another's.
onStored((key) => {
  if (key.startsWith(kind) && !unwritten.has(key)) all.value = { ...all.value, [key]: readStored<Draft>(key) };
});
document.addEventListener("visibilitychange", flush);
addEventListener("beforeunload", (event) => {
  flush();
  if (draftsAtRisk.value) event.preventDefault();
});
