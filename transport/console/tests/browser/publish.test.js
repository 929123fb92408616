import assert from "node:assert/strict";
import {
  button,
  dialog,
  editor,
  field,
  link,
  publish,
  review,
  sees,
  seesRow,
  setKey,
  typeAtEndOfLine,
  visit,
} from "../support/steps.js";
import { admin, audit, flow, password } from "../support/suite.js";

const original = "a: 1\nb: 2\nc: 3\n";

async function startEditing(page, doc) {
  await admin.put(doc, original);
  await visit(page, `docs/${doc}/text`);
  await typeAtEndOfLine(page, 1, "00");
  await sees(page, "You have unpublished changes.");
}

flow("others' changes appear live, and undo does not take them back", async (page) => {
  await admin.put("shop/live.yaml", original);
  await visit(page, "docs/shop/live.yaml");
  await seesRow(page, "b", "2");
  await admin.put("shop/live.yaml", "b: first", "From elsewhere");
  await seesRow(page, "b", "first");
  await sees(page, "From elsewhere");
  await link(page, "Text").click();
  await editor(page).click();
  await admin.put("shop/live.yaml", "b: second");
  await sees(editor(page), "second");
  await page.keyboard.press("Control+z");
  await typeAtEndOfLine(page, 1, "!");
  await sees(editor(page), "b: second!");
  await button(page, "Discard").click();
  await button(dialog(page), "Discard").click();
  await admin.call("DELETE", "docs/shop/live.yaml");
  await sees(page, "This document does not exist");
});

flow("a change made during an edit is shown, and can be kept too", async (page) => {
  await startEditing(page, "shop/merge.yaml");
  await admin.put("shop/merge.yaml", "a: 1\nb: 2\nc: 30\n", "Theirs");
  await sees(page, "The document changed while you were working.");
  await sees(editor(page), "a: 100");
  await review(page);
  await sees(dialog(page), "admin: Theirs");
  assert.deepEqual(await dialog(page).locator("del, ins").allInnerTexts(), ["a: 1", "a: 100", "c: 30", "c: 3"]);
  assert.ok(await button(dialog(page), "Publish").isDisabled());
  await audit(page);
  await button(page, "Keep both changes").click();
  await publish(page);
  assert.equal(await admin.text("shop/merge.yaml"), "a: 100\nb: 2\nc: 30\n");
  await button(page, "Review and publish").waitFor({ state: "detached" });
});

flow(
  "a change made during the review is never overwritten unseen",
  async (page) => {
    await startEditing(page, "shop/race.yaml");
    await review(page);
    await sees(dialog(page), "1 changed");
    await admin.put("shop/race.yaml", "a: 7\nb: 2\nc: 3\n");
    await field(page, "Message").fill("Mine");
    await button(dialog(page), "Publish").click();
    await sees(page, "The changes overlap");
    assert.equal(await admin.text("shop/race.yaml"), "a: 7\nb: 2\nc: 3\n");
    assert.equal(await button(page, "Keep both changes").count(), 0);
    await button(page, "Replace theirs with mine").click();
    await publish(page);
    assert.equal(await admin.text("shop/race.yaml"), "a: 100\nb: 2\nc: 3\n");
    assert.equal((await admin.history("shop/race.yaml"))[0].message, "Mine");
  },
  { expects: /status of 412/ },
);

flow(
  "a publish whose answer is lost can be repeated, and applies once",
  async (page) => {
    await startEditing(page, "shop/retry.yaml");
    await page.route("**/v1/txn", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await review(page);
    await button(dialog(page), "Publish").click();
    await sees(dialog(page), "The server did not answer.");
    await publish(page);
    await sees(page, "Published shop/retry.yaml");
    assert.equal((await admin.history("shop/retry.yaml")).length, 2);
  },
  { expects: /ERR_FAILED/ },
);

flow("a draft outlives its tab, and tabs share it", async (page) => {
  await startEditing(page, "shop/tab.yaml");
  const other = await page.context().newPage();
  await visit(other, "docs/shop/tab.yaml/keys");
  await seesRow(other, "100", "changed");
  await setKey(other, "c", "33");
  await sees(editor(page), "c: 33");
  await typeAtEndOfLine(page, 2, "2");
  await Promise.all([page.waitForEvent("close"), page.close({ runBeforeUnload: true })]);
  await visit(other, "");
  await other.reload();
  await link(other, "shop/tab.yaml").click();
  await sees(other.getByRole("table"), "22");
  await review(other);
  await publish(other);
  assert.equal(await admin.text("shop/tab.yaml"), "a: 100\nb: 22\nc: 33\n");
});

flow("a draft that the browser cannot keep holds the tab open", async (page) => {
  await visit(page, "");
  await page.evaluate(() => {
    for (let size = 1 << 23, count = 0; size >= 1;) {
      try {
        localStorage.setItem(`filler ${count++}`, "x".repeat(size));
      } catch {
        size = Math.floor(size / 2);
      }
    }
  });
  await startEditing(page, "shop/full.yaml");
  await sees(page, "The browser has no room for your draft.");
  const [question] = await Promise.all([page.waitForEvent("dialog"), page.close({ runBeforeUnload: true })]);
  assert.equal(question.type(), "beforeunload");
  await question.dismiss();
});

flow(
  "a login that ends loses neither the edit nor its message",
  async (page) => {
    await startEditing(page, "shop/expired.yaml");
    await review(page);
    await field(page, "Message").fill("Still here");
    await sees(dialog(page), "1 changed");
    await admin.call("PATCH", "users/writer", { password: `new ${password}` });
    await sees(page, "Your login has ended");
    await audit(page);
    await page.keyboard.press("Escape");
    await field(page, "Password").fill(`new ${password}`);
    await button(page, "Log in").click();
    await page.getByText("Your login has ended").waitFor({ state: "detached" });
    await publish(page);
    const [{ author, message }] = await admin.history("shop/expired.yaml");
    assert.deepEqual(
      [author, message, await admin.text("shop/expired.yaml")],
      ["writer", "Still here", "a: 100\nb: 2\nc: 3\n"],
    );
  },
  { as: () => admin.user("writer", "editor", "shop"), expects: /status of 401/ },
);

flow("logging out asks about drafts, and leaves nothing behind", async (page) => {
  await startEditing(page, "shop/leaving.yaml");
  await button(page, "Log out").click();
  await button(page, "Discard and log out").click();
  await button(page, "Log in").waitFor();
  assert.deepEqual(await page.evaluate(() => Object.keys(localStorage)), []);
});
