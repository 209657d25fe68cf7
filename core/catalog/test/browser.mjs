/** Chromium, and a plain static host that has a site under a sub-path. */

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { chromium } from "playwright-core";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
const PREFIX = "/teams/data/";

export async function browse(site) {
  const host = { sent: 0 };
  const server = createServer(async ({ url }, response) => {
    const path = join(site, url.slice(PREFIX.length) || "index.html");
    const body = url.startsWith(PREFIX) && (await readFile(path).catch(() => null));
    host.sent += body?.length ?? 0;
    response.writeHead(body ? 200 : 404, { "content-type": TYPES[extname(path)] ?? "text/plain" });
    response.end(body || "");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const base = `http://127.0.0.1:${server.address().port}${PREFIX}`;
  const browser = await chromium.launch({ executablePath: process.env.WEIRLINE_TEST_CHROMIUM });
  return Object.assign(host, {
    /** `page.faults` gathers errors, dialogs and requests to anywhere else. */
    async open(hash = "", options = {}) {
      const page = Object.assign(await browser.newPage(options), { faults: [] });
      page.on("pageerror", (it) => page.faults.push(it.message));
      page.on("dialog", (it) => page.faults.push(it.message()));
      page.on("console", (it) => it.type() === "error" && page.faults.push(it.text()));
      page.on("request", (it) => it.url().startsWith(base) || page.faults.push(it.url()));
      await page.goto(base + hash);
      await page.locator("h1").first().waitFor();
      return page;
    },
    async close() {
      await browser.close();
      server.close();
    },
  });
}

export async function enterSearch(page) {
  await page.keyboard.press("/");
  await page.locator(".search[data-ready=true]").waitFor();
}
