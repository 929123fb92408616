// The shapes of transport/native/openapi.yaml. Values of keys are always strings, so no number is ever rounded.

export const formats = ["yaml", "properties", "json", "toml", "hocon", "dotenv", "text", "binary"] as const;
export type Format = (typeof formats)[number];
export const hasKeys = (format: Format) => format !== "text" && format !== "binary";
export type Role = "reader" | "editor" | "admin";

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

/** Each step of a rollout gives a document a new version with the same text, which overtakes nobody's edit. */
export const onlyTouched = (base: Snapshot, later: Snapshot) =>
  base.exists && later.exists && later.version > base.version && sameContent(base, later);

export interface Version {
  version: number;
  author: string;
  time: string;
  message: string;
  deleted: boolean;
  format: Format;
  size: number;
}

export type Listed = Version & { dataId: string };

/** A flat key. In a document with several parts or a condition, it has its part's number and condition. */
export interface PartKey {
  key: string;
  part?: number;
  condition?: string;
}

export const idOfKey = ({ part, condition, key }: PartKey) => JSON.stringify([part, condition, key]);

export interface Entry extends PartKey {
  value: string;
}

export interface KeyChange extends PartKey {
  change: "added" | "changed" | "removed";
  old?: string;
  new?: string;
}

export interface Fault {
  detail: string;
  line?: number;
  column?: number;
}

/** A key that breaks a rule of a schema. */
export interface Violation {
  document: string;
  line?: number;
  key: string;
  rule: string;
  problem: string;
}

/** A problem object. */
export interface Refusal extends Fault {
  code: string;
  violations?: Violation[];
}

export interface Written {
  version: number;
  warnings?: string[];
}

export interface Update {
  revision: number;
  reset?: boolean;
  changes: { version: number; deleted: boolean; format: Format; content: string }[];
}

export interface Grant {
  role: Role;
  scopes: string[];
}

export interface Me {
  name: string;
  grants: Grant[];
  address: string;
}

export interface Rule {
  public: boolean;
  allow: string[];
}
