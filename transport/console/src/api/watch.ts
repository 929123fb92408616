import { signal } from "@preact/signals";
import { login } from "../state/session";
import { until } from "../state/until";
import { ApiError, contact, failedWith, send } from "./client";
import type { Update } from "./openapi";
import type { Query } from "./url";

const visible = signal(!document.hidden);
document.addEventListener("visibilitychange", () => (visible.value = !document.hidden));

/** The server sends a heartbeat every 25 seconds, so a stream that is silent for much longer is dead. */
const silenceLimit = 60_000;
const retryPause = 1500;

async function* linesOf(body: ReadableStream<Uint8Array<ArrayBuffer>>, heard: () => void) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let partial = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    heard();
    const [first, ...rest] = chunk.value.split("\n");
    partial += first;
    for (const next of rest) {
      yield partial;
      partial = next;
    }
  }
}

async function stream(query: Query, connection: AbortController, deliver: (update: Update) => void) {
  let silence: number | undefined;
  const heard = () => {
    clearTimeout(silence);
    silence = setTimeout(() => {
      if (login.get()?.token) contact.value = "lost";
      connection.abort();
    }, silenceLimit);
  };
  try {
    heard();
    const { body } = await send(["watch"], {
      query: { ...query, consistency: "local" },
      headers: { Accept: "text/event-stream" },
      signal: connection.signal,
    });
    for await (const line of body ? linesOf(body, heard) : []) {
      // The event needs no parsing: the next request will fail for the same reason, with an HTTP status.
      if (line === "event: problem") return;
      if (line.startsWith(":")) contact.value = line === ": stale" ? "stale" : "ok";
      if (line.startsWith("data: ")) deliver(JSON.parse(line.slice(6)) as Update);
    }
  } finally {
    clearTimeout(silence);
  }
}

/**
 * Watches a `doc` or a `view` until the returned function is called. It keeps trying after a refusal, because access
 * may be granted again.
 */
export function watch(
  subject: Query,
  after: number | undefined,
  onUpdate: (update: Update) => void,
  onRefusal?: (error: ApiError) => void,
) {
  let stopped = false;
  let connection = new AbortController();
  // A browser allows six connections to a host across all its tabs, so a hidden tab gives up its streams.
  const unsubscribe = visible.subscribe((shown) => shown || connection.abort());
  const deliver = (update: Update) => {
    after = update.revision;
    if (!stopped) onUpdate(update);
  };
  void (async () => {
    while ((await until(() => visible.value || stopped || undefined)) && !stopped) {
      connection = new AbortController();
      try {
        await stream({ ...subject, after: after?.toString() }, connection, deliver);
      } catch (error) {
        // The revision came from another cluster. Start over, so that the page shows the cluster that its edits would
        // reach.
        if (failedWith(error, "wrong_cluster")) after = undefined;
        if (
          error instanceof ApiError &&
          failedWith(error, "forbidden", "address_refused", "invalid_request") &&
          !stopped
        ) {
          onRefusal?.(error);
          if (failedWith(error, "invalid_request")) return;
          after = undefined;
        }
      }
      if (visible.value) await new Promise((resume) => setTimeout(resume, retryPause));
    }
  })();
  return () => {
    stopped = true;
    unsubscribe();
    connection.abort();
  };
}
