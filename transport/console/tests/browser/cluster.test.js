import assert from "node:assert/strict";
import { button, dialog, field, review, sees, seesRow, setKey, visit } from "../support/steps.js";
import { admin, audit, eventually, flow, url } from "../support/suite.js";

const processes = JSON.parse(process.env.TEST_PROCESSES);
const own = new URL(url).host;
const [second, third] = Object.keys(processes).filter((address) => address !== own);
await admin.put("shop/prod.yaml", "a: 1\n");

flow("each node shows its role, engine, lag and watchers, live", async (page) => {
  await visit(page, "cluster");
  await seesRow(page, own, "this node", "healthy", "leveldb");
  await sees(page, "3 / 3");
  const watching = new AbortController();
  const headers = { Authorization: `Bearer ${admin.token}`, Accept: "text/event-stream" };
  const streams = await Promise.all(
    [1, 2].map(() => fetch(`http://${second}/v1/watch?doc=shop/*`, { headers, signal: watching.signal })),
  );
  const cells = page.getByRole("row").filter({ hasText: second }).getByRole("cell");
  await eventually(async () =>
    assert.deepEqual((await cells.allInnerTexts()).slice(5, 7), ["0", String(streams.length)]),
  );
  watching.abort();
  await button(page, "Verify replicas").click();
  await sees(page, "Every node holds the same state");
  const { address } = (await admin.call("GET", "cluster")).nodes.find(
    (node) => node.role === "follower" && node.address !== own,
  );
  await button(page, `Make leader: ${address}`).click();
  await button(dialog(page), "Make leader").click();
  await seesRow(page, address, /leader(?=healthy)/);
});

flow("an unfinished upgrade and an alarm are shown", async (page) => {
  await page.route("**/v1/cluster", async (route) => {
    const cluster = await admin.call("GET", "cluster");
    Object.assign(
      cluster.nodes.find(({ address }) => address === second),
      { maxClusterVersion: 1, alarm: "<b>a drill</b>" },
    );
    await route.fulfill({ json: { ...cluster, clusterVersion: 1 } });
  });
  await visit(page, "cluster");
  await sees(page, `run the new release too: ${second}`);
  await sees(page, `${second} meets another cluster in this one's place: <b>a drill</b>`);
});

flow(
  "a page that holds another cluster's revision goes on following changes",
  async (page) => {
    await page.route(/\/v1\/watch\?.*after=/, (route) =>
      route.continue({ url: route.request().url().replace("after=", "after=99999") }),
    );
    await visit(page, "docs/shop");
    await sees(page, "prod.yaml");
    await admin.put("shop/later.yaml", "a: 1\n");
    await sees(page, "later.yaml");
  },
  { expects: /status of 503/ },
);

flow("a dead node shows, and can be removed", async (page) => {
  await visit(page, "cluster");
  await sees(page, "3 / 3");
  process.kill(processes[third], "SIGKILL");
  await seesRow(page, third, "no answer");
  await sees(page, "2 / 3");
  await audit(page);
  const [silent] = (await admin.call("GET", "docs/shop/prod.yaml/clients")).incomplete;
  await seesRow(page, third, silent);
  await visit(page, "docs/shop/prod.yaml/clients");
  await sees(page, `did not answer, or have too many to list: ${silent}`);
  await visit(page, "cluster");
  await button(page, `Remove: ${third}`).click();
  await field(page, `Type ${third} to confirm`).fill(third);
  await button(dialog(page), "Remove").click();
  await sees(page, "2 / 2");
});

flow(
  "without a quorum documents still open, and an edit is kept",
  async (page) => {
    let askedWhoIAm = 0;
    page.on("request", (request) => request.url().includes("/v1/me") && askedWhoIAm++);
    process.kill(processes[second], "SIGKILL");
    await visit(page, "cluster");
    await sees(page, "There is no leader.");
    await visit(page, "docs/shop/prod.yaml");
    await sees(page, "This node is out of touch with a leader.");
    await setKey(page, "a", "2");
    await review(page);
    await button(dialog(page), "Publish").click();
    await sees(dialog(page), "The cluster is not available. Nothing was changed.");
    await button(page, "Cancel").click();
    assert.equal(askedWhoIAm, 2, "once for each page");
    process.kill(processes[own], "SIGKILL");
    await sees(page, "The server does not answer.");
    await seesRow(page, "a", "2", "changed");
  },
  { expects: /status of 503|net::ERR_/ },
);
