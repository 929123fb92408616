// Yields a merged view's values, now and on every change, in a browser or in Node.js.
// It outlasts an outage, and throws if it is refused.
export async function* watch(url, token, view) {
  const query = new URLSearchParams({ view, wait: "30s" });
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  for (;;) {
    let reply, update;
    try {
      reply = await fetch(`${url}/v1/watch?${query}`, { headers, cache: "no-store", signal: AbortSignal.timeout(40_000) });
      update = await reply.json();
      if (!reply.ok) throw new Error(update.detail);
    } catch (failure) {
      if ([400, 401, 403].includes(reply?.status)) throw failure;
      console.warn(failure.message);
      await new Promise((resume) => setTimeout(resume, 500 + 1000 * Math.random()));
      continue;
    }
    query.set("after", update.revision);
    for (const change of update.changes) {
      if (change.values) yield change.values;
      else console.warn(change.error);
    }
  }
}
