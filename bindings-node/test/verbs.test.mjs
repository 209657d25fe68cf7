/** Each verb gives its results in camelCase, from a real DuckDB. */

import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Table } from "apache-arrow";
import { Project } from "weirline";
import { open, shop } from "./fixtures.mjs";

const REVENUE = "select * from {{ ref('revenue') }}";

test("ls re-cases the engine's names and leaves the user's alone", async (t) => {
  const project = await open(t);
  const [node] = await project.ls({ select: "tag:daily", resourceTypes: ["model"] });
  assert.equal(node.id, "model.shop.orders");
  assert.deepEqual(node.dependsOn, ["seed.shop.raw_orders"]);
  assert.deepEqual(node.columns, [{ name: "id", dataType: "integer", description: "" }]);
  assert.deepEqual(node.config.meta, { owning_team: "sales" });
});

test("the graph can be walked", async (t) => {
  const project = await open(t);
  const graph = await project.graph({ select: ["+orders"], excludeResourceTypes: ["test"] });
  const [seed, orders] = ["seed.shop.raw_orders", "model.shop.orders"];
  assert.deepEqual(graph.order, [seed, orders]);
  assert.deepEqual(graph.edges, [[seed, orders]]);
  assert.deepEqual(graph.children[seed], [orders]);
  assert.deepEqual(graph.nodes[seed].dependsOn, []);
});

test("every event is heard, in order, before the promise settles", async (t) => {
  const project = await open(t);
  const events = [];
  const onEvent = async (event) => {
    await new Promise(setImmediate);
    events.push(event);
  };
  const result = await project.build({ onEvent });

  assert.equal(result.success, true);
  assert.ok(result.results[0].startedAt instanceof Date);
  assert.equal(events[0].kind, "run_started");
  assert.equal(events[0].invocationId, result.invocationId);
  const finished = events.filter((event) => event.kind === "node_finished");
  assert.deepEqual(
    finished.map((event) => event.result),
    result.results,
  );
  assert.equal(finished.length, 5);
});

test("seed, run and test each do their part", async (t) => {
  const project = await open(t);
  const types = ({ results }) => results.map((node) => node.type);
  assert.deepEqual(types(await project.seed()), ["seed"]);
  assert.deepEqual(types(await project.run()), ["model", "model", "model"]);
  assert.deepEqual(types(await project.test()), ["test"]);
});

test("a failed node is a result", async (t) => {
  const project = await open(t, shop({ "models/bad.sql": "select no_such_column" }));
  const { success, results } = await project.run({ select: "bad" });
  assert.deepEqual([success, results[0].error.code], [false, "warehouse"]);
});

test("query gives an Arrow table", async (t) => {
  const project = await open(t);
  await project.build();
  const table = await project.query(REVENUE);
  assert.ok(table instanceof Table);
  assert.deepEqual(table.get(0).toJSON(), { region: "north", total: 60n });
});

test("query gives every batch, and the columns of no rows", async (t) => {
  const project = await open(t);
  const many = await project.query("select range + 9007199254740993 as n from range(2500000)");
  assert.equal(many.numRows, 2_500_000);
  assert.equal(many.at(-1).n, 9007199254740993n + 2_499_999n);

  const none = await project.query("select 1 as n where false");
  assert.deepEqual([none.numRows, none.schema.names], [0, ["n"]]);
});

test("an error among the rows rejects the query", async (t) => {
  const project = await open(t);
  const sql = "select if(range < 5000000, range, error('bad row')) from range(6000000)";
  await assert.rejects(project.query(sql), { code: "warehouse", message: /bad row/ });
});

test("unsaved files hold for one call", async (t) => {
  const project = await open(t);
  const files = { "models/my_Draft.sql": "select range as n from range(10)" };
  const preview = await project.show({ select: "my_Draft", files, limit: 2 });
  assert.deepEqual(preview.rows, [[0], [1]]);
  assert.ok(!(await project.ls()).some((node) => node.name === "my_Draft"));
});

test("either incremental branch can be forced", async (t) => {
  const project = await open(t);
  for (const incremental of [true, false]) {
    const [node] = await project.compile({ select: "order_log", incremental });
    assert.equal(node.sql.includes("max(id)"), incremental);
  }
});

test("reload sees edits, and reports to the listener of open", async (t) => {
  const folder = shop();
  const events = [];
  const project = await open(t, folder, { onEvent: (event) => events.push(event) });
  writeFileSync(join(folder, "models/revenue.sql"), "{% do exceptions.warn('careful') %}select 2");
  await project.reload();
  assert.match(events.find((event) => event.kind === "warning").diagnostic.message, /careful/);
  assert.equal((await project.compile({ select: "revenue" }))[0].sql, "select 2");
});

test("two projects build at once with their own env and vars", async (t) => {
  const folder = shop();
  const build = async (region, amount) => {
    const env = { SHOP_DB: join(folder, `${region}.duckdb`), SHOP_REGION: region };
    const project = await open(t, folder, { env, vars: { min_amount: amount } });
    await project.build();
    return (await project.show({ inline: REVENUE })).rows[0];
  };
  const [east, west] = await Promise.all([build("east", 20), build("west", 30)]);
  assert.deepEqual(east, ["east", 50]);
  assert.deepEqual(west, ["west", 30]);
});

test("init, debug and clean need no loaded project", async (t) => {
  const folder = join(shop(), "fresh");
  assert.ok((await Project.init(folder)).paths.includes("dbt_project.yml"));
  assert.equal((await Project.debug(folder)).success, true);

  const { manifestPath } = await (await open(t, folder)).parse({ writeArtifacts: true });
  assert.equal(JSON.parse(readFileSync(manifestPath)).metadata.project_name, "fresh");
  await Project.clean(folder);
  assert.ok(!existsSync(manifestPath));
});

test("diff compares a new base model with its table, and leaves column names alone", async (t) => {
  const project = await open(t);
  const event = `select 1 as event_id, date '2020-01-01' as loaded_at, '{"x": 7}' as payload`;
  await project.query(`create table clicks as ${event} from range(2)`);
  const made = await project.newBaseEvent({ table: "main.clicks" });
  await project.reload();
  assert.ok((await project.build({ select: made.name })).success);

  const diff = await project.diff({ a: made.name, b: "main.clicks", columns: ["event_id"] });
  assert.deepEqual([diff.equal, diff.b.onlyHere, diff.b.repeatedKeys], [false, 1, 1]);
  assert.deepEqual(diff.samples[0].b, { event_id: "1" });
});

test("check gives findings and a report", async (t) => {
  const folder = shop();
  writeFileSync(join(folder, "models/wrong.sql"), "select gone from {{ ref('orders') }}");
  const result = await (await open(t, folder)).check({ format: "github" });
  assert.deepEqual([result.success, result.inBase], [false, 0]);
  assert.equal(result.findings[0].rule, "missing_column");
  assert.match(result.report, /^::error file=models\/wrong\.sql,line=1,/);
});
