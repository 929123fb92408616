import assert from "node:assert/strict";
import { after } from "node:test";
import { startClient } from "../support/clients.js";
import {
  button,
  dialog,
  editor,
  field,
  link,
  publish,
  replaceText,
  review,
  sees,
  seesRow,
  setKey,
  visit,
} from "../support/steps.js";
import { admin, audit, eventually, flow, url } from "../support/suite.js";

const reader = await admin.user("reader", "reader", "shop");
const poolSchema = (maximum) =>
  JSON.stringify({ required: ["pool"], properties: { pool: { type: "integer", maximum } } });
const tab = (page, name) => link(page.getByRole("navigation", { name: "Views of the document" }), name).click();

const author = await admin.user("author", "editor", "bank");
const second = await admin.user("second", "editor", "bank");
const original = "limit: 1\nhost: a\nport: 1\nowner: ops\n";
for (const name of ["limits", "renewed", "merged"]) await admin.put(`bank/${name}.yaml`, original);
const propose = async (user, path, text) => (await user.call("PUT", `docs/bank/${path}?propose`, text)).proposal.id;
const approve = (user, id) => user.call("POST", `proposals/${id}/approve`);
const shownProposal = (page) => page.url().split("/").at(-1);

const started = [];
after(() => started.forEach((client) => client.stop()));
async function clientsOf(doc, zones, validate) {
  const start = (zone, i) => startClient(url, reader.token, doc, `web-${i + 1}`, { labels: `zone=${zone}`, validate });
  const clients = await Promise.all(zones.map(start));
  started.push(...clients);
  return (...texts) =>
    eventually(() =>
      assert.deepEqual(
        clients.map(({ text }) => text),
        texts,
      ),
    );
}

async function confirmStep(page, action) {
  await button(page.getByRole("main"), action).click();
  await button(dialog(page), action).click();
  await dialog(page).waitFor({ state: "detached" });
}

flow(
  "a schema is refused if today's content fails it, and then refuses a bad change",
  async (page) => {
    await admin.put("shop/checked.yaml", "host: a\npool: 20\n");
    await visit(page, "docs/shop/checked.yaml/schema");
    await button(page, "Add a schema").click();
    await replaceText(page, poolSchema(10));
    await button(page, "Save the schema").click();
    await sees(page, "Today's content fails this schema");
    await seesRow(page, "pool", "maximum", "Line 2");
    await replaceText(page, poolSchema(50));
    await page.reload();
    await button(page, "Save the schema").click();
    await button(page, "Remove the schema").waitFor();
    assert.equal(await admin.text("shop/checked.yaml/schema"), poolSchema(50));

    await tab(page, "Keys");
    await setKey(page, "pool", "500");
    await review(page);
    await seesRow(dialog(page), "pool", "maximum", "Line 2");
    assert.ok(await button(dialog(page), "Publish").isDisabled());
    await audit(page);
    await link(page, "Fix it in the text").click();
    await page.locator(".cm-lintRange-error").first().waitFor();
    await sees(page, /Line 2: pool .*\(maximum\)/);
    await replaceText(page, "host: a\npool: 50\n");
    await review(page);
    await publish(page);
    assert.equal(await admin.text("shop/checked.yaml"), "host: a\npool: 50\n");

    await tab(page, "Schema");
    await button(page, "Remove the schema").click();
    await button(dialog(page), "Remove").click();
    await sees(page, "There is no schema");
  },
  { expects: /status of 422/ },
);

flow(
  "a schema that someone else has changed is not overwritten unseen",
  async (page) => {
    const path = "shop/contested.yaml/schema";
    await admin.put("shop/contested.yaml", "pool: 1\n");
    const save = async (maximum) => {
      await replaceText(page, poolSchema(maximum));
      await button(page, "Save the schema").click();
    };
    const saved = (maximum) =>
      eventually(async () => {
        assert.equal(await admin.text(path), poolSchema(maximum));
        assert.equal(await button(page, "Discard").count(), 0);
      });
    await visit(page, `docs/${path}`);
    await button(page, "Add a schema").click();
    await admin.call("PUT", `docs/${path}`, poolSchema(10));
    await save(20);
    await sees(page, "Someone else has changed the schema. Your text is kept");
    await page.reload();
    await sees(page.locator("del"), poolSchema(10));
    assert.equal(await editor(page).innerText(), poolSchema(20));
    assert.equal(await admin.text(path), poolSchema(10));
    assert.ok(await button(page, "Save the schema").isDisabled());
    await audit(page);
    await button(page, "Replace theirs with mine").click();
    await saved(20);
    await save(30);
    await saved(30);

    await page.reload();
    await button(page, "Remove the schema").click();
    await admin.call("PUT", `docs/${path}`, poolSchema(40));
    await button(dialog(page), "Remove").click();
    await sees(page, "so nothing was done");
    await sees(editor(page), poolSchema(40));
    assert.equal(await admin.text(path), poolSchema(40));

    await admin.call("DELETE", `docs/${path}`);
    await save(50);
    await sees(page, "Someone else has removed the schema");
    assert.equal(await editor(page).innerText(), poolSchema(50));
    await button(page, "Discard").click();
    await sees(page, "There is no schema");
  },
  { expects: /status of 412/ },
);

flow(
  "a document has clients once it is published, and still when it is deleted",
  async (page) => {
    await visit(page, "docs/shop/unborn.yaml/clients");
    await sees(page, "This document has no clients until it is published");
    assert.equal(await page.getByRole("alert").count(), 0);
    await admin.put("shop/unborn.yaml", "a: 1\n");
    await clientsOf("shop/unborn.yaml", ["east"]);
    await seesRow(page, "web-1");
    await admin.call("DELETE", "docs/shop/unborn.yaml");
    await sees(page, "not published");
    await page.reload();
    await seesRow(page, "web-1");
  },
  { expects: /status of 404/ },
);

flow("a merged view's schema binds each of its profiles", async (page) => {
  await admin.put("merged/base.yaml", "pool: 5\n");
  await admin.put("merged/prod.yaml", "host: a\n");
  await visit(page, "preview/merged?profiles=base,merged~prod");
  await button(page, "Schema").click();
  await button(page, "Add a schema").click();
  await replaceText(page, poolSchema(10));
  await button(page, "Save the schema").click();
  await button(page, "Remove the schema").waitFor();
  assert.deepEqual((await admin.call("GET", "docs/merged/base.yaml/clients")).clients, []);
  await visit(page, "docs/merged/base.yaml");
  await button(page, "Delete document").click();
  await sees(dialog(page), "It would break a schema.");
});

flow("a rollout is started, holds off other writes, and is widened and promoted", async (page) => {
  const [stable, candidate] = ["pool: 1\nhost: a\n", "pool: 2\nhost: a\n"];
  await admin.put("shop/good.yaml", stable);
  const clientsHold = await clientsOf("shop/good.yaml", ["east", "west", "north"]);
  await visit(page, "docs/shop/good.yaml");
  await setKey(page, "pool", "2");
  await review(page);
  await sees(page, "Clients that would get it now: 3.");
  await button(page, "Canaries first").click();
  await field(page, "Percent of clients").fill("");
  await field(page, "Labels").fill("zone=east");
  await sees(page, "Clients that this selects now: 1 of 3.");
  await audit(page);
  await button(page, "Start the rollout").click();
  await seesRow(page, "web-1", "canary", "applied");
  await sees(page.locator("ins"), "pool: 2");
  await clientsHold(candidate, stable, stable);

  await button(page, "Widen").click();
  await field(page, "Labels").fill("zone=west");
  await button(dialog(page), "Widen").click();
  await seesRow(page, "web-2", "canary", "applied");
  await clientsHold(candidate, candidate, stable);

  await tab(page, "Clients");
  await button(page, "Canaries · 2").waitFor();
  await button(page, "All · 3").waitFor();
  await button(page, "web-3").click();
  await sees(dialog(page), "zone=north");
  await page.keyboard.press("Escape");

  await tab(page, "Keys");
  await setKey(page, "host", "b");
  await review(page);
  await sees(dialog(page), "Promote or abort it first. Your text is kept as a draft.");
  assert.ok(await button(dialog(page), "Publish").isDisabled());
  await link(dialog(page), "Open the rollout").click();
  const [request] = await Promise.all([page.waitForRequest(/promote/), confirmStep(page, "Promote")]);
  assert.equal(
    new URL(request.url()).searchParams.get("rollout"),
    String((await admin.call("GET", "docs/shop/good.yaml/rollout")).id),
  );
  await sees(page, "promoted");
  await clientsHold(candidate, candidate, candidate);
  await review(page);
  await sees(dialog(page), "The document changed while you were working.");
  await sees(dialog(page), "host: b");
});

flow("the console is no canary, and a draft outlasts a rollout that is aborted", async (page) => {
  await admin.put("shop/all.yaml", "pool: 1\n");
  await visit(page, "docs/shop/all.yaml");
  await setKey(page, "pool", "3");
  await admin.call("POST", "docs/shop/all.yaml/rollout", { content: "pool: 1\ncandidate: true\n", percent: 100 });
  await sees(page, "A rollout of this document is in progress.");
  await link(page, "Rollouts 1").click();
  await link(page.getByRole("table"), "shop/all.yaml").click();
  await sees(page.locator("ins"), "candidate: true");
  await sees(page, "The rollout selects no client yet.");
  await button(page, "Abort").click();
  await field(page, "Reason").fill("Not today");
  await page.keyboard.press("Enter");
  await sees(page.locator(".facts"), "Not today");
  await review(page);
  await publish(page);
  assert.equal(await admin.text("shop/all.yaml"), "pool: 3\n");
});

flow("a client's report aborts a rollout, and the reason and the candidate are at hand", async (page) => {
  const reason = "<b>pool</b> must be positive";
  await admin.put("shop/bad.yaml", "pool: 1\n");
  const clientsHold = await clientsOf("shop/bad.yaml", ["east", "west"], (text) =>
    text.includes("-1") ? reason : undefined,
  );
  await visit(page, "docs/shop/bad.yaml");
  await seesRow(page, "pool");
  await admin.call("POST", "docs/shop/bad.yaml/rollout", { content: "pool: -1\n", labels: ["zone=west"] });
  await sees(page.getByRole("alert"), `rejected by web-2: ${reason}`);
  await clientsHold("pool: 1\n", "pool: 1\n");
  await audit(page);
  await link(page, "Open the rollout").click();
  await seesRow(page, "web-2", reason);
  await button(page, "Edit the candidate").click();
  await sees(editor(page), "pool: -1");
  await review(page);
  await publish(page);
  await tab(page, "Clients");
  await seesRow(page, "web-1", "rejected", reason);
  await button(page, "Rejected · 2").waitFor();
  assert.equal(await page.getByRole("alert").count(), 0);
});

flow(
  "a reader sees a rollout and a schema, and none of their actions",
  async (page) => {
    await admin.put("shop/seen.yaml", "pool: 1\n");
    await admin.call("PUT", "docs/shop/seen.yaml/schema", poolSchema(9));
    await admin.call("POST", "docs/shop/seen.yaml/rollout", { content: "pool: 2\n", percent: 5 });
    const offered = () =>
      page
        .getByRole("main")
        .getByRole("button", { name: /Promote|Abort|Widen|schema|approval/ })
        .or(link(page, "Clients"))
        .count();
    for (const [view, text] of [
      ["docs/shop/seen.yaml/rollout", "pool: 2"],
      ["docs/shop/seen.yaml/schema", "maximum"],
      ["docs/shop", "seen.yaml"],
    ]) {
      await visit(page, view);
      await sees(page, text);
      assert.equal(await offered(), 0);
    }
  },
  { as: () => reader },
);

flow("an admin makes a namespace require approval", async (page) => {
  await visit(page, "docs/bank");
  await confirmStep(page, "Require approval");
  await sees(page, "approval required");
  assert.deepEqual((await admin.call("GET", "review")).namespaces, ["bank"]);
});

flow(
  "an author can only propose, and keeps the draft until it is approved",
  async (page) => {
    await visit(page, "docs/bank/limits.yaml");
    await setKey(page, "limit", "2");
    await review(page);
    assert.ok(await page.getByLabel("This namespace requires approval").isDisabled());
    await field(page, "Message").fill("Raise the limit");
    await button(page, "Propose").click();
    await sees(page, "It waits for someone else's approval.");
    assert.equal(await button(page, "Approve").count(), 0);
    await confirmStep(page, "Withdraw");
    await sees(page, "withdrawn");
    assert.equal(await admin.text("bank/limits.yaml"), original);

    await link(page.locator(".sidebar"), "bank/limits.yaml").click();
    await review(page);
    await button(page, "Propose").click();
    await button(page, "Withdraw").waitFor();
    await approve(second, shownProposal(page));
    await sees(page, "approved");
    await page.locator(".sidebar .draft").waitFor({ state: "detached" });
  },
  { as: () => author },
);

flow(
  "a second user sees every document's diff, and approves",
  async (page) => {
    const ops = [
      { op: "put", namespace: "bank", dataId: "limits.yaml", content: "host: b\n" },
      { op: "put", namespace: "bank", dataId: "new.yaml", content: "fresh: true\n" },
    ];
    await author.call("POST", "txn?propose", { message: "Move the host", ops });
    await visit(page, "docs");
    await link(page, "Proposals 1").click();
    await link(page, "Move the host").click();
    await sees(page.locator("ins"), "host: b");
    await sees(page.locator("ins"), "fresh: true");
    await audit(page);
    await confirmStep(page, "Approve");
    await sees(page, "approved");
    assert.equal((await admin.history("bank/new.yaml"))[0].author, "author, approved by second");
  },
  { as: () => second },
);

for (const [name, path, text, renew] of [
  ["renewed", "renewed.yaml/keys/limit", "7", (page) => confirmStep(page, "Renew")],
  [
    "merged",
    "merged.yaml",
    original.replace("limit: 1", "limit: 7"),
    async (page) => {
      for (const step of ["Merge and propose again", "Keep both changes", "Propose"]) await button(page, step).click();
    },
  ],
]) {
  flow(
    `a stale proposal is ${name}, and neither change is lost`,
    async (page) => {
      const stale = await propose(author, path, text);
      await approve(admin, await propose(second, `${name}.yaml/keys/owner`, "dba"));
      await visit(page, `proposals/${stale}`);
      await sees(page, "author must renew it");
      await renew(page);
      await sees(page, "It waits for someone else's approval.");
      await approve(second, shownProposal(page));
      assert.equal(await admin.text(`bank/${name}.yaml`), "limit: 7\nhost: a\nport: 1\nowner: dba\n");
      await eventually(async () => assert.notEqual((await admin.call("GET", `proposals/${stale}`)).state, "open"));
    },
    { as: () => author },
  );
}
