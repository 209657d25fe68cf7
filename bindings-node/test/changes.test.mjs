import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { copy, open } from "./fixtures.mjs";

test("lineage traces a column, and impact finds who still reads one that is gone", async (t) => {
  const bank = copy("docs/examples/bank");
  const git = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  for (const step of ["init -q", "add .", "commit -q --no-gpg-sign -m Start"]) {
    execFileSync("git", [...git, ...step.split(" ")], { cwd: bank });
  }
  const project = await open(t, bank);
  const { entries } = await project.lineage({ column: "account_balances.account_id" });
  assert.ok(entries.some((it) => it.name === "account_opened" && it.column === "payload"));

  writeFileSync(join(bank, "models/marts/account_balances.sql"), "select 1 as id");
  await project.reload();
  const { success, broken } = await project.impact({ base: "HEAD" });
  assert.equal(success, false);
  assert.ok(broken.some((it) => it.name === "segment_balances"));
});
