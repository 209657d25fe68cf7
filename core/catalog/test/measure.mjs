/** Prints what a site's pages weigh, uncompressed, and how long keystrokes take. For the benchmark. */

import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { browse, enterSearch } from "./browser.mjs";

const site = process.argv[2];
const read = (path) => JSON.parse(readFileSync(join(site, "data", path), "utf8"));
const size = (name) => statSync(join(site, "data/nodes", name)).size;
const files = readdirSync(join(site, "data/nodes")).map((it) => [size(it), it]);
const pages = files
  .sort((a, b) => b[0] - a[0])
  .slice(0, 500)
  .map((it) => read(`nodes/${it[1]}`));
const { node, columns } = pages.find((it) => it.node.kind === "model");

const host = await browse(site);
const page = await host.open();
async function cost(act) {
  const before = host.sent;
  await act();
  await page.waitForTimeout(500);
  return host.sent - before;
}
await page.waitForLoadState("networkidle");
const first = host.sent;
const model = await cost(async () => {
  await page.goto(`${page.url()}#/node/${node.id}`);
  await page.locator(".box.centre").waitFor();
});
const index = await cost(() => enterSearch(page));

// From the input event to the layout of its results.
const keystroke = await page.evaluate(
  async (texts) => {
    const input = document.querySelector(".search input");
    let slowest = 0;
    for (const text of texts) {
      for (let length = 1; length <= text.length; length++) {
        const started = performance.now();
        input.value = text.slice(0, length);
        input.dispatchEvent(new Event("input"));
        await new Promise((done) => setTimeout(done));
        const height = document.querySelector(".hits a").getBoundingClientRect().height;
        slowest = Math.max(slowest, height ? performance.now() - started : Infinity);
        await new Promise(requestAnimationFrame);
      }
    }
    return slowest;
  },
  [node.name, ...columns.slice(0, 3).map((it) => it.name), `${columns[1].name} ${node.name}`],
);
const models = new Map(read("project.json").lists.kind).get("model");
console.log(JSON.stringify({ models, first, model, index, keystroke }));
await host.close();
