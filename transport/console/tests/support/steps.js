import { url } from "./suite.js";

export const visit = (page, view) => page.goto(`${url}/#/${view}`);
export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const link = (within, name) => within.getByRole("link", { name, exact: true });
export const field = (within, label) =>
  within.getByLabel(label, { exact: true }).and(within.locator("input, textarea"));
export const select = (within, name) => within.getByRole("combobox", { name, exact: true });
export const dialog = (page) => page.getByRole("dialog").last();
export const editor = (page) => page.locator(".cm-content");

/** Waits until a text is visible. */
export const sees = (within, text) => within.getByText(text).filter({ visible: true }).first().waitFor();

/** Waits for a row that holds all of the texts. */
export const seesRow = (within, ...texts) =>
  texts
    .reduce((rows, hasText) => rows.filter({ hasText }), within.getByRole("row"))
    .first()
    .waitFor();

export async function setKey(page, key, value) {
  await button(page, `Change ${key}`).click();
  await dialog(page).locator("textarea").fill(value);
  await page.keyboard.press("Enter");
  await dialog(page).waitFor({ state: "detached" });
}

export async function typeAtEndOfLine(page, line, text) {
  await page
    .locator(".cm-line")
    .nth(line - 1)
    .click();
  await page.keyboard.press("End");
  await page.keyboard.type(text);
}

export const review = (page) => button(page, "Review and publish").click();

/** Finishes the publish dialog. */
export async function publish(page, message) {
  if (message) await field(page, "Message").fill(message);
  await button(dialog(page), "Publish").click();
  await page.locator("dialog.wide").waitFor({ state: "detached" });
}

export async function logIn(page, name, password) {
  await field(page, "User name").fill(name);
  await field(page, "Password").fill(password);
  await page.keyboard.press("Enter");
}

export async function replaceText(page, text) {
  await editor(page).press("Control+a");
  await page.keyboard.insertText(text);
}
