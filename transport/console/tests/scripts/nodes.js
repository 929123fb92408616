import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";

export const password = crypto.randomUUID();

async function freeAddresses(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const addresses = servers.map((server) => `127.0.0.1:${server.address().port}`);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return addresses;
}

/** Starts a cluster of the program that the command line names, which ends with this process. Returns a node's URL. */
export async function startCluster(size) {
  const program = resolve(process.argv[2] ?? join(import.meta.dirname, "../../../../bin/keelson"));
  const [http, raft] = await freeAddresses(2 * size).then((all) => [all.slice(0, size), all.slice(size)]);
  const env = { KEELSON_ADMIN_PASSWORD: password, KEELSON_CLUSTER_SECRET: crypto.randomUUID() };
  for (let i = 0; i < size; i++) {
    const cwd = mkdtempSync(join(tmpdir(), "keelson-console-"));
    const node = spawn(program, ["serve", "--listen", http[i], "--raft-addr", raft[i], "--peers", raft.join()], {
      cwd,
      env,
      stdio: "ignore",
    });
    node.unref();
    process.on("exit", () => {
      node.kill("SIGKILL");
      rmSync(cwd, { recursive: true, maxRetries: 5 });
    });
  }
  const healthy = (address) =>
    fetch(`http://${address}/v1/health`).then(
      ({ ok }) => ok,
      () => false,
    );
  for (let tries = 0; tries < 300; tries++) {
    if ((await Promise.all(http.map(healthy))).every(Boolean)) return `http://${http[0]}`;
    await setTimeout(100);
  }
  throw new Error(`${program} did not become healthy`);
}
