import assert from "node:assert/strict";

/** The administrator's side of a test: what "someone else" does, and what the server really holds. */
export async function connect(url, username, password) {
  const headers = {};
  const send = async (method, path, body, tries = 10) => {
    const response = await fetch(`${url}/v1/${path}`, {
      method,
      headers,
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    // A busy machine can cost a cluster its leader for a while. After 503 nothing was applied.
    return response.status === 503 && tries > 1 ? send(method, path, body, tries - 1) : response;
  };
  const call = async (method, path, body) => {
    const response = await send(method, path, body);
    const text = await response.text();
    assert.equal(response.status, 200, `${method} ${path}: ${text}`);
    return JSON.parse(text);
  };
  const { token } = await call("POST", "login", { username, password });
  headers.Authorization = `Bearer ${token}`;
  return {
    name: username,
    token,
    call,
    status: async (path) => (await send("GET", path)).status,
    put: async (doc, text, message = "") =>
      (await call("PUT", `docs/${doc}?message=${encodeURIComponent(message)}`, text)).version,
    text: async (doc) => (await send("GET", `docs/${doc}`)).text(),
    history: async (doc) => (await call("GET", `docs/${doc}/history`)).versions,
    async user(name, role, ...scopes) {
      await call("POST", "users", { name, password, role, scopes });
      return connect(url, name, password);
    },
  };
}

export const manyKeys = (count) =>
  Array.from({ length: count }, (_, i) => `service.group${Math.floor(i / 100)}.setting${i}=value-${i}\n`).join("");

export async function putManyDocuments(api, namespace, count) {
  const batch = 100;
  for (let first = 0; first < count; first += batch) {
    const ops = Array.from({ length: batch }, (_, i) => ({
      op: "put",
      namespace,
      dataId: `tenant-${String(first + i).padStart(5, "0")}.properties`,
      content: `id=${first + i}\n`,
    }));
    await api.call("POST", "txn", { ops, message: "Add tenants" });
  }
}
