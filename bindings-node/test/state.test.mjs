/** Packages, and the verbs that use an earlier command's artifacts or check a deployment. */

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Project } from "weirline";
import { copy, open, shop } from "./fixtures.mjs";

test("deps is heard, can be aborted, and lets the project load", async (t) => {
  const folder = shop({ "packages.yml": "packages: [local: shared]" });
  mkdirSync(join(folder, "shared"));
  writeFileSync(join(folder, "shared/dbt_project.yml"), "name: shared");
  await assert.rejects(Project.deps(folder, { signal: AbortSignal.abort() }), /cancelled/);
  await assert.rejects(Project.open(folder), /weirline deps/);

  const events = [];
  const { wroteLock } = await Project.deps(folder, { onEvent: (event) => events.push(event) });
  assert.equal(wroteLock, true);
  assert.match(events[0].message, /shared/);
  await open(t, folder);
});

test("a run is retried, deferred to and cloned", async (t) => {
  const folder = copy("core/tests/product/state/mill");
  const production = await open(t, folder, { target: "prod" });
  assert.equal((await production.snapshot({ writeArtifacts: true })).success, false);
  await production.build({ exclude: "price_history" });
  assert.equal((await production.retry()).results[0].status, "success");
  assert.equal((await production.compat({ state: "target" })).success, true);

  const project = await open(t, folder);
  await project.run({ selector: "keyed", state: "target", defer: true, favorState: true });
  await project.cloneState({ select: "prices", state: "target" });
  const inline = "select max(cost), max(price) from dev.costs, dev.prices";
  assert.deepEqual((await project.show({ inline })).rows, [[40000, 3]]);
  const { value } = await project.runOperation({ macro: "grams", args: { kilos: 2 } });
  assert.equal(value, "2 * 1000");
  const { run } = await project.sourceFreshness({ select: "source:farm.carts" });
  assert.equal(run.results[0].status, "error");
});

test("a Python model is an error that says where it can run", async (t) => {
  const folder = shop({ "models/scores.py": "def model(dbt, session):\n    return 1" });
  const { results } = await (await open(t, folder)).run({ select: "scores" });
  assert.match(results[0].error.hint, /Python package/);
});

test("upstreamProd builds a mart on production's tables", async (t) => {
  const bank = copy("docs/examples/bank");
  assert.equal((await (await open(t, bank, { target: "prod" })).build()).success, true);
  const project = await open(t, bank);
  const options = { select: "segment_balances", upstreamProd: true };
  const [{ parents }] = await project.plan(options);
  assert.deepEqual(
    parents.map((parent) => parent.origin),
    ["production", "production"],
  );
  assert.equal((await project.run(options)).success, true);
});
