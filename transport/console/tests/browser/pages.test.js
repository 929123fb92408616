import assert from "node:assert/strict";
import { after } from "node:test";
import { addReleases, fillWithSamples } from "../scripts/sample.js";
import { button, dialog, field, link, sees, visit } from "../support/steps.js";
import { admin, audit, flow, url } from "../support/suite.js";

await fillWithSamples(admin);
const releases = await addReleases(url, admin);
after(releases.stop);

/** Each view, with something that shows once it has loaded. */
const views = {
  docs: ".namespaces a",
  "docs/shop": "[role=cell]",
  "docs/shop?deleted=true": "[role=cell] button",
  "docs/shop/prod.yaml/keys": ".secret",
  "docs/shop/prod.yaml/text": ".cm-line span[class]",
  "docs/shop/prod.yaml/history": "ins",
  "docs/shop/prod.yaml/blame": "[role=cell] time",
  "docs/shop/prod.yaml/access": "textarea",
  "search?q=pool": ".match",
  "compare?a=shop/staging.yaml&b=shop/prod.yaml": "[role=cell]",
  "preview/shop?profiles=base,prod": ".snippets",
  "docs/gateway/routes.yaml/clients": "[role=cell] .bad",
  "docs/gateway/routes.yaml/rollout": "ins",
  "docs/gateway/checked.yaml/schema": ".cm-line span[class]",
  rollouts: "[role=cell] a",
  [`proposals/${releases.stale}`]: "ins",
  proposals: "[role=cell] a",
  "access/users": ".grants",
  "access/tokens": "td small",
  "access/rules": "td a",
  "access/audit": "td time",
  cluster: ".figures",
  account: ".facts",
};

for (const [name, options, lang] of [
  ["light English", { colorScheme: "light" }, "en"],
  ["dark Chinese", { colorScheme: "dark", locale: "zh-CN" }, "zh-CN"],
  ["narrow", { viewport: { width: 360, height: 700 } }, "en"],
]) {
  flow(
    `every view is accessible and fits: ${name}`,
    async (page) => {
      for (const [view, loaded] of Object.entries(views)) {
        await visit(page, view);
        await page.locator(loaded).first().waitFor({ state: "attached" });
        await audit(page);
        const overflowing = await page
          .locator("html, main")
          .evaluateAll((boxes) => boxes.some((box) => box.scrollWidth > box.clientWidth));
        assert.ok(!overflowing, `${view} scrolls sideways`);
      }
      assert.equal(await page.locator("html").getAttribute("lang"), lang);
    },
    options,
  );
}

flow("the language and the theme are remembered", async (page) => {
  await visit(page, "docs/shop");
  await button(page, "Dark theme").click();
  await button(page, "中文").click();
  await button(page, "新建配置").waitFor();
  await page.reload();
  await sees(page, "共 6 份配置");
  assert.equal(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme), "dark");
});

flow(
  "a narrow screen has a menu",
  async (page) => {
    await visit(page, "docs/shop");
    await button(page, "Menu").click();
    await link(page, "Cluster").click();
    await sees(page, "Healthy nodes");
  },
  { viewport: { width: 360, height: 700 } },
);

flow("a key is changed and published by keyboard alone", async (page) => {
  const tabTo = async (target) => {
    await target.waitFor();
    for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
      assert.ok(presses < 40, "Tab does not reach it");
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
  };
  await visit(page, "docs/gateway");
  await tabTo(link(page, "prod.yaml"));
  await tabTo(button(page, "Change db.pool.size"));
  await dialog(page).waitFor();
  await page.keyboard.type("24\n");
  await dialog(page).waitFor({ state: "detached" });
  assert.equal(await page.evaluate(() => document.activeElement.ariaLabel), "Change db.pool.size");
  await tabTo(button(page, "Review and publish"));
  await sees(dialog(page), "1 changed");
  await page.keyboard.type("By keyboard");
  assert.equal(await field(page, "Message").inputValue(), "By keyboard");
  await page.keyboard.press("Enter");
  await sees(page, "Published gateway/prod.yaml");
  assert.match(await admin.text("gateway/prod.yaml"), /size: 24\n/);
});
