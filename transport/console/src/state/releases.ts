import { effect, untracked } from "@preact/signals";
import { get } from "../api/client";
import type { Proposal, Rollout, SchemaEntry } from "../api/openapi";
import { type DocId, nameOf } from "../api/types";
import { drafts, dropDraft } from "./drafts";
import { shared } from "./shared";

const list = <T>(route: string, field = route) =>
  shared(async () => (await get<Record<string, T[]>>([route]))[field] ?? []);

// No watch reports changes to these lists. Pages consult them before they ask for one item, because browsers log every
// 404 as an error.
export const rollouts = list<Rollout>("rollouts");
export const proposals = list<Proposal>("proposals");
export const schemas = list<SchemaEntry>("schemas");
/** The namespaces that require review. */
export const reviewed = list<string>("review", "namespaces");

export const reloadReleases = () => [rollouts, proposals, schemas, reviewed].forEach((loaded) => loaded.reload());

/** Returns the document's rollout in progress, or else its last one. */
export const rolloutOf = (doc: DocId) => rollouts.data?.find((rollout) => nameOf(rollout) === nameOf(doc));
export const activeRollouts = () => rollouts.data?.filter(({ state }) => state === "active") ?? [];
export const openProposals = () => proposals.data?.filter(({ state }) => state === "open") ?? [];

/** Returns a proposal or, if it has been renewed, its latest renewal. */
export function latestRenewalOf(id?: string): Proposal | undefined {
  const found = id ? proposals.data?.find((proposal) => proposal.id === id) : undefined;
  return found?.renewedAs ? latestRenewalOf(found.renewedAs) : found;
}

/** Whether a schema may apply to the document: its own, or that of a view that uses its namespace. */
export const mayHaveSchema = (doc: DocId) =>
  !!schemas.data?.some(
    ({ document, view }) => document === nameOf(doc) || view?.split(/[/,~]/).includes(doc.namespace),
  );

// The server drops the text of a declined proposal, so its draft stays until it is approved.
effect(() => {
  for (const { doc, proposal } of drafts.value)
    if (latestRenewalOf(proposal)?.state === "approved") untracked(() => dropDraft(doc));
});
