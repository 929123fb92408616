// Times opening and scrolling a document of 10,000 keys, a namespace of 10,000 documents, and a list of 10,000 clients.
//   node tests/scripts/timing.js [KEELSON]
import { connect, manyKeys, putManyDocuments } from "../support/api.js";
import { launch, loggedIn } from "../support/chromium.js";
import { password, startCluster } from "./nodes.js";

const rounds = 5;
const cases = [
  {
    name: "10,000 keys, table",
    view: "docs/large/keys.properties/keys",
    row: "[aria-rowcount='10001'] [role=cell]",
    scroller: ".long-table",
  },
  { name: "10,000 keys, text", view: "docs/large/keys.properties/text", row: ".cm-line", scroller: ".cm-scroller" },
  {
    name: "10,000 documents",
    view: "docs/tenants",
    row: "[aria-rowcount='10001'] [role=cell]",
    scroller: ".long-table",
  },
  {
    name: "10,000 clients",
    view: "docs/large/read.yaml/clients",
    row: "[aria-rowcount='10001'] [role=cell]",
    scroller: ".long-table",
  },
];

/** Runs in the page: notes when the frame after the first row has begun, counted from the start of navigation. */
function noteFirstRow(selector) {
  window.opened = new Promise((resolve) => {
    const look = () => {
      const found =
        document.querySelector(selector) ?? document.querySelector(".editor-host")?.shadowRoot?.querySelector(selector);
      requestAnimationFrame(found ? () => resolve(performance.now()) : look);
    };
    look();
  });
}

/** Runs in the page: scrolls 120 pixels a frame, and returns each frame's length. */
async function scroll(element) {
  const lengths = [];
  for (let last = await new Promise(requestAnimationFrame); lengths.length < 180;) {
    element.scrollTop += 120;
    const now = await new Promise(requestAnimationFrame);
    lengths.push(now - last);
    last = now;
  }
  return lengths;
}

const quantile = (numbers, share) =>
  Math.round(numbers.toSorted((a, b) => a - b)[Math.ceil(share * numbers.length) - 1]);

const url = await startCluster(1);
const admin = await connect(url, "admin", password);
await admin.put("large/keys.properties", manyKeys(10_000));
await putManyDocuments(admin, "tenants", 10_000);
await admin.put("large/read.yaml", "a: 1\n");
for (let i = 0; i < 10_000; i++) {
  const headers = {
    Authorization: `Bearer ${admin.token}`,
    "Keelson-Client": `web-${i}`,
    "Keelson-Labels": `zone=${i % 7}`,
  };
  await (await fetch(`${url}/v1/config/large/read`, { headers })).text();
}
const browser = await launch();
const results = {};
for (const { name, view, row, scroller } of cases) {
  const [opens, frames] = [[], []];
  let bytes;
  for (let round = 0; round < rounds; round++) {
    // Each round has an empty cache, so it loads the console too.
    const page = await browser.newPage({ ...loggedIn(url, admin), viewport: { width: 1280, height: 800 } });
    await page.addInitScript(noteFirstRow, row);
    await page.goto(`${url}/#/${view}`);
    opens.push(await page.evaluate(() => window.opened));
    frames.push(...(await page.locator(scroller).evaluate(scroll)));
    bytes = await page.evaluate(() =>
      performance
        .getEntries()
        .reduce((sum, entry) => sum + (entry.name.includes("/v1/") ? 0 : (entry.transferSize ?? 0)), 0),
    );
    await page.close();
  }
  results[name] = {
    "open ms, median": quantile(opens, 0.5),
    "open ms, worst": quantile(opens, 1),
    "frame ms, median": quantile(frames, 0.5),
    "frame ms, p99": quantile(frames, 0.99),
    "console KB": Math.round(bytes / 1000),
  };
}
console.table(results);
await browser.close();
