/** A project that has been built and monitored, and its site. */

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const HOSTILE = [
  "<script>alert(1)</script> <img src=x onerror=alert(2)>",
  "[a](javascript:alert(3)) [b](JaVa&#x53;cript:alert(4)) <javascript:alert(5)>",
  "[c](data:text/html,x) ![d](https://example.com/pixel.png) **bold**",
].join("\n\n");
const MARKUP = "<img src=x onerror=alert(6)>";

const properties = {
  sources: [
    {
      name: "raw",
      schema: "raw",
      tables: [
        {
          name: "payments",
          config: { event_time: "paid_at", monitors: ["volume"] },
          columns: [{ name: "amount", description: "In pence." }],
        },
      ],
    },
  ],
  models: [
    {
      name: "base_payments",
      description: "One row for each payment.",
      config: { run_schedule: "hourly", tags: ["money"], meta: { owner: "Finance" } },
      columns: [{ name: "amount", data_tests: ["not_null"] }],
    },
    {
      name: "hostile",
      description: HOSTILE,
      config: { tags: [MARKUP], meta: { owner: MARKUP } },
      columns: [{ name: MARKUP, description: HOSTILE }],
    },
  ],
  exposures: [
    {
      name: "takings",
      type: "dashboard",
      url: "javascript:alert(7)",
      owner: { name: "Finance" },
      depends_on: ["ref('revenue')"],
    },
  ],
};

const loading = `create schema raw;
create table raw.card_swiped as select 1 as swipe_id;
create table raw.payments as
select timestamp '2030-01-01' + to_days(day::int) as paid_at, n as amount, 'x' as scheme
from range(20) as days (day), range(case when day = 19 then 5 else 200 + day % 3 end) as numbers (n)`;

const files = {
  "dbt_project.yml": "{name: shop, profile: shop}",
  "profiles.yml": "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb}}}",
  "macros/load.sql": `{% macro load() %}{% do run_query("${loading}") %}{% endmacro %}`,
  "models/properties.yml": JSON.stringify(properties),
  "models/base_payments.sql": "select amount, scheme from {{ source('raw', 'payments') }}",
  "models/schemes.sql": "select distinct scheme from {{ ref('base_payments') }}",
  "models/revenue.sql": "select sum(amount) as pence from {{ ref('base_payments') }}",
  "models/hostile.sql": `select 1 as "${MARKUP}" -- </code><script>alert(8)</script>`,
  "models/hub.sql": "select 1 as n",
};
for (let n = 0; n < 500; n++)
  files[`models/many/spoke_${n}.sql`] = "select n from {{ ref('hub') }}";

export function makeProject() {
  const folder = mkdtempSync(join(tmpdir(), "weirline-catalog-"));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  function run(line, exits = 0) {
    const options = { cwd: folder, encoding: "utf8" };
    const ran = spawnSync(process.env.WEIRLINE_TEST_COMMAND, line.split(" "), options);
    if (ran.status !== exits) throw new Error(`${line}: ${ran.error ?? ran.stdout + ran.stderr}`);
    return ran.stdout;
  }
  run("run-operation load");
  run("build --exclude path:models/many");
  run("monitor --now 2030-01-21T00:00:00Z", 1);
  run("docs generate --statistics -s base_payments source:raw");
  return { folder, run };
}
