/** The host's own connections and credentials. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, shop } from "./fixtures.mjs";

const output = { type: "postgres", dbname: "shop", schema: "main" };

test("statements go to the host's connection, which is then closed", async (t) => {
  let held = 0;
  const connect = async () => {
    held += 1;
    return {
      query: async (sql) => {
        if (sql.includes("nope")) throw new Error("there is no nope");
        return { columns: ["sql", "big", "flag"], rows: [[sql.trim(), 2n ** 70n, true]] };
      },
      close: () => {
        held -= 1;
      },
    };
  };
  const project = await open(t, shop(), { output, connect });
  const [row] = (await project.query("select {{ 6 * 7 }}")).toArray();
  assert.deepEqual([row.big, row.flag], ["1180591620717411303424", true]);
  assert.match(row.sql, /select 42/);
  await assert.rejects(project.query("select nope"), { code: "warehouse" });
  assert.equal(held, 0);
});

test("credentials are laid over the profile, and a failure to get them is the call's", async (t) => {
  const answers = [{ settings: { TimeZone: "Asia/Tokyo" } }];
  const credentials = async () => answers.pop() ?? Promise.reject(new Error("the vault is sealed"));
  const project = await open(t, shop(), { output: { type: "duckdb" }, credentials });
  const options = { inline: "select current_setting('TimeZone')" };
  assert.deepEqual((await project.show(options)).rows, [["Asia/Tokyo"]]);
  await assert.rejects(project.show(options), /the vault is sealed/);
});
