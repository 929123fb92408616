import { startClient } from "../support/clients.js";

const environment = (name, pool, timeout, extra = "") => `# Checkout service, ${name}
server:
  port: 8443
  shutdownGrace: 30s

db:
  host: pg-${name}.shop.internal
  user: checkout
  password: "not-a-real-password"
  pool:
    size: ${pool} # per instance
    idleTimeout: 10m

cache:
  nodes:
    - redis-1.${name}.internal:6379
    - redis-2.${name}.internal:6379
  ttl: 300

payments:
  merchantId: 9007199254740993
  timeout: ${timeout}
  retries: 3
${extra}`;

export const production = environment("prod", 40, "2500ms", "\nbanner: 全场满 199 包邮\n");

/** Fills a server with what a small company might keep in it. */
export async function fillWithSamples(admin) {
  const release = await admin.user("release-bot", "editor", "shop", "billing");
  const oncall = await admin.user("oncall", "editor", "*");
  await admin.user("auditor", "reader", "*");
  await admin.put(
    "shop/base.yaml",
    "server:\n  port: 8080\nlog:\n  level: info\n  json: true\ndb:\n  pool:\n    size: 10\n",
    "Defaults for every environment",
  );
  await release.put(
    "shop/staging.yaml",
    environment("staging", 8, "5s", "  sandbox: true\n"),
    "Use the payment sandbox",
  );
  await admin.put("shop/prod.yaml", environment("prod", 20, "5s"), "Import from the old server");
  await release.put("shop/prod.yaml", environment("prod", 20, "2500ms"), "Fail faster when the gateway is slow");
  await oncall.put("shop/prod.yaml", production, "Double the pool for the sale");
  await release.put(
    "shop/flags.json",
    '{\n  "newCart": true,\n  "rollout": 0.25,\n  "regions": ["cn-east", "eu-west"]\n}\n',
    "New cart for a quarter of visitors",
  );
  await oncall.put(
    "shop/limits.toml",
    '# Requests a second\n[checkout]\nrate = 400\nburst = 800\nscope = "account"\n',
    "Raise the burst",
  );
  await admin.put(
    "shop/workers.conf",
    '# Background jobs\nworkers {\n  threads = 8\n  queue = "orders"\n  retry.queue = ${workers.queue}"-retry"\n}\n',
  );
  await admin.put(
    "default/seata.properties",
    "# Transaction store\nstore.mode=db\nstore.db.url=jdbc:mysql://db.internal:3306/seata\nstore.db.password=not-a-real-password\n",
  );
  for (const namespace of ["billing", "gateway", "search", "物流"])
    await admin.put(`${namespace}/prod.yaml`, `name: ${namespace}\ndb:\n  pool:\n    size: 12\n`);
  for (const doc of ["shop/spring-sale.yaml", "shop/old-gateway.yaml", "coupons/prod.yaml"]) {
    await admin.put(doc, "enabled: true\n");
    await admin.call("DELETE", `docs/${doc}?message=Nothing reads it any more`);
  }
  await admin.call("PUT", "docs/shop/flags.json/access", { public: true });
  await admin.call("PUT", "docs/billing/prod.yaml/access", { allow: ["10.1.0.0/16", "127.0.0.1"] });
  await admin.call("POST", "tokens", { name: "checkout-service", role: "reader", scopes: ["shop"] });
  await admin.call("POST", "tokens", {
    name: "deploy-pipeline",
    role: "editor",
    scopes: ["shop/staging.yaml", "gateway"],
    lifetime: "2160h",
  });
}

export const gatewayRoutes = (timeout, connections = 200) =>
  `upstream:\n  host: checkout.shop.internal\n  timeoutMs: ${timeout}\n  connections: ${connections}\nretry:\n  attempts: 2\n`;

/**
 * Adds a schema, clients, rollouts and proposals. Returns the open proposal, one that is out of date, and a way to stop
 * the clients.
 */
export async function addReleases(url, admin) {
  const author = await admin.user("payments-team", "editor", "billing", "gateway");
  const limits = {
    timeoutMs: { type: "integer", minimum: 100, maximum: 30000 },
    connections: { type: "integer", maximum: 1000 },
  };
  const schema = {
    type: "object",
    required: ["upstream"],
    properties: { upstream: { required: ["host"], properties: limits } },
  };
  for (const name of ["routes", "edge", "checked"])
    await admin.put(`gateway/${name}.yaml`, gatewayRoutes(3000), "First routes");
  await admin.call("PUT", "docs/gateway/checked.yaml/schema", JSON.stringify(schema, null, 2));

  const { token } = await admin.call("POST", "tokens", { name: "gateway", role: "reader", scopes: ["gateway"] });
  const validate = (text) =>
    text.includes("connections: 900")
      ? "upstream.connections: 900 is over this host's limit of 512 open files"
      : undefined;
  const start = (name, i, check) =>
    startClient(url, token, `gateway/${name}.yaml`, `gateway-7d9f-${i}`, {
      labels: `zone=${i % 3 ? "east" : "west"},tier=edge`,
      validate: check,
    });
  const clients = await Promise.all([
    ...Array.from({ length: 12 }, (_, i) => start("routes", i, i === 3 ? validate : undefined)),
    ...Array.from({ length: 4 }, (_, i) => start("checked", i)),
    start("edge", 0, validate),
  ]);
  const content = gatewayRoutes(1500, 900);
  const plan = { content, percent: 10, labels: ["zone=west"] };
  await author.call("POST", "docs/gateway/routes.yaml/rollout?message=More connections for the sale", {
    ...plan,
    threshold: 3,
  });
  await author.call("POST", "docs/gateway/edge.yaml/rollout?message=More connections at the edge", plan);

  await admin.put("billing/fees.yaml", "card: 0.029\ntransfer: 0.004\nminimum: 30\n");
  const propose = async (path, text, message) =>
    (await author.call("PUT", `docs/billing/${path}?propose&message=${message}`, text)).proposal.id;
  const stale = await propose("fees.yaml", "card: 0.027\ntransfer: 0.004\nminimum: 30\n", "Lower the card fee");
  await admin.call("PUT", "docs/billing/fees.yaml/keys/minimum", "25");
  await admin.call("PUT", "review/billing", { required: true });
  const open = await propose("prod.yaml/keys/db.pool.size", "24", "Double the pool before month end");
  return { author, open, stale, stop: () => clients.forEach((client) => client.stop()) };
}
