/** Runs the manual's JavaScript, as it stands in its Markdown, on copies of the bank. */

import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import * as weirline from "weirline";
import { copy, open } from "./fixtures.mjs";

const ROOT = new URL("../../", import.meta.url);
const FENCE = /^( *)```js\n(.*?)^\1```$/gms;
const AsyncFunction = (async () => {}).constructor;

const manual = readdirSync(new URL("docs", ROOT)).filter((name) => name.endsWith(".md"));

/** Runs a block in a scope that has `names`. A function cannot `import`, so that is rewritten. */
function run(code, names) {
  const body = code.replace(/^import (\{.*\}) from "weirline"/gm, "const $1 = weirline");
  return new AsyncFunction(...Object.keys(names), `{ ${body} }`)(...Object.values(names));
}

/** Goes to a copy of the bank, in which the manual's paths lead back to it. */
function enterBank(t) {
  const [before, bank] = [process.cwd(), copy("docs/examples/bank")];
  process.chdir(bank);
  t.after(() => process.chdir(before));
  mkdirSync("docs/examples", { recursive: true });
  for (const path of ["analytics", "docs/examples/bank"]) symlinkSync(bank, path);
  return bank;
}

for (const page of ["README.md", ...manual.map((name) => `docs/${name}`)]) {
  const blocks = [...readFileSync(new URL(page, ROOT), "utf8").matchAll(FENCE)];
  if (blocks.length === 0) continue;

  test(`the examples of ${page} work`, async (t) => {
    const project = await open(t, enterBank(t));
    const build = t.mock.method(weirline.Project.prototype, "build");
    const console = { log: (...values) => assert.ok(!values.includes(undefined), `${values}`) };

    for (const [, , code] of blocks) {
      await run(code, { weirline, Project: weirline.Project, project, console });
    }

    // A failed node is a result, which an example need not look at.
    for (const call of build.mock.calls) {
      const { success, results } = await call.result;
      assert.ok(results.length > 0, "it selects nothing");
      assert.ok(success, JSON.stringify(results.filter((it) => it.status === "error")));
    }
  });
}
