import assert from "node:assert/strict";
import { manyKeys, putManyDocuments } from "../support/api.js";
import { button, editor, field, link, logIn, publish, review, sees, seesRow, select, visit } from "../support/steps.js";
import { admin, audit, flow, password } from "../support/suite.js";

flow(
  "an empty server leads from login to a first document",
  async (page) => {
    await visit(page, "");
    await logIn(page, "admin", "wrong");
    await sees(page, "The name or the password is wrong.");
    await audit(page);
    await logIn(page, "admin", password);
    await sees(page, "Publish your first document");
    await audit(page);
    await button(page, "Create a document").click();
    await page.getByRole("combobox", { name: "Namespace" }).fill("shop");
    await field(page, "Name").fill("no spaces");
    await button(page, "Continue").click();
    await sees(page, "The request was refused.");
    await field(page, "Name").fill("prod.yaml");
    await button(page, "Continue").click();
    await editor(page).fill("pool: 10\n");
    await review(page);
    await publish(page, "Begin");
    assert.equal(await admin.text("shop/prod.yaml"), "pool: 10\n");
    await link(page.getByRole("navigation", { name: "Menu" }), "shop").click();
    await seesRow(page, "prod.yaml", "Begin", "admin");
  },
  { as: () => null, expects: /status of 40[01]/ },
);

flow("a namespace's list is live and its filter survives a reload", async (page) => {
  await admin.put("物流/a:b.yaml", "a: 1");
  await visit(page, "docs");
  await link(page.getByRole("main"), "物流").click();
  await seesRow(page, "a:b.yaml");
  await admin.put("物流/later.json", "{}");
  await seesRow(page, "later.json");
  await field(page, "Filter documents").fill("LATER");
  await page.waitForURL(/filter=LATER/);
  await page.reload();
  await seesRow(page, "later.json");
  assert.equal(await link(page, "a:b.yaml").count(), 0);
  await admin.call("DELETE", "docs/物流/later.json");
  await sees(page, "Nothing matches.");
});

flow("search finds names, keys and values and leads to them", async (page) => {
  await admin.put("billing/db.yaml", "needle.size: 5\nother: x\npassword: a-needle-secret\n");
  await admin.put("billing/notes.md", "one\ntwo Needle\n");
  await admin.put("web/needle.json", "{}");
  await visit(page, "docs");
  await sees(page, "billing");
  await page.keyboard.press("/");
  await page.keyboard.type("needle\n");
  await link(page, "web/needle.json").waitFor();
  assert.doesNotMatch(await page.getByRole("main").innerText(), /a-needle-secret/);
  await audit(page);
  await select(page, "Namespace").selectOption("billing");
  await link(page, "web/needle.json").waitFor({ state: "detached" });
  await link(page, "Line 2").click();
  await sees(page.locator(".cm-activeLine"), "two Needle");
  await page.goBack();
  await link(page, "needle.size").click();
  await sees(page, "Keys: 1");
});

flow("ten thousand keys and documents are drawn a screen at a time", async (page) => {
  await admin.put("large/keys.properties", manyKeys(10_000));
  await putManyDocuments(admin, "tenants", 10_000);
  await admin.put("tenants/z-on-the-second-page", "");
  for (const [view, last] of [
    ["docs/tenants", "z-on-the-second-page"],
    ["docs/large/keys.properties", "setting9999"],
  ]) {
    await visit(page, view);
    const table = page.locator(view.endsWith("tenants") ? "[aria-rowcount='10002']" : "[aria-rowcount='10001']");
    await table.press("End");
    await seesRow(page, last);
    assert.ok((await page.getByRole("row").count()) < 100);
  }
  await field(page, "Filter keys and values").fill("value-4321");
  await seesRow(page, "service.group43.setting4321");
});

flow("an unknown address says so", async (page) => {
  await visit(page, "nowhere/%zz");
  await sees(page, "No such page");
  await visit(page, "docs/shop/absent.yaml");
  await sees(page, "This document does not exist");
});
