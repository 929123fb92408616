import { call, get } from "./client";
import { docPath } from "./documents";
import { type Content, type DocId, type Format, type KeyChange, type Refusal } from "./types";

/** Canaries are the clients that any one part selects. */
export interface Audience {
  percent: number;
  labels: string[];
  addresses: string[];
}

export type Plan = Audience & { threshold: number };

export interface Rollout extends DocId, Plan {
  id: number;
  state: "active" | "promoted" | "aborted";
  base: number;
  format: Format;
  author: string;
  approvedBy?: string;
  message: string;
  started: string;
  rejections: { client: string; reason: string; time: string }[];
  ended?: string;
  endedBy?: string;
  reason?: string;
}

export interface Client {
  name: string;
  address: string;
  protocol: string;
  labels: string;
  agent: string;
  user: string;
  node: string;
  connected: boolean;
  seen: string;
  /** 0 if it is no longer kept. */
  version: number;
  canary: boolean;
  status?: "applied" | "rejected";
  reason?: string;
  reportedVersion?: number;
}

export interface Preview {
  problem?: Refusal;
  reviewRequired: boolean;
  changes: (DocId & { version: number; deleted: boolean; format: Format; content: string; keys: KeyChange[] })[];
}

export interface Proposal {
  id: string;
  state: "open" | "approved" | "declined" | "withdrawn" | "renewed";
  author: string;
  /** The author, or whoever made the author's token. */
  person: string;
  message: string;
  time: string;
  changes: (DocId & { op: "put" | "delete" | "set-key" | "delete-key"; format?: Format; base: number })[];
  rollout?: Plan;
  stale: boolean;
  decidedBy?: string;
  decided?: string;
  comment?: string;
  renewedAs?: string;
  /** Only where one open proposal is asked for. */
  preview?: Preview;
}

export const clientsOf = (doc: DocId) => get<{ clients: Client[]; incomplete: string[] }>(docPath(doc, "clients"));

/** Returns nothing once the rollout has been promoted. */
export async function candidateOf(doc: DocId): Promise<Content | undefined> {
  const { content, format } = await get<Rollout & { content?: string }>(docPath(doc, "rollout"));
  return content === undefined ? undefined : { text: content, format };
}

export interface Write {
  doc: DocId;
  /** Absent for a deletion. */
  next?: Content;
  /** Makes it a rollout. */
  plan?: Plan;
  ifVersion?: number;
  message?: string;
}

export function requestFor({ doc, next, plan, ifVersion, message }: Write) {
  const content = { content: next?.text, format: next?.format };
  if (!plan) return { path: ["txn"], body: { message, ops: [{ ...doc, op: next ? "put" : "delete", ...content, ifVersion }] } };
  const headers: Record<string, string> = ifVersion ? { "If-Match": `"${ifVersion}"` } : {};
  return { path: docPath(doc, "rollout"), body: { ...plan, ...content }, query: { message }, headers };
}

export type DryRun = Preview & { affected: number; incomplete: string[] };

export function dryRun(write: Write) {
  const { path, body } = requestFor(write);
  return call<DryRun>("POST", path, { body, query: { "dry-run": "true" } });
}
