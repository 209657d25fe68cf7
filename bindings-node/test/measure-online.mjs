/** Node's part of benches/online.py. It prints two numbers. */

import assert from "node:assert/strict";
import { createRequire } from "node:module";

const [packageFolder, work, folder, entities, seconds] = process.argv.slice(2);
const { MetricStore, Project } = createRequire(import.meta.url)(`${packageFolder}/dist/index.js`);

if (work === "sync") {
  const run = await (await Project.open(folder)).sync();
  assert.ok(run.success, run.results[0].message);
  console.log(JSON.stringify([run.results[0].rowsAffected, run.seconds]));
} else {
  const [store, times, started] = [await MetricStore.open(folder), [], performance.now()];
  for (let now = started; now - started < seconds * 1000; ) {
    const [id, before] = [Math.floor(Math.random() * entities), now];
    assert.equal(Object.keys((await store.getMetrics("m", "e", [id])).get(id)).length, 5);
    now = performance.now();
    times.push(now - before);
  }
  const slow = times.sort((a, b) => a - b)[Math.floor(times.length * 0.99)];
  console.log(JSON.stringify([times.length / seconds, slow]));
}
