/** Gives each test its own copy of a small project. */

import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { Project } from "weirline";

delete process.env.WEIRLINE_DUCKDB_LIB;

const scratch = mkdtempSync(join(tmpdir(), "weirline-"));
after(() => rmSync(scratch, { recursive: true }));

/** A query that ends only by being cancelled. */
export const ENDLESS_SQL = "select max(hash(range)) as endless_hash from range(1000000000000000)";

export const ENDLESS = {
  "models/endless.sql": `{{ config(materialized='table') }} ${ENDLESS_SQL}`,
  "models/after.sql": "select * from {{ ref('endless') }}",
};

export function copy(source) {
  const folder = mkdtempSync(join(scratch, "project_"));
  const filter = (path) => !/(\/target|\.duckdb|\.wal)$/.test(path);
  cpSync(new URL(`../../${source}`, import.meta.url), folder, { recursive: true, filter });
  return folder;
}

export function shop(files = {}) {
  const folder = copy("tests/embedding");
  for (const [path, text] of Object.entries(files)) writeFileSync(join(folder, path), text);
  return folder;
}

/** Opens a project until the end of test `t`. */
export async function open(t, folder = shop(), options = {}) {
  const project = await Project.open(folder, options);
  t.after(() => project.close());
  return project;
}

/** The options of a call that does `action` as the endless statement is sent. */
export function whenRunning(action) {
  const onEvent = (event) => event.message?.includes("endless_hash") && action();
  return { debug: true, onEvent };
}
