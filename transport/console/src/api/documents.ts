import { toBase64 } from "../text/binary";
import { call, get, getAll, read, textOf } from "./client";
import type { Diff, Fault, Format, KeyEdit, ListedDocument, PartKey, Update } from "./openapi";
import { type Body, type Content, type DocId, type Reply, type Snapshot, hasKeys, nameOf, sameContent } from "./types";
import type { Query } from "./url";

export const docPath = (doc: DocId, ...rest: string[]) => ["docs", doc.namespace, doc.dataId, ...rest];

export const listNamespaces = async () => (await getAll<string>(["docs"], "namespaces")).items;
export const listDocuments = (namespace: string) => getAll<ListedDocument>(["docs", namespace], "documents");
export const listDeletedNamespaces = async () =>
  (await getAll<string>(["docs"], "namespaces", { deleted: "true" })).items;
export const listDeleted = async (namespace: string) =>
  (await getAll<ListedDocument>(["docs", namespace], "documents", { deleted: "true" })).items;
export const historyOf = async (doc: DocId) => (await get<Reply<"history">>(docPath(doc, "history"))).versions;
export const keyChanges = async (doc: DocId, query: Query) => (await get<Diff>(docPath(doc, "diff"), query)).keys;

/** Turns an update from the watch of one document into a snapshot of that document. */
export function snapshotIn({ changes: [change], revision }: Update): Snapshot {
  if (!change || change.deleted || "view" in change)
    return { exists: false, version: revision, text: "", format: "text" };
  return { exists: true, version: change.version, text: change.content, format: change.format };
}

/** Reads a document through the watch route, which without `after` answers at once, even if the document is absent. */
export async function current(doc: DocId, consistency: "local" | "linearizable" = "local") {
  return snapshotIn(await get<Update>(["watch"], { doc: nameOf(doc), consistency }));
}

export async function contentAt(doc: DocId, version?: number): Promise<Content> {
  const response = await read(docPath(doc), { version });
  const format = response.headers.get("Keelson-Format") as Format;
  return {
    format,
    text: format === "binary" ? toBase64(new Uint8Array(await response.arrayBuffer())) : await textOf(response),
  };
}

/** Returns undefined for a version that history no longer keeps. */
export async function keptContent(doc: DocId, version: number): Promise<Snapshot | undefined> {
  const kept = (await historyOf(doc)).some((known) => known.version === version);
  return kept ? { ...(await contentAt(doc, version)), version, exists: true } : undefined;
}

/** The result of the server's check of a text: its keys, or its first error. */
export interface Verdict {
  keys: PartKey[];
  warnings: string[];
  fault?: Fault;
}

// The last few results are cached, because the editor, the table and the publish dialog check the same texts.
let recent: (Content & { verdict: Verdict })[] = [];
const recall = (content: Content) => recent.find((known) => sameContent(known, content))?.verdict;

/** Has the server parse a text and make edits to it. Nothing is stored. */
export async function tryDraft(
  doc: DocId,
  content: { text: string; format?: Format },
  edits: KeyEdit[] = [],
): Promise<Content & { verdict: Verdict }> {
  const body = { content: content.text, format: content.format, edits } satisfies Body<"tryDraft">;
  const reply = await call<Reply<"tryDraft">>("POST", docPath(doc, "draft"), { body });
  if ("fault" in reply) {
    return {
      text: content.text,
      format: content.format ?? "text",
      verdict: { keys: [], warnings: [], fault: reply.fault },
    };
  }
  const keys = reply.parts ?? reply.keys.map(([key, value]) => ({ key, value }));
  const result = { text: reply.content, format: reply.format, verdict: { keys, warnings: reply.warnings ?? [] } };
  recent = [result, ...recent.slice(0, 3)];
  return result;
}

export const check = async (doc: DocId, content: Content) => recall(content) ?? (await tryDraft(doc, content)).verdict;

/** Returns the keys of a stored version. Unlike `check`, it needs only the role reader. */
export async function keysOf(doc: DocId, snapshot: Snapshot): Promise<PartKey[]> {
  if (!snapshot.exists || !hasKeys(snapshot.format)) return [];
  const known = recall(snapshot);
  if (known) return known.keys;
  type KeysByPart = Extract<Reply<"getKeys">, { keys: unknown[] }>;
  return (await get<KeysByPart>(docPath(doc, "keys"), { version: snapshot.version, parts: "true" })).keys;
}
