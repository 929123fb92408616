// The console's own types, and helpers for those of the API. The API's types are in openapi.ts, which `npm run
// generate` writes from transport/native/openapi.yaml. The value of a key is always a string, so no number is ever
// rounded.

import type { Format, PartKey, Problem, operations } from "./openapi";

type JsonIn<Message> = Message extends { content: { "application/json": infer Json } } ? Json : never;

/** The JSON that an operation answers with when it succeeds. `Id` is its operationId in the description. */
export type Reply<Id extends keyof operations> = JsonIn<operations[Id]["responses"][200]>;

/** The JSON that an operation takes as its request body. */
export type Body<Id extends keyof operations> = JsonIn<NonNullable<operations[Id]["requestBody"]>>;

/** The server's error codes, and `unreachable`, which the console uses when no answer came from a node. */
export type ErrorCode = Problem["code"] | "unreachable";

/** The parts of an error reply that the console shows. */
export type Refusal = Omit<Problem, "title" | "status" | "code"> & { code: ErrorCode };

// It is a record so that the console does not compile while it lacks one of the API's formats.
const everyFormat: Record<Format, null> = {
  yaml: null,
  properties: null,
  json: null,
  toml: null,
  hocon: null,
  dotenv: null,
  text: null,
  binary: null,
};

/** Every format, in the order in which menus list them. */
export const formats = Object.keys(everyFormat) as Format[];
export const hasKeys = (format: Format) => format !== "text" && format !== "binary";
export interface DocId {
  namespace: string;
  dataId: string;
}

export const nameOf = (doc: DocId) => `${doc.namespace}/${doc.dataId}`;

export function parseName(name: string): DocId | undefined {
  const [, namespace, dataId] = /^([^/]+)\/([^/]+)$/.exec(name.trim()) ?? [];
  return namespace && dataId ? { namespace, dataId } : undefined;
}

export interface Content {
  /** Base64 if the format is binary. */
  text: string;
  format: Format;
}

export const sameContent = (a: Content, b: Content) => a.text === b.text && a.format === b.format;

/** A document at one moment. One that does not exist has no text. */
export interface Snapshot extends Content {
  version: number;
  exists: boolean;
}

/** The `ifVersion` of a write that builds on a snapshot. */
export const conditionOf = (snapshot: Snapshot) => (snapshot.exists ? snapshot.version : 0);

/**
 * Reports whether a later version has the same content. Each step of a rollout makes such a version, and it does not
 * conflict with anyone's edit.
 */
export const isSameContentLater = (base: Snapshot, later: Snapshot) =>
  base.exists && later.exists && later.version > base.version && sameContent(base, later);

/** A flat key. In a document that has several parts or a condition, it also has its part's number and condition. */
export type KeyLocation = Omit<PartKey, "value">;

export const idOfKey = ({ part, condition, key }: KeyLocation) => JSON.stringify([part, condition, key]);
