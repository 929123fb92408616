import { call, get } from "./client";
import { docPath } from "./documents";
import type { ClientList, DryRun, Operation, Rollout, RolloutPlan } from "./openapi";
import type { Body, Content, DocId } from "./types";

/** The console always fills in every part of a plan. */
export type Plan = Required<RolloutPlan>;

export const clientsOf = (doc: DocId) => get<ClientList>(docPath(doc, "clients"));

/** Returns the text that a rollout serves to its canaries, or undefined once the rollout has been promoted. */
export async function candidateOf(doc: DocId): Promise<Content | undefined> {
  const { content, format } = await get<Rollout>(docPath(doc, "rollout"));
  return content === undefined ? undefined : { text: content, format };
}

export interface Write {
  doc: DocId;
  /** Absent for a deletion. */
  next?: Content;
  /** If this is set, the write starts a rollout instead of publishing to everyone. */
  plan?: Plan;
  ifVersion?: number;
  message?: string;
}

export function requestFor({ doc, next, plan, ifVersion, message }: Write) {
  const content = { content: next?.text, format: next?.format };
  if (!plan) {
    const op: Operation = { ...doc, op: next ? "put" : "delete", ...content, ifVersion };
    return { path: ["txn"], body: { message, ops: [op] } satisfies Body<"transact"> };
  }
  const headers: Record<string, string> = ifVersion ? { "If-Match": `"${ifVersion}"` } : {};
  return {
    path: docPath(doc, "rollout"),
    body: { ...plan, ...content } satisfies Body<"startRollout">,
    query: { message },
    headers,
  };
}

export function dryRun(write: Write) {
  const { path, body } = requestFor(write);
  return call<DryRun>("POST", path, { body, query: { "dry-run": "true" } });
}
