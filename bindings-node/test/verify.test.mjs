/** Checking incremental models. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, shop } from "./fixtures.mjs";

const FILES = {
  "models/clock.sql": "select timestamp '2025-03-01' + to_days(range::int) as ts from range(8)",
  "models/ticks.sql": `
    {{ config(materialized='incremental', blue_green=true) }}
    select * from {{ ref('clock') }}
    {% if is_incremental() %} where ts > (select max(ts) from {{ this }}) {% endif %}`,
};

test("a replay finds what the table does not show yet", async (t) => {
  const project = await open(t, shop(FILES));
  const { results } = await project.build({ select: "+ticks", testBeforePublish: true });
  assert.equal(results.at(-1).twinMatches, 1);
  assert.equal((await project.verify({ select: "ticks" })).success, true);
  const [model] = (await project.verify({ select: "ticks", replay: 4 })).models;
  assert.deepEqual([model.verdict, model.diff.b.onlyHere], ["drift", 4]);
});
