import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { after } from "node:test";
import { button, field, logIn, publish, review, sees, seesRow, setKey, visit } from "../support/steps.js";
import { admin, flow, intranetHost, password, url } from "../support/suite.js";

async function serve(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  server.unref();
  after(() => server.closeAllConnections());
  return server.address().port;
}

const markup = '<img src=x id="made">';
const blankPort = await serve((_, response) =>
  response
    .setHeader("Content-Type", "text/html")
    .end('<html lang="en"><title>Elsewhere</title><link rel="icon" href="data:,">'),
);
const proxyPort = await serve((incoming, response) => {
  if (!incoming.url.startsWith("/tools/config/")) return response.writeHead(404).end();
  const forwarded = request(
    url + incoming.url.slice("/tools/config".length),
    { method: incoming.method, headers: incoming.headers },
    (answer) => {
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    },
  );
  forwarded.on("error", () => response.destroy());
  response.on("close", () => forwarded.destroy());
  incoming.pipe(forwarded);
});

flow(
  "markup in keys, values and messages stays text",
  async (page) => {
    await admin.put("shop/markup.json", JSON.stringify({ [markup]: markup }), markup);
    for (const [view, where] of [
      ["docs/shop", "[role=cell]"],
      ["docs/shop/markup.json/keys", "[role=cell]"],
      ["docs/shop/markup.json/text", ".cm-line"],
      ["docs/shop/markup.json/history", "ins"],
      ["docs/shop/markup.json/blame", "[role=cell]"],
      ["preview/shop?profiles=markup", "[role=cell]"],
      [`search?q=${encodeURIComponent(markup)}`, ".match"],
    ]) {
      await visit(page, view);
      await page.locator(where).filter({ hasText: "<img src=x" }).first().waitFor();
      assert.equal(await page.locator("main img").count(), 0);
    }
    await assert.rejects(
      page.evaluate(
        () =>
          new Promise((_, reject) => {
            addEventListener("securitypolicyviolation", (event) => reject(new Error(event.violatedDirective)));
            document.body.append(Object.assign(document.createElement("style"), { textContent: "*{}" }));
          }),
      ),
      /style-src/,
    );
  },
  { expects: /Content Security Policy directive.*style-src/ },
);

flow(
  "it works over plain HTTP behind a proxy's prefix, and loads nothing from elsewhere",
  async (page) => {
    const base = `http://${intranetHost}:${proxyPort}/tools/config/`;
    const elsewhere = [];
    page.on("request", (sent) => sent.url().startsWith(base) || elsewhere.push(sent.url()));
    await admin.put("shop/proxied.yaml", "a: 1\n");
    await page.goto(`${base}#/docs/shop/proxied.yaml`);
    await logIn(page, "admin", password);
    await setKey(page, "a", "2");
    await review(page);
    await publish(page);
    await admin.put("shop/proxied.yaml", "a: live\n");
    await seesRow(page, "live");
    await page.goto(`${base}#/docs/shop/proxied.yaml/text`);
    await page.reload();
    await page.locator(".cm-line span[class]").first().waitFor();
    await page.goto(`${base}#/preview/shop?profiles=proxied`);
    await button(page, "Copy").click();
    await sees(page, "Copied");
    await field(page, "Filter keys and values").press("Control+v");
    assert.ok((await field(page, "Filter keys and values").inputValue()).includes(`${base}v1/config/shop/proxied`));
    assert.deepEqual(elsewhere, []);
  },
  { as: () => null },
);

flow(
  "a page of another origin cannot log in, write with Basic credentials, or frame the console",
  async (page) => {
    await page.goto(`http://localhost:${blankPort}/`);
    // As a browser adds them once its user has typed them for some URL.
    await page.setExtraHTTPHeaders({ Authorization: `Basic ${btoa(`admin:${password}`)}` });
    for (const [path, body] of [
      ["login", { username: "admin", password }],
      ["txn", { ops: [{ op: "put", namespace: "shop", dataId: "forged", content: "" }] }],
    ]) {
      const post = ([target, text]) =>
        fetch(target, { method: "POST", mode: "no-cors", credentials: "include", body: text }).then(
          () => {},
          () => {},
        );
      const [response] = await Promise.all([
        page.waitForResponse(`${url}/v1/${path}`),
        page.evaluate(post, [`${url}/v1/${path}`, JSON.stringify(body)]),
      ]);
      assert.equal(response.status(), 403);
    }
    assert.equal(await admin.status("docs/shop/forged"), 404);
    const frame = (src) => void document.body.append(Object.assign(document.createElement("iframe"), { src }));
    await Promise.all([
      page.waitForEvent("console", (message) => message.text().includes("frame-ancestors")),
      page.evaluate(frame, url),
    ]);
    await page.goto(`http://localhost:${blankPort}/`);
  },
  { expects: /status of 403|ERR_BLOCKED|frame-ancestors/ },
);
