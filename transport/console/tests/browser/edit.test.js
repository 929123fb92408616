import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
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
  select,
  setKey,
  typeAtEndOfLine,
  visit,
} from "../support/steps.js";
import { admin, audit, flow } from "../support/suite.js";

flow("several key edits are one diff and one version, and touch nothing else", async (page) => {
  await admin.put("shop/keys.yaml", "# kept\r\n20: b\r\n10: 9007199254740993\r\npool:   5 # each\r\nold: x\r\n");
  await visit(page, "docs/shop/keys.yaml");
  await seesRow(page, "9007199254740993");
  assert.deepEqual(await page.locator("[role=cell]:first-child").allInnerTexts(), ["20", "10", "pool", "old"]);
  await setKey(page, "pool", "18446744073709551617");
  await button(page, "Delete old").click();
  await seesRow(page, "old", "removed");
  await button(page, "Add a key").click();
  await field(page, "Key").fill("pool");
  await button(page, "Save to draft").click();
  await sees(page, "pool already exists");
  await audit(page);
  await field(page, "Key").fill("db.host");
  await dialog(page).locator("textarea").fill("北京");
  await button(page, "Save to draft").click();
  await seesRow(page, "db.host", "added");
  await page.getByLabel("Only my changes").check();
  await sees(page, "Keys: 2");
  await audit(page);
  assert.equal((await admin.history("shop/keys.yaml")).length, 1);
  await review(page);
  for (const count of ["1 added", "1 changed", "1 removed"]) await sees(dialog(page), count);
  await audit(page);
  await publish(page, "Three at once");
  assert.equal(
    await admin.text("shop/keys.yaml"),
    "# kept\r\n20: b\r\n10: 9007199254740993\r\npool:   18446744073709551617 # each\r\ndb:\r\n  host: 北京\r\n",
  );
  assert.deepEqual(
    (await admin.history("shop/keys.yaml")).map(({ message }) => message),
    ["Three at once", ""],
  );
});

flow("an edit that the server refuses says why", async (page) => {
  await admin.put("shop/list.yaml", "hosts: [a, b]\n");
  await visit(page, "docs/shop/list.yaml");
  await button(page, "Delete hosts[0]").click();
  await sees(page.getByRole("alert"), "renumber");
  assert.equal(await button(page, "Review and publish").count(), 0);
});

flow("secrets are hidden in the table and the diff until asked for", async (page) => {
  await admin.put("shop/secrets.properties", "db.password=hunter2\ndb.url=postgres://app:hunter3@db/shop\nport=1\n");
  await visit(page, "docs/shop/secrets.properties");
  await setKey(page, "db.password", "hunter4");
  await review(page);
  await sees(dialog(page), "hidden change");
  assert.doesNotMatch(await page.content(), /hunter/);
  await dialog(page).getByLabel("Show secrets").check();
  await sees(dialog(page), "hunter3");
  await page.keyboard.press("Escape");
  await button(page, "Show db.password").click();
  await seesRow(page, "hunter4");
  assert.doesNotMatch(await page.content(), /hunter3/);
});

flow("every format is highlighted and has its errors marked on their line", async (page) => {
  for (const [name, text, damage] of [
    ["a.yaml", "a: 1\nb: x\nc: 3\n", ": y"],
    ["a.json", '{"a": 1,\n"b": "x",\n"c": 3}\n', ","],
    ["a.toml", 'a = 1\nb = "x"\nc = 3\n', " y"],
    ["a.conf", 'a = 1\nb = "x"\nc = 3\n', " ]"],
    ["a.properties", "a=1\nb=x\nc=3\n", "\\uZZ"],
  ]) {
    await admin.put(`formats/${name}`, text);
    await visit(page, `docs/formats/${name}/text`);
    await sees(page, `formats/${name}`);
    await page.locator(".cm-line span[class]").first().waitFor();
    await typeAtEndOfLine(page, 2, damage);
    await sees(page, "Line 2: ");
    await page.locator(".cm-line:nth-child(2) .cm-lintRange-error").first().waitFor();
  }
  await audit(page);
  await review(page);
  await sees(dialog(page), "Line 2: ");
  assert.ok(await button(dialog(page), "Publish").isDisabled());
  await page.keyboard.press("Escape");
  await link(page, "Keys").click();
  await link(page, "Fix it in the text").click();
  await select(page, "Format").selectOption("text");
  await review(page);
  await sees(page, "The format changes from properties to text.");
});

flow("line endings survive the editor", async (page) => {
  for (const [name, before, after] of [
    ["crlf", "a=1\r\nb=2\r\nc=3", "a=1\r\nb=20\r\nn=0\r\nc=3"],
    ["mixed", "a=1\nb=2\r\nc=3\rd=4\n\r\ne=5", "a=1\nb=20\r\nn=0\r\nc=3\rd=4\n\r\ne=5"],
  ]) {
    await admin.put(`endings/${name}.properties`, before);
    await visit(page, `docs/endings/${name}.properties/text`);
    await sees(page.getByRole("heading"), name);
    await typeAtEndOfLine(page, 2, "0");
    await button(page, "Review and publish").waitFor();
    await page.keyboard.press("Backspace");
    await button(page, "Review and publish").waitFor({ state: "detached" });
    await page.keyboard.type("0\nn=0");
    await page.keyboard.press("Control+s");
    await publish(page);
    assert.equal(await admin.text(`endings/${name}.properties`), after);
  }
});

flow("download, clone and upload change no byte", async (page) => {
  const text = '{"id": 9007199254740993,\r\n "城市":\t"北京 🚀" }\n\r\n';
  await admin.put("shop/exact.json", text);
  await visit(page, "docs/shop/exact.json");
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
  assert.equal(download.suggestedFilename(), "exact.json");
  const buffer = await readFile(await download.path());
  assert.equal(buffer.toString(), text);

  await button(page, "Clone").click();
  await button(page, "Continue").click();
  await sees(page, "already exists");
  await field(page, "Name").fill("copy");
  await button(page, "Continue").click();
  await publish(page);
  await page.waitForURL(/shop\/copy$/);
  assert.equal(await admin.text("shop/copy"), text);
  assert.equal((await admin.history("shop/copy"))[0].format, "json");

  await link(page.getByRole("main"), "shop").click();
  await button(page, "New document").waitFor();
  await page.locator("input[type=file]").setInputFiles({ name: "uploaded.json", mimeType: "application/json", buffer });
  await button(page, "Continue").click();
  await publish(page);
  assert.equal(await admin.text("shop/uploaded.json"), text);
});

flow("an upload takes its format from the file's name, and a download's name says the format", async (page) => {
  const upload = (name, text) =>
    page.locator("input[type=file]").setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
  const keys = () => admin.call("GET", "docs/uploads/seata.properties/keys");
  await visit(page, "docs/uploads");
  await button(page, "New document").waitFor();
  await upload("client (1).YML", "store:\n  mode: db\n");
  await field(page, "Name").fill("seata.properties");
  await button(page, "Continue").click();
  await publish(page);
  await seesRow(page, "store.mode", "db");
  assert.deepEqual(await keys(), { "store.mode": "db" });

  await upload("file.conf", "store { mode = raft }\n");
  await sees(page, "The format changes from yaml to hocon.");
  await publish(page);
  assert.deepEqual(await keys(), { "store.mode": "raft" });
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
  assert.equal(download.suggestedFilename(), "seata.properties.conf");

  await upload("file.conf.bak", "store { mode = file }\n");
  await publish(page);
  assert.deepEqual(await keys(), { "store.mode": "file" });
});

flow("typing over coloured text, also through an input method, stays within the policy", async (page) => {
  await admin.put("shop/over.yaml", "city: none\nport: 8080\n");
  await visit(page, "docs/shop/over.yaml/text");
  const selectLine = async (line) => {
    await page.locator(`.cm-line:nth-child(${line}) span[class]`).first().click();
    await page.keyboard.press("End");
    await page.keyboard.press("Shift+Home");
  };
  await selectLine(2);
  await page.keyboard.type("x");
  await page.keyboard.press("Control+z");
  assert.equal(await page.locator(".cm-line").nth(1).innerText(), "port: 8080");
  await selectLine(2);
  await page.keyboard.type("pool: 5");
  await selectLine(1);
  const session = await page.context().newCDPSession(page);
  for (const text of ["b", "bei"])
    await session.send("Input.imeSetComposition", { text, selectionStart: text.length, selectionEnd: text.length });
  await page.keyboard.insertText("北");
  await page.keyboard.type(": 1");
  await review(page);
  await publish(page);
  assert.equal(await admin.text("shop/over.yaml"), "北: 1\npool: 5\n");
});

flow("a dropped file replaces the text, and its encoding is asked for", async (page) => {
  await admin.put("shop/city.properties", "city=none\n");
  await visit(page, "docs/shop/city.properties/text");
  await sees(editor(page), "none");
  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["city=", new Uint8Array([0xb1, 0xb1, 0xbe, 0xa9]), "\r\n"], "gbk.properties"));
    return transfer;
  });
  await editor(page).dispatchEvent("dragover", { dataTransfer });
  await sees(page, "Drop to upload");
  await editor(page).dispatchEvent("drop", { dataTransfer });
  await sees(page, "gbk.properties is not UTF-8");
  await button(page, "Continue").click();
  await publish(page);
  assert.equal(await admin.text("shop/city.properties"), "city=北京\r\n");
});

flow("deleting takes the typed name, and history undoes it", async (page) => {
  const version = await admin.put("shop/doomed.yaml", "a: 1\n");
  await visit(page, "docs/shop/doomed.yaml");
  await button(page, "Delete document").click();
  await sees(dialog(page), "1 removed");
  await field(page, "Type shop/doomed.yaml to confirm").fill("shop/doomed");
  assert.ok(await button(dialog(page), "Delete").isDisabled());
  await field(page, "Type shop/doomed.yaml to confirm").fill("shop/doomed.yaml");
  await audit(page);
  await button(dialog(page), "Delete").click();
  await link(page, "Open its history").click();
  assert.equal(await admin.status("docs/shop/doomed.yaml"), 404);
  await button(page, `Roll back to version ${version}`).click();
  await publish(page);
  assert.equal(await admin.text("shop/doomed.yaml"), "a: 1\n");
});

flow("the table has every part, and edits the one that a key is in", async (page) => {
  const prod = "---\nspring.config.activate.on-profile: prod\n";
  await admin.put("shop/parts.yaml", `url: dev\n${prod}url: db1\n`);
  await visit(page, "docs/shop/parts.yaml");
  await seesRow(page, "url", "Part 2, for prod", "db1");
  await audit(page);
  await button(page, "Change url").last().click();
  await dialog(page).locator("textarea").fill("db2");
  await page.keyboard.press("Enter");
  await seesRow(page, "db2", "changed");
  await button(page, "Add a key").click();
  await field(page, "Key").fill("ver");
  await select(page, "Part").selectOption("2");
  await dialog(page).locator("textarea").fill("1.10");
  await page.getByLabel("Store it as a string").check();
  await audit(page);
  await button(page, "Save to draft").click();
  await seesRow(page, "ver", "Part 2", "added");
  await review(page);
  for (const count of ["1 added", "1 changed"]) await sees(dialog(page), count);
  await publish(page);
  assert.equal(await admin.text("shop/parts.yaml"), `url: dev\n${prod}url: db2\nver: "1.10"\n`);
  await visit(page, "docs/shop/parts.yaml/blame");
  await seesRow(page, "ver", "Part 2, for prod");
  await visit(page, "search?q=db2");
  await sees(page, "Part 2, for prod");
});

flow("a binary file is uploaded, rolled back and downloaded byte for byte", async (page) => {
  const [first, second] = [Buffer.from([0xff, 0xfe, 0, 13, 10, 0x80]), Buffer.from("text")];
  await admin.put("keys/a.yaml", "a: 1");
  await visit(page, "docs/keys");
  await sees(page, "a.yaml");
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "store.p12", mimeType: "application/x-pkcs12", buffer: first });
  await button(page, "Continue").click();
  await sees(dialog(page), "The binary content differs");
  await publish(page);
  await sees(page, "Binary content, 6");
  await audit(page);
  await page.locator("input[type=file]").setInputFiles({ name: "next.txt", mimeType: "text/plain", buffer: second });
  await publish(page);
  await sees(page, "Binary content, 4");
  await link(page, "History").click();
  await page.getByRole("button", { name: /^Roll back to version/ }).click();
  await publish(page);
  await link(page, "Text").click();
  await sees(page, "Binary content, 6");
  const [saved] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
  assert.deepEqual(await readFile(await saved.path()), first);
});
