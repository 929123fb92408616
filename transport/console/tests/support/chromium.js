import { chromium } from "playwright-core";

export const launch = (args = []) =>
  chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args });

/** Options for a browser context in which a user has already logged in. */
export function loggedIn(url, { name, token }) {
  const { origin, pathname } = new URL(`${url}/`);
  return {
    storageState: {
      cookies: [],
      origins: [
        { origin, localStorage: [{ name: `keelson ${pathname} login`, value: JSON.stringify({ name, token }) }] },
      ],
    },
  };
}
