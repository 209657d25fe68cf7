/** A running call leaves Node free, and every way to stop it interrupts its statement. */

import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { ENDLESS, ENDLESS_SQL, open, shop, whenRunning } from "./fixtures.mjs";

test("a signal cancels a run", async (t) => {
  const project = await open(t, shop(ENDLESS));
  const controller = new AbortController();
  const { signal } = controller;
  const abortSoon = () => void setTimeout(() => controller.abort(), 200);
  const result = await project.run({ select: "endless+", signal, ...whenRunning(abortSoon) });

  assert.equal(result.cancelled, true);
  assert.deepEqual(
    result.results.map((node) => node.status),
    ["cancelled", "skipped"],
  );
  assert.deepEqual(getEventListeners(signal, "abort"), []);
  assert.equal((await project.seed()).success, true);
});

test("a signal that is already aborted lets nothing start", async (t) => {
  const project = await open(t);
  const signal = AbortSignal.abort("enough");
  const { results } = await project.build({ signal });
  assert.deepEqual(new Set(results.map((node) => node.status)), new Set(["skipped"]));
  await assert.rejects(project.query("select 1", { signal }), {
    code: "cancelled",
    cause: "enough",
  });
});

test("a signal stops the reading of rows", async (t) => {
  const project = await open(t);
  const sql = "select * from range(1000000000000000) where range < 5000000 or hash(range) = 0";
  const signal = AbortSignal.timeout(1000);
  await assert.rejects(project.query(sql, { signal }), { code: "cancelled" });
});

test("a timeout cancels", async (t) => {
  const project = await open(t, shop(ENDLESS));
  assert.equal((await project.run({ select: "endless", timeout: 0.2 })).cancelled, true);
  await assert.rejects(project.query(ENDLESS_SQL, { timeout: 0.2 }), { code: "cancelled" });
});

test("a listener that throws or rejects cancels the call", async (t) => {
  const project = await open(t, shop(ENDLESS));
  const mine = new Error("mine");
  for (const fail of [() => assert.fail(mine), () => Promise.reject(mine)]) {
    await assert.rejects(project.run({ select: "endless", ...whenRunning(fail) }), mine);
  }
});

test("more running calls than libuv has threads starve nothing, and close ends them", async (t) => {
  const project = await open(t, shop(), { target: "memory" });
  const outcomes = [];
  for (let count = 0; count < 6; count++) {
    await new Promise((running) => {
      outcomes.push(project.query(ENDLESS_SQL, whenRunning(running)).catch((error) => error.code));
    });
  }
  assert.match(await readFile(new URL(import.meta.url), "utf8"), /starve nothing/);
  await project.close();
  for (const code of await Promise.all(outcomes)) assert.match(code, /^(cancelled|closed)$/);
});
