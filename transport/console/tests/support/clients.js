import assert from "node:assert/strict";

/**
 * Plays an application: it holds a watch on one document, and reports on each version. `validate` returns a reason to
 * reject a text.
 */
export async function startClient(url, token, doc, name, { labels = "", validate = () => undefined } = {}) {
  const headers = { Authorization: `Bearer ${token}`, "Keelson-Client": name, "Keelson-Labels": labels };
  const ended = new AbortController();
  const { signal } = ended;
  const client = { text: undefined, stop: () => ended.abort() };
  const { body, status } = await fetch(`${url}/v1/watch?doc=${doc}`, {
    headers: { ...headers, Accept: "text/event-stream" },
    signal,
  });
  assert.equal(status, 200);
  const take = async ({ content, version, candidates }) => {
    const reason = validate(content);
    if (!reason) client.text = content;
    const report = { doc, version, candidates, status: reason ? "rejected" : "applied", reason };
    await fetch(`${url}/v1/reports`, { method: "POST", headers, body: JSON.stringify({ reports: [report] }), signal });
  };
  const follow = async () => {
    let pending = "";
    for await (const chunk of body.pipeThrough(new TextDecoderStream())) {
      const lines = (pending + chunk).split("\n");
      pending = lines.pop();
      for (const line of lines.filter((one) => one.startsWith("data: "))) {
        for (const change of JSON.parse(line.slice(6)).changes) await take(change);
      }
    }
  };
  follow().catch((error) => {
    if (!signal.aborted) throw error;
  });
  return client;
}
