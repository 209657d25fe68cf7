/** A project that a host keeps for long, and shares. */

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { ENDLESS, open, shop, whenRunning } from "./fixtures.mjs";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

/** What the process holds, less the room that V8 keeps spare in its heap. */
function heldBytes() {
  collectGarbage();
  const { rss, heapTotal, heapUsed } = process.memoryUsage();
  return rss - heapTotal + heapUsed;
}

// Each edit is 50 KB, so keeping them would take 50 MB.
test("a thousand edits do not grow memory", async (t) => {
  const folder = shop();
  const project = await open(t, folder);
  let settled;
  for (let round = 0; round < 1200; round++) {
    const sql = `select {{ ${round} }} -- ${"x".repeat(50_000)}`;
    writeFileSync(join(folder, "models/edited.sql"), sql);
    await project.reload();
    const [compiled] = await project.compile({ select: "edited" });
    assert.ok(compiled.sql.startsWith(`select ${round} `));
    if (round % 100 === 0) collectGarbage();
    if (round === 200) settled = heldBytes();
  }
  const growth = heldBytes() - settled;
  assert.ok(growth < 25e6, `grew by ${growth} bytes`);
});

test("eight calls at once share one project", async (t) => {
  const project = await open(t, shop({ "models/own.sql": "select {{ var('n', 0) }} as n" }));
  const work = async (n) => {
    await project.reload();
    return (await project.show({ select: "own", vars: { n } })).rows[0][0];
  };
  const numbers = [1, 2, 3, 4, 5, 6, 7, 8];
  assert.deepEqual(await Promise.all(numbers.map(work)), numbers);
});

test("a project is usable after a listener has thrown", async (t) => {
  const project = await open(t, shop(ENDLESS));
  const mine = new Error("mine");
  const throwing = whenRunning(() => assert.fail(mine));
  await assert.rejects(project.run({ select: "endless", ...throwing }), mine);
  assert.equal((await project.build({ exclude: "endless+" })).success, true);
});

test("a close during a run cancels it, and leaves the file to others", async (t) => {
  const folder = shop(ENDLESS);
  const project = await open(t, folder);
  let run;
  await new Promise((running) => {
    run = project.run({ select: "endless", ...whenRunning(running) });
  });
  await project.close();
  assert.equal((await run).cancelled, true);
  await assert.rejects(project.seed(), { code: "closed" });
  assert.equal((await (await open(t, folder)).seed()).success, true);
});
