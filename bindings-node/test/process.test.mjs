/** The package in whole processes and worker threads: the command, loading and exiting. */

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { test } from "node:test";
import { Worker } from "node:worker_threads";
import { Project } from "weirline";
import { copy, ENDLESS, ENDLESS_SQL, shop } from "./fixtures.mjs";

const require = createRequire(import.meta.url);
const PACKAGE = JSON.stringify(require.resolve("weirline"));
const COMMAND = require.resolve(`../${require("weirline/package.json").bin.weirline}`);

function node(cwd, ...args) {
  return spawnSync(process.execPath, args, { cwd, encoding: "utf8" });
}

test("require and import give one class", () => {
  assert.equal(require("weirline").Project, Project);
});

test("the command builds the example", () => {
  const bank = copy("docs/examples/bank");
  const build = node(bank, COMMAND, "build", "--format", "json");
  assert.equal(build.status, 0, build.stdout + build.stderr);
  assert.equal(JSON.parse(build.stdout).success, true);
  assert.match(node(bank, COMMAND, "show", "-s", "account_balances").stdout, /account_id/);
});

test("the command's exit status tells what went wrong", () => {
  const folder = shop({ "models/bad.sql": "select no_such_column" });
  assert.equal(node(folder, COMMAND, "run", "-s", "bad").status, 1);
  assert.equal(node(folder, COMMAND, "no-such-verb").status, 2);
});

test("the package has the engine's version", () => {
  const { version } = require("weirline/package.json");
  assert.equal(node(shop(), COMMAND, "--version").stdout.trim(), `weirline ${version}`);
});

test("the command answers Ctrl-C", async () => {
  const args = [COMMAND, "run", "-s", "endless", "--debug"];
  const child = spawn(process.execPath, args, { cwd: shop(ENDLESS) });
  let output = "";
  const hear = (text) => {
    output += text;
    if (!child.killed && output.includes("endless_hash")) child.kill("SIGINT");
  };
  child.stdout.on("data", hear);
  child.stderr.on("data", hear);
  const [status] = await once(child, "close");
  assert.ok(status > 0);
  assert.match(output, /cancelled/i);
});

test("a process waits for its calls, then exits though the project is open", () => {
  const script = `
    require(${PACKAGE}).Project.open(".", { target: "memory", onEvent() {} })
      .then((project) => (globalThis.project = project).build({ onEvent() {} }))
      .then((result) => console.log(result.success));
  `;
  const { stdout, stderr, status } = node(shop(), "-e", script);
  assert.deepEqual([stdout, stderr, status], ["true\n", "", 0]);
});

test("terminating a worker thread cancels its call", async () => {
  const script = `
    const { parentPort, workerData: { folder, sql } } = require("node:worker_threads");
    require(${PACKAGE}).Project.open(folder).then((project) =>
      project.query(sql, { debug: true, onEvent: ({ message }) => message?.includes(sql) && parentPort.postMessage("running") }));
  `;
  const folder = shop();
  const worker = new Worker(script, { eval: true, workerData: { folder, sql: ENDLESS_SQL } });
  await once(worker, "message");
  await worker.terminate();
  // Another process gets the DuckDB file only once the query has let go of it.
  assert.equal(node(folder, COMMAND, "build").status, 0);
});
