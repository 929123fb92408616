import assert from "node:assert/strict";
import { button, dialog, field, link, publish, sees, seesRow, select, visit } from "../support/steps.js";
import { admin, audit, eventually, flow, url } from "../support/suite.js";

const other = await admin.user("other", "editor", "shop");
const first = await admin.put("shop/prod.yaml", "host: a\npool: 1\nid: 9007199254740993\nlegacy: null\n", "First");
const second = await other.put("shop/prod.yaml", "host: a\npool: 2\nid: 9007199254740993\nlegacy: null\n", "Second");
const third = await admin.put("shop/prod.yaml", "host: b\npool: 2\nid: 9007199254740993\nlegacy: null\n", "Third");
await admin.put("shop/base.properties", "host=default\ntimeout=5\nlegacy=yes\n");

const diffShows = (page, lines) =>
  eventually(async () => assert.deepEqual(await page.locator("del, ins").allInnerTexts(), lines));

flow("any two versions stand side by side, under a URL", async (page) => {
  await visit(page, "docs/shop/prod.yaml/history");
  await diffShows(page, ["host: a", "host: b"]);
  await select(page, "From version").selectOption(String(first));
  await page.reload();
  await diffShows(page, ["host: a", "host: b", "pool: 1", "pool: 2"]);
  await page.getByRole("link", { name: "First" }).click();
  await sees(page, "4 added");
});

flow("each key names who last changed it", async (page) => {
  await visit(page, "docs/shop/prod.yaml/blame");
  await seesRow(page, "pool", "other", "Second");
  await seesRow(page, "host", "admin", "Third");
  await audit(page);
  await link(page, String(second)).click();
  await diffShows(page, ["pool: 1", "pool: 2"]);
});

flow("two documents compare by key, whatever their formats", async (page) => {
  await visit(page, "docs/shop/prod.yaml");
  await link(page.getByRole("main"), "Compare").click();
  await select(page, "Second document").fill("shop/base.properties");
  await seesRow(page, "host", "default", "changed");
  await seesRow(page, "timeout", "added");
  await button(page, "Swap").click();
  await page.reload();
  await seesRow(page, "timeout", "removed");
});

flow(
  "a merged preview shows origins, follows changes, and has snippets that work",
  async (page) => {
    await visit(page, "preview");
    await select(page, "Namespace").selectOption("shop");
    await button(page, "prod").click();
    await button(page, "base").click();
    await seesRow(page, "host", "default", "base.properties");
    await button(page, "Move base earlier").click();
    await seesRow(page, "host", "prod.yaml");
    await seesRow(page, "legacy", "removed");
    await button(page, "Values that host overrides").click();
    await seesRow(dialog(page), "shop/base.properties", "default");
    await page.keyboard.press("Escape");
    await admin.call("PUT", "docs/shop/base.properties/keys/timeout", "77");
    await seesRow(page, "timeout", "77");
    await audit(page);
    await button(page, "json").click();
    await sees(page, '"id":9007199254740993');

    const copied = async (client) => {
      await button(page, client).click();
      await page.getByRole("region", { name: client, exact: true }).waitFor();
      await page.evaluate(() => navigator.clipboard.writeText(""));
      await button(page.locator(".snippets"), "Copy").click();
      return eventually(
        async () => (await page.evaluate(() => navigator.clipboard.readText())) || assert.fail("nothing was copied"),
      );
    };
    for (const client of ["curl", "duic"]) {
      const [, name, value, target] = /-H "(.*): (.*)".*'(.*)'/s.exec(await copied(client));
      const response = await fetch(target, { headers: { [name]: value.replace("$KEELSON_TOKEN", admin.token) } });
      assert.match(await response.text(), /timeout\W+77/);
    }
    assert.match(await copied("Go"), /Subscribe\(ctx, "shop\/base,prod"\)/);
    assert.ok(
      (await copied("Spring")).includes(
        `spring.profiles.active=base,prod\nspring.config.import=configserver:${url}/spring`,
      ),
    );
    assert.match(await copied("Seata"), /db.namespace=shop\n.*db.dataId=prod.yaml\n/);
  },
  { permissions: ["clipboard-read", "clipboard-write"] },
);

flow("a rollback shows its diff and becomes a new version", async (page) => {
  await visit(page, "docs/shop/prod.yaml/history");
  await button(page, `Roll back to version ${first}`).click();
  await sees(dialog(page), "2 changed");
  await publish(page);
  await diffShows(page, ["host: b", "host: a", "pool: 2", "pool: 1"]);
  const [latest, before] = await admin.history("shop/prod.yaml");
  assert.deepEqual([latest.message, before.version], [`Roll back to version ${first}`, third]);
});

async function putAndDelete(doc, ...texts) {
  for (const text of texts) await admin.put(doc, text);
  await admin.call("DELETE", `docs/${doc}?message=Retired`);
}

flow("deleted documents are listed as they go, and one is restored", async (page) => {
  await visit(page, "docs/shop");
  await link(page, "Deleted").click();
  await sees(page, "This namespace has no deleted documents");
  await putAndDelete("shop/gone.yaml", "a: 1\n", "a: 2\n");
  await putAndDelete("shop/lost.yaml", "b: 1\n");
  await seesRow(page, "lost.yaml", "Retired", "admin");
  await field(page, "Filter documents").fill("gon");
  await link(page, "lost.yaml").waitFor({ state: "detached" });
  await audit(page);
  await button(page, "Restore gone.yaml").click();
  await publish(page);
  await button(page, "Change a").waitFor();
  assert.equal(await admin.text("shop/gone.yaml"), "a: 2\n");
});

flow(
  "a reader finds a namespace whose documents are all deleted, and their history",
  async (page) => {
    await putAndDelete("emptied/last.yaml", "a: 1\n");
    await visit(page, "docs");
    await sees(page, "Namespaces with only deleted documents");
    await audit(page);
    await link(page, "emptied").click();
    await seesRow(page, "last.yaml");
    assert.equal(await button(page, "Restore last.yaml").count(), 0);
    await link(page, "last.yaml").click();
    await diffShows(page, ["a: 1"]);
  },
  { as: () => admin.user("archivist", "reader", "emptied") },
);

flow(
  "restoring does not replace a document that was created meanwhile",
  async (page) => {
    await putAndDelete("shop/reborn.yaml", "a: 1\n");
    await visit(page, "docs/shop?deleted=true");
    await button(page, "Restore reborn.yaml").click();
    await sees(dialog(page), "1 added");
    await admin.put("shop/reborn.yaml", "a: 2\n");
    await button(dialog(page), "Publish").click();
    await button(dialog(page), "Replace theirs with mine").waitFor();
    assert.equal(await admin.text("shop/reborn.yaml"), "a: 2\n");
  },
  { expects: /status of 412/ },
);
