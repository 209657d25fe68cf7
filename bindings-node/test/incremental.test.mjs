/** The verbs for incremental models, on the example. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { copy, open } from "./fixtures.mjs";

test("a plan's decisions are those of the run, and a backfill covers its range", async (t) => {
  const project = await open(t, copy("docs/examples/bank"));
  assert.ok((await project.build()).success);
  const select = "daily_balances";
  const [planned] = await project.plan({ select, resourceTypes: ["model"] });
  assert.deepEqual([planned.decision.action, planned.decision.cause], ["nothing", "nothing_new"]);
  assert.deepEqual((await project.run({ select })).results[0].decision, planned.decision);

  const range = { select: "daily_payments", start: "2026-01-06T00:00Z", end: "2026-01-07T00:00Z" };
  const [step] = await project.planBackfill(range);
  assert.equal(step.decision.cause, "backfill");
  assert.equal((await project.backfill(range)).results[0].rowsAffected > 0, true);
});
