import { signal } from "@preact/signals";
import { login } from "../state/session";
import { until } from "../state/until";
import { ApiError, contact, failedWith, send } from "./client";
import type { Update } from "./openapi";
import type { Query } from "./url";

const visible = signal(!document.hidden);
document.addEventListener("visibilitychange", () => (visible.value = !document.hidden));

/** A stream says something every 25 seconds, so one that is silent for longer is dead. */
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
      // The next attempt is refused for the same reason, with a status.
      if (line === "event: problem") return;
      if (line.startsWith(":")) contact.value = line === ": stale" ? "stale" : "ok";
      if (line.startsWith("data: ")) deliver(JSON.parse(line.slice(6)) as Update);
    }
  } finally {
    clearTimeout(silence);
  }
}

/** Follows a `doc` or a `view` until the function that it returns is called. After a refusal it keeps trying, for access may come back. */
export function watch(
  subject: Query,
  after: number | undefined,
  onUpdate: (update: Update) => void,
  onRefusal?: (error: ApiError) => void,
) {
  let stopped = false;
  let connection = new AbortController();
  // A browser has six connections to a host for all of its tabs, so hidden ones hold none.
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
        // The revision is another cluster's. The page must show the state of the one that its edits would reach.
        if (failedWith(error, "wrong_cluster")) after = undefined;
        if (error instanceof ApiError && failedWith(error, "forbidden", "address_refused", "invalid_request") && !stopped) {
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
