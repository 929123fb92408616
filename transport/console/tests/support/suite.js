import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import axe from "axe-core";
import { connect } from "./api.js";
import { launch, loggedIn } from "./chromium.js";

export const { TEST_URL: url, TEST_PASSWORD: password } = process.env;
export const admin = await connect(url, "admin", password);

/** A name for loopback that the browser does not take for a secure context, as with a server on an intranet. */
export const intranetHost = "keelson.test";
const browser = await launch([`--host-resolver-rules=MAP ${intranetHost} 127.0.0.1`]);
after(() => browser.close());

const patience = 60_000;

/**
 * A test with a page of its own. It fails on any error in the browser's console, and on serious axe findings where it ends.
 * `as` gives the user, or null for none. `expects` matches the errors that the test provokes, such as a refused request.
 */
export function flow(name, run, { as = () => admin, expects, ...options } = {}) {
  test(name, async () => {
    const user = await as();
    const context = await browser.newContext({
      locale: "en",
      reducedMotion: "reduce",
      ...(user && loggedIn(url, user)),
      ...options,
    });
    const errors = [];
    context.setDefaultTimeout(patience);
    context.on("weberror", (failure) => errors.push(failure.error().stack));
    context.on("console", (message) => {
      const text = message.text();
      if (message.type() === "error" && !expects?.test(text)) errors.push(`${text} ${message.location().url}`);
    });
    const page = await context.newPage();
    try {
      await run(page, user);
      await audit(context.pages().at(-1));
    } catch (error) {
      const shown = await context.pages().at(-1)?.locator("body").innerText();
      throw new Error(`the page shows:\n${shown?.slice(0, 3000)}\nerrors: ${errors.join("\n")}`, { cause: error });
    } finally {
      await context.close();
    }
    assert.deepEqual(errors, []);
  });
}

export async function audit(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  // Without preload, axe fetches no style sheet, which the policy would refuse.
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"], preload: false }));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.flatMap(({ id, nodes }) => nodes.map((node) => `${page.url()} ${id}: ${node.html} ${node.failureSummary}`)),
    [],
  );
}

/** Repeats a check until it passes. */
export async function eventually(check) {
  for (const deadline = Date.now() + patience; ; await setTimeout(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
