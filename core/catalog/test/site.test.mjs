import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { browse, enterSearch } from "./browser.mjs";
import { makeProject } from "./project.mjs";

const project = makeProject();
const host = await browse(join(project.folder, "target/docs"));
after(async () => {
  await host.close();
  rmSync(project.folder, { recursive: true });
});

/** A test on one page, which must end with no error and no request to another place. */
function visit(title, hash, steps, options) {
  test(title, async () => {
    const page = await host.open(hash, options);
    page.setDefaultTimeout(15_000);
    await steps(page, (name) => page.getByRole("region", { name, exact: true }));
    assert.deepEqual(page.faults, []);
    await page.close();
  });
}

visit("the keyboard finds a model despite a typo, and opens it", "", async (page, card) => {
  await enterSearch(page);
  await page.keyboard.type("base paymnts");
  await page
    .getByRole("option", { name: /base_payments/ })
    .first()
    .waitFor();
  for (const key of ["ArrowDown", "ArrowUp", "Enter"]) await page.keyboard.press(key);
  await page.getByRole("heading", { name: "base_payments" }).waitFor();
  await page.reload();
  assert.match(await card("About").innerText(), /Finance.*hourly.*A view.*money/s);
  assert.match(
    await card("Columns").innerText(),
    /amount.*bigint.*In pence.*raw.payments.*202 distinct.*not_null/s,
  );
  assert.match(await card("Consumers").innerText(), /revenue/);
  await page.getByRole("link", { name: "SQL" }).click();
  assert.match(await card("Compiled").innerText(), /from "shop"."raw"."payments"/);
  assert.equal(await card("Source").locator(".hljs-keyword").first().innerText(), "select");
});

visit("the site and the command rank alike", "", async (page) => {
  await enterSearch(page);
  for (const text of [
    "pay",
    "amuont",
    "paymn",
    "revneu",
    "swiped",
    "finance",
    "money",
    "takings",
    "spoke 49",
  ]) {
    const hits = JSON.parse(project.run(`search ${text} --format json`));
    assert.notEqual(hits.length, 0, text);
    await page.getByRole("combobox").fill(text);
    await page.evaluate(() => new Promise(requestAnimationFrame));
    const names = hits.map((it) => (it.column ? `${it.name}.${it.column}` : it.name));
    assert.deepEqual(await page.locator(".hits .name").allTextContents(), names);
  }
});

visit(
  "a column lights its path from source to dashboard",
  "#/node/model.shop.base_payments",
  async (page, card) => {
    await card("Columns").getByRole("link", { name: "amount" }).click();
    await page.locator(".tracing").waitFor();
    const lit = await page.locator(".box.lit > :is(a, code)").allInnerTexts();
    assert.deepEqual(lit.sort(), [
      "amount",
      "amount",
      "base_payments",
      "pence",
      "raw.payments",
      "revenue",
      "takings",
    ]);
    assert.deepEqual(await page.locator(".box:not(.lit) > a").allInnerTexts(), ["schemes"]);
  },
);

visit(
  "a graph of 500 children grows by steps, pans and zooms",
  "#/node/model.shop.hub",
  async (page, card) => {
    assert.equal(await page.locator(".box").count(), 7);
    await page.getByRole("button", { name: "Show more children of hub" }).click();
    await page.getByText("+482").waitFor();
    const place = () => page.locator(".box.centre").boundingBox();
    const [before, frame] = [await place(), await page.locator(".frame").boundingBox()];
    await page.mouse.move(frame.x + 20, frame.y + 20);
    await page.mouse.down();
    await page.mouse.move(frame.x + 120, frame.y + 20);
    await page.mouse.up();
    assert.equal(Math.round((await place()).x - before.x), 100);
    await page.getByRole("button", { name: "Zoom in" }).click();
    assert.ok((await place()).width > before.width);
    await card("Consumers").getByRole("searchbox").fill("spoke_499");
    await card("Consumers").getByRole("link", { name: "spoke_499" }).click();
    await page.getByRole("heading", { name: "spoke_499" }).waitFor();
  },
);

visit(
  "an incident leads to its monitor, plotted with its interval",
  "#/health",
  async (page, card) => {
    assert.match(await card("Coverage by team").innerText(), /Finance/);
    await card("Open incidents").getByRole("link", { name: "raw.payments has an anomaly" }).click();
    const chart = page.getByRole("figure", { name: "volume: 20 points, 1 anomalies" });
    const plot = chart.locator(".u-over");
    await plot.hover({ position: { x: (await plot.boundingBox()).width - 2, y: 20 } });
    await chart.getByText("2030-01-20").waitFor();
    const [value, low, high] = (await chart.locator(".u-value").allInnerTexts())
      .slice(1)
      .map(Number);
    assert.ok(value === 5 && value < low && low < 200 && high > 200, `${value} ${low} ${high}`);
  },
);

// Without the site's own policy, which would hide a fault in the escaping.
visit(
  "hostile texts stay text",
  "#/node/model.shop.hostile",
  async (page) => {
    async function showsAsText(text) {
      await page.getByText(text).first().waitFor();
      assert.equal(await page.locator("body :is(script, img, [onerror])").count(), 0);
      const links = await page.locator("a").evaluateAll((all) => all.map((it) => it.protocol));
      assert.deepEqual(
        links.filter((it) => !/^https?:$/.test(it)),
        [],
      );
    }
    await showsAsText("<script>alert(1)</script>");
    assert.equal(await page.locator(".prose strong").first().innerText(), "bold");
    await page.getByRole("link", { name: "SQL" }).click();
    await showsAsText("</code><script>alert(8)");
    await enterSearch(page);
    await page.keyboard.type("onerror");
    await page.getByRole("option").first().waitFor();
    await showsAsText("alert(6)");
    await page.getByRole("combobox").fill("takings");
    await page
      .getByRole("option", { name: /takings/ })
      .first()
      .click();
    await showsAsText("javascript:alert(7)");
  },
  { bypassCSP: true },
);

visit(
  "a narrow dark screen needs no scrolling sideways",
  "#/node/model.shop.base_payments",
  async (page) => {
    const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const dark = await ground();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
    await page.getByRole("button", { name: "Light" }).click();
    await page.getByRole("button", { name: "Dark" }).waitFor();
    await page.evaluate(() => new Promise(requestAnimationFrame));
    assert.notEqual(await ground(), dark);
  },
  { viewport: { width: 380, height: 800 }, colorScheme: "dark" },
);
