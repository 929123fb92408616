import { signal } from "@preact/signals";
import { login } from "../state/session";
import { until } from "../state/until";
import type { ErrorCode, Refusal } from "./types";
import { type Query, pathOf, queryOf } from "./url";

/** An error reply from the server or, with the code `unreachable`, a request that got no answer. */
export class ApiError extends Error {
  constructor(readonly refusal: Refusal) {
    super(refusal.detail);
  }
}

export const failedWith = (error: unknown, ...codes: ErrorCode[]) =>
  error instanceof ApiError && codes.includes(error.refusal.code);

/** The node's state at the last request: `stale` if it has lost touch with its leader, `lost` if it did not answer. */
export const contact = signal<"ok" | "stale" | "lost">("ok");

/** Without a limit, a dialog would wait for ever on a dead connection. */
const callLimit = 90_000;

interface Call {
  method?: string;
  query?: Query;
  body?: unknown;
  /** A body that is JSON already. */
  text?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/**
 * Applications read through these routes too. The console adds `stable` to them, so that the server neither lists it as
 * a client nor picks it as a canary.
 */
const isApplicationRead = (path: string[]) => path[0] === "watch" || (path[0] === "config" && path.length === 3);

export async function sendAnonymously(
  path: string[],
  { method, query = {}, body, text = JSON.stringify(body), headers, signal }: Call,
) {
  const response = await fetch(
    `v1/${pathOf(path)}${queryOf(isApplicationRead(path) ? { ...query, stable: "true" } : query)}`,
    {
      method,
      signal: signal ?? AbortSignal.timeout(callLimit),
      // Configuration holds secrets, which have no place in a disk cache.
      cache: "no-store",
      headers: text === undefined ? headers : { ...headers, "Content-Type": "application/json" },
      body: text,
    },
  ).catch(() => {
    if (!signal?.aborted) contact.value = "lost";
    throw new ApiError({ code: "unreachable", detail: "" });
  });
  if (response.ok) {
    // Only the reply to a read with a `consistency` parameter says whether the node is in touch with its leader.
    if (query.consistency || contact.peek() === "lost")
      contact.value = response.headers.has("Keelson-Stale") ? "stale" : "ok";
    return response;
  }
  const problem = (await response.json().catch(() => ({}))) as Partial<Refusal>;
  throw new ApiError({ code: "unreachable", detail: `${response.status} ${response.statusText}`, ...problem });
}

/**
 * Sends a request with the login's token. If the login has ended, it waits for the user to log in again, and retries.
 */
export async function send(path: string[], call: Call): Promise<Response> {
  const name = login.get()?.name;
  for (;;) {
    const token = await until(() => (login.get()?.name === name ? login.get()?.token : undefined));
    try {
      return await sendAnonymously(path, { ...call, headers: { ...call.headers, Authorization: `Bearer ${token}` } });
    } catch (error) {
      if (!failedWith(error, "unauthenticated")) throw error;
      if (name && login.get()?.token === token) login.set({ name });
    }
  }
}

export async function call<T>(method: string, path: string[], options: Call = {}) {
  return (await (await send(path, { method, ...options })).json()) as T;
}

/** Reads from the node's local state, so that the console still works while the cluster has no quorum. */
export async function read(path: string[], query: Query = {}) {
  try {
    return await send(path, { query: { consistency: "local", ...query } });
  } catch (error) {
    // Behind a load balancer, this node may not yet have a version that another node has just reported.
    if (failedWith(error, "not_found") && (query.version ?? query.to)) return send(path, { query });
    throw error;
  }
}

export const get = async <T>(path: string[], query?: Query) => (await (await read(path, query)).json()) as T;

/** Follows `next` to the end of a list. `revision` is the first page's, where the route gives one. */
export async function getAll<T>(path: string[], field: string, query: Query = {}) {
  let items: T[] = [];
  let after: string | undefined;
  let revision: number | undefined;
  do {
    const response = await read(path, { ...query, limit: 10_000, after });
    const page = (await response.json()) as Record<string, unknown>;
    revision ??= Number(response.headers.get("Keelson-Revision"));
    items = items.concat(page[field] as T[]);
    after = page.next as string | undefined;
  } while (after);
  return { items, revision };
}

/** Unlike Response.text, it keeps a leading U+FEFF. */
export const textOf = async (response: Response) =>
  new TextDecoder("utf-8", { ignoreBOM: true }).decode(await response.arrayBuffer());

/**
 * Returns a writer that repeats its Idempotency-Key when it repeats a request, so that a retry applies nothing twice.
 */
export function retryableWriter() {
  let last = { request: "", key: "" };
  return async <T>(method: string, path: string[], body?: unknown, { query, headers }: Call = {}) => {
    const request = JSON.stringify([method, path, body, query, headers]);
    if (request !== last.request) last = { request, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    const answer = await call<T>(method, path, { body, query, headers: { ...headers, "Idempotency-Key": last.key } });
    last = { request: "", key: "" };
    return answer;
  };
}
