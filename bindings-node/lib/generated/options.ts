/**
 * What each call can be told.
 *
 * Generated from core/src/project/verbs.rs by `make generate`. Do not edit.
 */

import type { ResourceType } from "./results.js";

/** How to open a project. */
export interface OpenOptions {
  /** The profile's target. By default `DBT_TARGET`, else the one that the profile names. */
  target?: string | undefined;
  /** The profile. By default `DBT_PROFILE`, else the one that dbt_project.yml names. */
  profile?: string | undefined;
  /**
   * The folder of profiles.yml. By default `DBT_PROFILES_DIR`, the project's folder, then
   * ~/.dbt.
   */
  profilesDir?: string | URL | undefined;
  /** Where artifacts go. By default `DBT_TARGET_PATH`, else the project's `target-path`. */
  targetPath?: string | URL | undefined;
  /** Values for `var()`, laid over those of dbt_project.yml. */
  vars?: Record<string, unknown> | undefined;
  /** Environment variables for this project alone, laid over the process's. */
  env?: Record<string, string> | undefined;
  /** The logical time of every call that gives none, in RFC 3339. By default each call's start. */
  now?: Date | string | undefined;
  /** DuckDB's shared library, unless `WEIRLINE_DUCKDB_LIB` names one. */
  duckdbLibrary?: string | URL | undefined;
}

/** The options of `query`. `timeout` and `cancel` hold until the last row is read. */
export interface QueryOptions {
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
}

/** The options of `parse`. */
export interface ParseOptions {
  /** Writes manifest.json to the target folder. */
  writeArtifacts?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
}

/** The options of `ls` and `graph`. */
export interface ListOptions {
  /** The nodes to work on. By default all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
}

/** The options of `compile`. */
export interface CompileOptions {
  /** The nodes to work on. By default all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /** Unsaved files for this call alone: text by path from the project's folder. */
  files?: Record<string, string> | undefined;
  /** Forces what `is_incremental()` gives in incremental models, without asking the warehouse. */
  incremental?: boolean | undefined;
  /** Compiles incremental models as a full refresh would. */
  fullRefresh?: boolean | undefined;
  /** Compiles this template in place of a selection. */
  inline?: string | undefined;
  /** Writes manifest.json, run_results.json and compiled/ to the target folder. */
  writeArtifacts?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
}

/** The options of `show`. The selection must be one node. */
export interface ShowOptions {
  /** The nodes to work on. By default all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /** Unsaved files for this call alone: text by path from the project's folder. */
  files?: Record<string, string> | undefined;
  /** Forces what `is_incremental()` gives in incremental models, without asking the warehouse. */
  incremental?: boolean | undefined;
  /** Shows incremental models as a full refresh would build them. */
  fullRefresh?: boolean | undefined;
  /** Shows this template in place of a selection. */
  inline?: string | undefined;
  /** The most rows to fetch: 5 by default, and all if negative. */
  limit?: number | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
}

/** The options of `build`, `run`, `seed` and `test`. */
export interface RunOptions {
  /** The nodes to work on. By default all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /** Rebuilds incremental models and seeds from nothing. */
  fullRefresh?: boolean | undefined;
  /** Stops everything at the first failure. */
  failFast?: boolean | undefined;
  /** How many nodes may run at once. By default the profile's `threads`. */
  threads?: number | undefined;
  /** Writes manifest.json, run_results.json and compiled/ to the target folder. */
  writeArtifacts?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
}

/** Selectors in dbt's syntax, such as `+orders tag:daily`. A list is the union of its items. */
export type Selectors = string | readonly string[];
