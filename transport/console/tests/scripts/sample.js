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
  await release.put("shop/staging.yaml", environment("staging", 8, "5s", "  sandbox: true\n"), "Use the payment sandbox");
  await admin.put("shop/prod.yaml", environment("prod", 20, "5s"), "Import from the old server");
  await release.put("shop/prod.yaml", environment("prod", 20, "2500ms"), "Fail faster when the gateway is slow");
  await oncall.put("shop/prod.yaml", production, "Double the pool for the sale");
  await release.put(
    "shop/flags.json",
    '{\n  "newCart": true,\n  "rollout": 0.25,\n  "regions": ["cn-east", "eu-west"]\n}\n',
    "New cart for a quarter of visitors",
  );
  await oncall.put("shop/limits.toml", '# Requests a second\n[checkout]\nrate = 400\nburst = 800\nscope = "account"\n', "Raise the burst");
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
