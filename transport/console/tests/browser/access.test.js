import assert from "node:assert/strict";
import { connect } from "../support/api.js";
import { button, dialog, editor, field, link, sees, seesRow, select, visit } from "../support/steps.js";
import { admin, audit, flow, password, url } from "../support/suite.js";

await admin.put("shop/prod.yaml", "a: 1\n");
await admin.put("shop/prod.yaml", "a: 2\n");
await admin.put("billing/prod.yaml", "b: 1\n");

const statusWith = async (token, doc) =>
  (await fetch(`${url}/v1/docs/${doc}`, { headers: token ? { Authorization: `Bearer ${token}` } : {} })).status;
const mainButtons = (page) =>
  page
    .getByRole("main")
    .getByRole("button")
    .evaluateAll((all) => all.map((one) => one.ariaLabel ?? one.textContent));

async function confirmTyping(page, name, action) {
  await field(page, `Type ${name} to confirm`).fill(name);
  await button(dialog(page), action).click();
}

flow(
  "users are created, changed and deleted, and the audit trail says so",
  async (page) => {
    await visit(page, "access");
    await button(page, "New user").click();
    await field(page, "User name").fill("deployer");
    await field(page, "Password").fill(password);
    await select(page, "Role").selectOption("editor");
    await field(page, "Scopes").fill("shop, web");
    await audit(page);
    await button(page, "Save").click();
    await seesRow(page, "deployer", "editor", "shop/*, web/*");
    await button(page, "Change deployer").click();
    await button(page, "Add a role").click();
    await field(page, "Scopes").nth(1).fill("*");
    await button(page, "Save").click();
    await seesRow(page, "deployer", "reader", "everything");
    const { grants } = await (await connect(url, "deployer", password)).call("GET", "me");
    assert.deepEqual(grants, [
      { role: "editor", scopes: ["shop/*", "web/*"] },
      { role: "reader", scopes: ["*"] },
    ]);
    await audit(page);
    await button(page, "Delete deployer").click();
    await confirmTyping(page, "deployer", "Delete");
    await button(page, "Delete deployer").waitFor({ state: "detached" });
    await button(page, "Delete admin").click();
    await confirmTyping(page, "admin", "Delete");
    await sees(dialog(page), "The request was refused.");
    await button(page, "Cancel").click();
    await link(page, "Audit trail").click();
    for (const action of ["user.create", "user.change", "user.delete"])
      await seesRow(page, action, "deployer", "admin");
  },
  { expects: /status of 409/ },
);

flow("a token's secret is shown once, works, and is revoked", async (page) => {
  await visit(page, "access/tokens");
  await button(page, "New token").click();
  await field(page, "Name").fill("checkout");
  await field(page, "Scopes").fill("shop");
  await select(page, "Expires").selectOption("In 30 days");
  await button(page, "Create").click();
  const secret = await page.getByRole("region", { name: "Secret" }).innerText();
  await page.keyboard.press("Escape");
  await audit(page);
  await button(page, "Done").click();
  await seesRow(page, "checkout", "shop/*");
  assert.ok(!(await page.content()).includes(secret));
  assert.deepEqual(
    [await statusWith(secret, "shop/prod.yaml"), await statusWith(secret, "billing/prod.yaml")],
    [200, 403],
  );
  assert.ok((await admin.call("GET", "tokens")).tokens[0].expires);
  await button(page, "Revoke checkout").click();
  await confirmTyping(page, "checkout", "Revoke");
  await sees(page, "There are no tokens yet.");
  assert.equal(await statusWith(secret, "shop/prod.yaml"), 401);
});

flow(
  "rules are set and listed, and an admin whom one keeps out can lift it",
  async (page) => {
    const save = async () => {
      await button(page, "Save").click();
      await button(dialog(page), "Save").click();
      await dialog(page).waitFor({ state: "detached" });
    };
    await visit(page, "access/rules");
    await select(page, "Set a rule on a document").fill("billing/prod.yaml");
    await button(page, "Open").click();
    await page.getByLabel("Public").check();
    await page.getByLabel("Allowed addresses").fill("10.1.0.0/16");
    await save();
    await link(page, "Keys").click();
    await sees(page, "Your address may not read this.");
    assert.equal(await statusWith(undefined, "billing/prod.yaml"), 403);
    await visit(page, "access/rules");
    await seesRow(page, "billing/prod.yaml", "Public", "10.1.0.0/16");
    await audit(page);
    await link(page, "billing/prod.yaml").click();
    await page.getByLabel("Allowed addresses").fill("");
    await save();
    assert.equal(await statusWith(undefined, "billing/prod.yaml"), 200);
    await link(page, "Keys").click();
    await seesRow(page, "b", "1");
  },
  { expects: /status of 403/ },
);

flow(
  "a reader is offered nothing that changes anything",
  async (page) => {
    await visit(page, "docs/shop/prod.yaml");
    await seesRow(page, "a", "2");
    assert.deepEqual(await mainButtons(page), ["Download"]);
    assert.deepEqual(await page.getByRole("navigation", { name: "Menu" }).getByRole("link").allInnerTexts(), [
      "Documents",
      "Merged preview",
      "Compare",
      "Rollouts",
      "Proposals",
      "Cluster",
      "shop",
    ]);
    assert.equal(await link(page, "Access").count(), 0);
    await link(page, "Text").click();
    await editor(page).press("x");
    assert.equal((await editor(page).innerText()).trim(), "a: 2");
    await link(page, "History").click();
    await sees(page, "1 changed");
    assert.deepEqual(await mainButtons(page), ["Download", "Lines", "Keys"]);
    for (const [view, text] of [
      ["docs/shop", "Documents: 1"],
      ["cluster", "this node"],
      ["access/users", "No such page"],
      ["docs/billing/absent", "You may not do this."],
    ]) {
      await visit(page, view);
      await sees(page, text);
      assert.doesNotMatch((await mainButtons(page)).join(), /New document|Upload|Verify|leader/);
    }
  },
  { as: () => admin.user("viewer", "reader", "shop"), expects: /status of 403/ },
);

flow(
  "an admin of one namespace manages tokens and rules, and their own password",
  async (page) => {
    await visit(page, "access");
    await button(page, "New token").waitFor();
    assert.deepEqual(await page.getByRole("navigation", { name: "Access" }).getByRole("link").allInnerTexts(), [
      "Tokens",
      "Rules",
    ]);
    await link(page, "owner").click();
    await field(page, "Current password").fill(password);
    await field(page, "New password").fill("another password");
    await field(page, "New password again").fill("another passwort");
    await button(page, "Change password").click();
    await sees(page, "The two new passwords differ.");
    await field(page, "New password again").fill("another password");
    await button(page, "Change password").click();
    await sees(page, "Your password is changed");
    await connect(url, "owner", "another password");
    await link(page, "shop").click();
    await seesRow(page, "prod.yaml");
  },
  { as: () => admin.user("owner", "admin", "shop") },
);
