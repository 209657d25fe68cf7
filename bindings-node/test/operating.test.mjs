/** A run that the host drives, and a channel of its own. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, shop } from "./fixtures.mjs";

test("a host runs each task, and hears of the one that fails", async (t) => {
  const folder = shop({
    "models/broken.sql": "select nothing from {{ ref('orders') }}",
    "weirline.yml": "production_target: dev\nalerts: {channels: {own: {type: host}}}",
  });
  const heard = [];
  const project = await open(t, folder, { channels: { own: async (alert) => heard.push(alert) } });
  const { ticket, tasks, invocationId } = await project.beginRun();
  for (const task of tasks) await project.runNodes({ ticket, nodes: [task.id] });
  assert.equal((await project.finishRun({ ticket })).success, false);

  assert.deepEqual(
    heard.map((it) => [it.nodeId.split(".").pop(), it.occurredAt instanceof Date]),
    [["broken", true]],
  );
  const [run] = (await project.history()).runs;
  assert.deepEqual([run.invocationId, run.failed], [invocationId, 1]);
});
