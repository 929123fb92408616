// Photographs every page in both themes and languages, and on a narrow screen.
//   node tests/scripts/screenshots.js KEELSON FOLDER [VARIANT...]
import { join } from "node:path";
import { connect } from "../support/api.js";
import { launch, loggedIn } from "../support/chromium.js";
import { password, startCluster } from "./nodes.js";
import { addReleases, fillWithSamples, gatewayRoutes, production } from "./sample.js";

const wide = { width: 1280, height: 760 };
const variants = {
  "light-en": { colorScheme: "light", locale: "en-GB", viewport: wide },
  "dark-en": { colorScheme: "dark", locale: "en-GB", viewport: wide },
  "light-zh": { colorScheme: "light", locale: "zh-CN", viewport: wide },
  "dark-zh": { colorScheme: "dark", locale: "zh-CN", viewport: wide },
  narrow: { colorScheme: "light", locale: "en-GB", viewport: { width: 390, height: 760 } },
};
const views = {
  home: "",
  namespace: "docs/shop",
  deleted: "docs/shop?deleted=true",
  unwritten: "docs/shop/new.yaml/clients",
  history: "docs/shop/prod.yaml/history",
  blame: "docs/shop/prod.yaml/blame",
  rule: "docs/billing/prod.yaml/access",
  hocon: "docs/shop/workers.conf/text",
  search: "search?q=pool",
  compare: "compare?a=shop/staging.yaml&b=shop/prod.yaml",
  preview: "preview/shop?profiles=base,prod",
  users: "access/users",
  tokens: "access/tokens",
  rules: "access/rules",
  audit: "access/audit",
  cluster: "cluster",
  account: "account",
};

const [, , , folder = "screenshots", ...asked] = process.argv;
const url = await startCluster(3);
const admin = await connect(url, "admin", password);
const browser = await launch();

async function photograph(options, take) {
  for (const variant of asked.length ? asked : Object.keys(variants)) {
    const page = await browser.newPage({ ...variants[variant], ...options });
    await take(page, async (name) => {
      await page.waitForTimeout(400);
      await page.waitForFunction(() => !document.querySelector(".loading"));
      await page.screenshot({ path: join(folder, `${variant}-${name}.png`) });
    });
    await page.close();
  }
}

await photograph({}, (page, shoot) => page.goto(url).then(() => shoot("login")));
await photograph(loggedIn(url, admin), (page, shoot) => page.goto(url).then(() => shoot("welcome")));
await fillWithSamples(admin);
await photograph(loggedIn(url, admin), async (page, shoot) => {
  for (const [name, view] of Object.entries(views)) await page.goto(`${url}/#/${view}`).then(() => shoot(name));
  await page.goto(`${url}/#/access/tokens`);
  await page.locator("main .primary").click();
  await shoot("token-dialog");

  await page.goto(`${url}/#/docs/shop/prod.yaml/text`);
  const edited = production
    .replace("size: 40", "size: 64")
    .replace("  retries: 3\n", "")
    .replace("  ttl: 300\n", "  ttl: 300\n  compress: true\n");
  await page.locator(".cm-content").fill(edited.replace("user: checkout", "user: checkout: 1"));
  await page.locator(".fault").waitFor();
  await shoot("text");
  await page.locator(".cm-content").fill(edited);
  await page.goto(`${url}/#/docs/shop/prod.yaml/keys`);
  await shoot("keys");
  await page.locator(".draft-bar .primary").click();
  await shoot("publish");
  await page.keyboard.press("Escape");
  await admin.put("shop/prod.yaml", production.replace("30s", "45s"), "Give requests longer to drain");
  await page.locator(".overtaken .primary").click();
  await shoot("conflict");
  await admin.put("shop/prod.yaml", production, "Double the pool for the sale");
});

const { author, open, stale, stop } = await addReleases(url, admin);
await photograph(loggedIn(url, admin), async (page, shoot) => {
  const visit = (view) => page.goto(`${url}/#/${view}`);
  for (const [name, view] of Object.entries({
    rollouts: "rollouts",
    proposals: "proposals",
    proposal: `proposals/${open}`,
    reviewed: "docs/billing",
    aborted: "docs/gateway/edge.yaml",
    "aborted-rollout": "docs/gateway/edge.yaml/rollout",
    schema: "docs/gateway/checked.yaml/schema",
    "view-schema": "preview/shop?profiles=base,prod&as=schema",
    clients: "docs/gateway/routes.yaml/clients",
  }))
    await visit(view).then(() => shoot(name));
  const openAndShoot = async (selector, name) => {
    await page.locator(selector).first().click();
    await shoot(name);
    await page.keyboard.press("Escape");
  };
  await openAndShoot(".link", "client-dialog");
  await visit("docs/gateway/routes.yaml/rollout").then(() => shoot("rollout"));
  await page.locator(".part .long-table").scrollIntoViewIfNeeded();
  await shoot("canaries");
  for (const [i, step] of ["abort", "widen", "promote"].entries())
    await openAndShoot(`.summary button >> nth=${i}`, `${step}-dialog`);
  await visit(`proposals/${open}`);
  await openAndShoot(".page-head .primary", "approve-dialog");

  await visit("docs/billing");
  await openAndShoot(".page-head button", "review-dialog");
  await visit("docs/gateway/checked.yaml/schema");
  await page.locator(".cm-content").fill('{"properties": {"retry": {"required": ["backoff"]}}}');
  await page.locator("main .primary").click();
  await shoot("schema-refused");
  await admin.call("PUT", "docs/gateway/checked.yaml/schema", await admin.text("gateway/checked.yaml/schema"));
  await page.locator("main .primary").click();
  await shoot("schema-conflict");

  const draft = async (doc, text) => {
    await visit(`docs/${doc}/text`);
    await page.locator("h1", { hasText: doc.split("/")[1] }).waitFor();
    await page.locator(".cm-content").fill(text);
  };
  await draft("gateway/routes.yaml", gatewayRoutes(2000));
  await openAndShoot(".draft-bar .primary", "publish-refused");
  await draft("gateway/checked.yaml", gatewayRoutes(50, "many"));
  await page.locator(".fault").first().waitFor();
  await shoot("text-violations");
  await openAndShoot(".draft-bar .primary", "publish-violations");
  await draft("gateway/checked.yaml", gatewayRoutes(2000));
  await page.locator(".draft-bar .primary").click();
  await page.locator(".delivery .segments button").last().click();
  await page.locator(".plan input[type=text]").first().fill("zone=west");
  await page.locator(".reach.muted").waitFor();
  await shoot("publish-canaries");
});
await photograph(loggedIn(url, author), (page, shoot) =>
  page.goto(`${url}/#/proposals/${stale}`).then(() => shoot("proposal-stale")),
);
stop();
await browser.close();
