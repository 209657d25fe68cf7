/** Options arrive exactly or are refused, and errors carry their diagnostics. */

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { Project, WeirlineError } from "weirline";
import { open, shop } from "./fixtures.mjs";

async function render(project, inline, options) {
  return (await project.compile({ inline, ...options }))[0].sql;
}

test("an unknown option is refused", async (t) => {
  const project = await open(t);
  await assert.rejects(project.build({ full_refresh: true }), /unknown option 'full_refresh'/);
  await assert.rejects(project.build("orders"), /must be an object/);
  await assert.rejects(Project.open(shop(), { traget: "dev" }), /unknown option 'traget'/);
  await assert.rejects(project.build({ threads: "many" }), { code: "invalid_option" });
});

test("an option that is undefined or null takes its default", async (t) => {
  const project = await open(t);
  assert.equal((await project.ls({ select: undefined, exclude: null })).length, 5);
});

test("the keys of vars keep their case", async (t) => {
  const vars = { fullRefresh: { snake_case: 1, camelCase: 2 } };
  const template = "{{ var('fullRefresh').snake_case }} {{ var('fullRefresh').camelCase }}";
  assert.equal(await render(await open(t), template, { vars }), "1 2");
});

test("now takes a Date or text", async (t) => {
  const project = await open(t);
  const template = "{{ run_started_at.strftime('%Y-%m-%d %H') }}";
  for (const now of [new Date(Date.UTC(2024, 1, 29, 23)), "2024-03-01T01:00:00+02:00"]) {
    assert.equal(await render(project, template, { now }), "2024-02-29 23");
  }
});

test("paths take file URLs", async (t) => {
  const folder = shop();
  const targetPath = pathToFileURL(join(folder, "out put"));
  const project = await open(t, pathToFileURL(folder), { targetPath });
  const { manifestPath } = await project.parse({ writeArtifacts: true });
  assert.equal(manifestPath, join(folder, "out put/manifest.json"));
});

test("large integers go both ways exactly", async (t) => {
  const big = 2n ** 53n + 1n;
  const model = "{{ config(meta={'big': var('big'), 'small': 1}) }} select 1";
  const project = await open(t, shop({ "models/big.sql": model }), { vars: { big } });
  assert.deepEqual((await project.ls({ select: "big" }))[0].config.meta, { big, small: 1 });
  const { rows } = await project.show({ inline: "select {{ var('big') }}" });
  assert.equal(BigInt(rows[0][0]), big);
});

test("a var that would change is refused", async (t) => {
  const project = await open(t);
  for (const a of [2 ** 53, 2n ** 64n, Number.NaN, new Map([["b", 1]]), () => 1]) {
    await assert.rejects(project.ls({ vars: { a } }), /options\.vars\.a/);
  }
});

test("a broken project rejects with every diagnostic", async () => {
  const folder = shop({
    "models/a.sql": "select *\nfrom {{ ref('order') }}",
    "models/b.sql": "select {{ 1 +",
  });
  const error = await Project.open(folder).catch((error) => error);
  assert.ok(error instanceof WeirlineError);
  assert.match(error.stack, /^WeirlineError: .*models\/a\.sql:2/s);

  const [unknown, syntax] = error.diagnostics;
  assert.deepEqual([unknown.code, unknown.path, unknown.line], [error.code, "models/a.sql", 2]);
  assert.match(unknown.hint, /orders/);
  assert.deepEqual([syntax.code, syntax.macroStack], ["template_syntax", []]);
});

test("a disposed project refuses calls", async (t) => {
  const project = await open(t);
  await project[Symbol.asyncDispose]();
  await assert.rejects(project.ls(), { name: "WeirlineError", code: "closed" });
});
