/**
 * What each call can be told.
 *
 * Generated from core/src/project/verbs.rs by `make generate`. Do not edit.
 */

import type { PointMark, ResourceType } from "./results.js";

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
  /** The keys of one output of a profile, in place of profiles.yml. They are not rendered. */
  output?: Record<string, unknown> | undefined;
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
  /** Snowflake's ADBC driver, unless `WEIRLINE_SNOWFLAKE_LIB` names one. */
  snowflakeLibrary?: string | URL | undefined;
  /** What templates see as `flags.INVOCATION_COMMAND`. By default `weirline` and the verb. */
  invocationCommand?: string | undefined;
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
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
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
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `ls` and `graph`. */
export interface ListOptions {
  /** The nodes to work on. By default those of the default selector, or else all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** A selector of selectors.yml, in place of `select` and `exclude`. */
  selector?: string | undefined;
  /** Which tests come with the selected nodes. By default the project's flag, or `eager`. */
  indirectSelection?: IndirectSelection | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /** The folder of an earlier command's artifacts, from the project's folder. */
  state?: string | URL | undefined;
  /** Makes `ref` give the state's relation for a node that the target lacks. */
  defer?: boolean | undefined;
  /** The state to defer to, if it is another than `state`. */
  deferState?: string | URL | undefined;
  /** Defers every node that is not selected, even if the target has it. */
  favorState?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `compile`. */
export interface CompileOptions {
  /** The nodes to work on. By default those of the default selector, or else all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** A selector of selectors.yml, in place of `select` and `exclude`. */
  selector?: string | undefined;
  /** Which tests come with the selected nodes. By default the project's flag, or `eager`. */
  indirectSelection?: IndirectSelection | undefined;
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
  /** Reads every `ref` and `source` with no rows. */
  empty?: boolean | undefined;
  /** Reads from production the parents that are not selected. */
  upstreamProd?: boolean | undefined;
  /** Compiles this template in place of a selection. */
  inline?: string | undefined;
  /** Writes manifest.json, run_results.json and compiled/ to the target folder. */
  writeArtifacts?: boolean | undefined;
  /** The folder of an earlier command's artifacts, from the project's folder. */
  state?: string | URL | undefined;
  /** Makes `ref` give the state's relation for a node that the target lacks. */
  defer?: boolean | undefined;
  /** The state to defer to, if it is another than `state`. */
  deferState?: string | URL | undefined;
  /** Defers every node that is not selected, even if the target has it. */
  favorState?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `render`. */
export interface RenderOptions {
  /**
   * The file of a model, snapshot, analysis or singular test, from the project's folder.
   * Without it, the text is a query outside the graph.
   */
  path?: string | undefined;
  /** The file's text, which may be unsaved. It is required. */
  text?: string | undefined;
  /** Renders this in place of `text`, as the node that `text` defines. */
  template?: string | undefined;
  /** Lets the template ask the warehouse. What it writes there is rolled back. */
  connect?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `show`. The selection must be one node. */
export interface ShowOptions {
  /** The nodes to work on. By default those of the default selector, or else all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** A selector of selectors.yml, in place of `select` and `exclude`. */
  selector?: string | undefined;
  /** Which tests come with the selected nodes. By default the project's flag, or `eager`. */
  indirectSelection?: IndirectSelection | undefined;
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
  /** Reads every `ref` and `source` with no rows. */
  empty?: boolean | undefined;
  /** Reads from production the parents that are not selected. */
  upstreamProd?: boolean | undefined;
  /** Shows this template in place of a selection. */
  inline?: string | undefined;
  /** The most rows to fetch: 5 by default, and all if negative. */
  limit?: number | undefined;
  /** The folder of an earlier command's artifacts, from the project's folder. */
  state?: string | URL | undefined;
  /** Makes `ref` give the state's relation for a node that the target lacks. */
  defer?: boolean | undefined;
  /** The state to defer to, if it is another than `state`. */
  deferState?: string | URL | undefined;
  /** Defers every node that is not selected, even if the target has it. */
  favorState?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `build`, `run`, `seed`, `snapshot` and `test`. */
export interface RunOptions {
  /** The nodes to work on. By default those of the default selector, or else all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** A selector of selectors.yml, in place of `select` and `exclude`. */
  selector?: string | undefined;
  /** Which tests come with the selected nodes. By default the project's flag, or `eager`. */
  indirectSelection?: IndirectSelection | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /** Rebuilds incremental models and seeds from nothing. */
  fullRefresh?: boolean | undefined;
  /**
   * Keeps only the nodes whose `run_schedule` has ticked since they were last built, with their
   * tests.
   */
  due?: boolean | undefined;
  /** Lets a rebuild that weirline decides on go ahead, even if it loses history. */
  allowRowLoss?: boolean | undefined;
  /** Publishes a table only if it passes its tests, unless its config says otherwise. */
  testBeforePublish?: boolean | undefined;
  /** Stops everything at the first failure. By default the project's flag. */
  failFast?: boolean | undefined;
  /** Reads every `ref` and `source` with no rows, to check the SQL cheaply. */
  empty?: boolean | undefined;
  /** Reads from production the parents that are not selected. */
  upstreamProd?: boolean | undefined;
  /** For `build`: then syncs the online models that were built and have passed their tests. */
  sync?: boolean | undefined;
  /** For `plan`: asks the warehouse how many bytes each node would read. */
  estimate?: boolean | undefined;
  /** Keeps the failing rows of each test whose config does not say otherwise. */
  storeFailures?: boolean | undefined;
  /** The first instant that microbatch models cover. It needs `event_time_end`. */
  eventTimeStart?: Date | string | undefined;
  /** The first instant that microbatch models do not cover. */
  eventTimeEnd?: Date | string | undefined;
  /** How many nodes may run at once. By default the profile's `threads`. */
  threads?: number | undefined;
  /** Writes manifest.json, run_results.json and compiled/ to the target folder. */
  writeArtifacts?: boolean | undefined;
  /** The folder of an earlier command's artifacts, from the project's folder. */
  state?: string | URL | undefined;
  /** Makes `ref` give the state's relation for a node that the target lacks. */
  defer?: boolean | undefined;
  /** The state to defer to, if it is another than `state`. */
  deferState?: string | URL | undefined;
  /** Defers every node that is not selected, even if the target has it. */
  favorState?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `backfill` and `plan_backfill`. */
export interface BackfillOptions {
  /** The nodes to work on. By default those of the default selector, or else all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** A selector of selectors.yml, in place of `select` and `exclude`. */
  selector?: string | undefined;
  /** Which tests come with the selected nodes. By default the project's flag, or `eager`. */
  indirectSelection?: IndirectSelection | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /** The first instant of the range. It is required. */
  start?: Date | string | undefined;
  /** The first instant after the range. It is required. */
  end?: Date | string | undefined;
  /** Also redoes what an interrupted backfill of the same range and models had finished. */
  restart?: boolean | undefined;
  /** Lets stored rows go even where the inputs may no longer reach back to them. */
  allowRowLoss?: boolean | undefined;
  /** How many models may run at once. By default the profile's `threads`. */
  threads?: number | undefined;
  /** The folder of an earlier command's artifacts, from the project's folder. */
  state?: string | URL | undefined;
  /** Makes `ref` give the state's relation for a node that the target lacks. */
  defer?: boolean | undefined;
  /** The state to defer to, if it is another than `state`. */
  deferState?: string | URL | undefined;
  /** Defers every node that is not selected, even if the target has it. */
  favorState?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `diff`. */
export interface DiffOptions {
  /** The first table: a model, `source.table` or `schema.table`. It is required. */
  a?: string | undefined;
  /** The second table. By default the same as `a`, in another target. */
  b?: string | undefined;
  /** The target that has the first table. By default the project's. */
  targetA?: string | undefined;
  /** The target that has the second table. By default the project's. */
  targetB?: string | undefined;
  /**
   * The columns by which rows are matched; an empty list for none. By default the model's
   * `unique_key`, or its tested primary key.
   */
  key?: readonly string[] | undefined;
  /** How far apart two numbers may be, outside the key. By default they must be equal. */
  tolerance?: number | undefined;
  /** How many sample rows to give of each kind of difference. By default 5. */
  limit?: number | undefined;
  /** Compares only these columns and the key. */
  columns?: readonly string[] | undefined;
  /** Leaves out these columns. */
  excludeColumns?: readonly string[] | undefined;
  /** SQL that picks the rows of both tables, as it would follow `where`. */
  condition?: string | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `new_base_event`. */
export interface BaseEventOptions {
  /** The table of events: `schema.table`, `source.table` or a model. It is required. */
  table?: string | undefined;
  /** The new model's name. By default `base_` and the table's. */
  name?: string | undefined;
  /** Where its files go, from the project's folder. By default the first of `model-paths`. */
  folder?: string | undefined;
  /** The column that identifies an event. By default it is guessed, as are the next three. */
  id?: string | undefined;
  /** The column that says when an event happened. */
  eventTime?: string | undefined;
  /** The column that says when a row arrived in the table. */
  arrivalTime?: string | undefined;
  /** The column that holds JSON. */
  payload?: string | undefined;
  /**
   * How many of the latest payloads are searched for fields, and how many others. By default
   * 1000.
   */
  sampleSize?: number | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `verify`. */
export interface VerifyOptions {
  /** The nodes to work on. By default those of the default selector, or else all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** A selector of selectors.yml, in place of `select` and `exclude`. */
  selector?: string | undefined;
  /** Which tests come with the selected nodes. By default the project's flag, or `eager`. */
  indirectSelection?: IndirectSelection | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /** Tests the logic and not the table: feeds the inputs in this many slices of time, 2 to 100. */
  replay?: number | undefined;
  /** Replaces a table that has drifted by its full build, unless that would lose history. */
  repair?: boolean | undefined;
  /** Lets a repair lose history. */
  allowRowLoss?: boolean | undefined;
  /** The columns that say when the inputs' rows arrived, each as `column` or `input=column`. */
  timeColumns?: readonly string[] | undefined;
  /** How late a replay's late rows may be, as `3 days`. By default what the model allows for. */
  late?: string | undefined;
  /** How many differing rows of each kind to give. By default 5. */
  samples?: number | undefined;
  /** The folder of an earlier command's artifacts, from the project's folder. */
  state?: string | URL | undefined;
  /** Makes `ref` give the state's relation for a node that the target lacks. */
  defer?: boolean | undefined;
  /** The state to defer to, if it is another than `state`. */
  deferState?: string | URL | undefined;
  /** Defers every node that is not selected, even if the target has it. */
  favorState?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `retry`. Those that are given replace the last command's. */
export interface RetryOptions {
  /** The folder of run_results.json, from the project's folder. By default the target folder. */
  state?: string | URL | undefined;
  /** Rebuilds incremental models and seeds from nothing, whatever the last command did. */
  fullRefresh?: boolean | undefined;
  /** How many nodes may run at once. */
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
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `clone_state`, which needs `state`. */
export interface CloneOptions {
  /** The nodes to work on. By default those of the default selector, or else all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** A selector of selectors.yml, in place of `select` and `exclude`. */
  selector?: string | undefined;
  /** Which tests come with the selected nodes. By default the project's flag, or `eager`. */
  indirectSelection?: IndirectSelection | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /** Also replaces the relations that the target has. */
  fullRefresh?: boolean | undefined;
  /** How many nodes may be cloned at once. By default the profile's `threads`. */
  threads?: number | undefined;
  /** Writes manifest.json and run_results.json to the target folder. */
  writeArtifacts?: boolean | undefined;
  /** The folder of an earlier command's artifacts, from the project's folder. */
  state?: string | URL | undefined;
  /** Makes `ref` give the state's relation for a node that the target lacks. */
  defer?: boolean | undefined;
  /** The state to defer to, if it is another than `state`. */
  deferState?: string | URL | undefined;
  /** Defers every node that is not selected, even if the target has it. */
  favorState?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `run_operation`. */
export interface OperationOptions {
  /** The macro's name, which may be `package.name`. */
  macro?: string | undefined;
  /** Its arguments, by name. */
  args?: Record<string, unknown> | undefined;
  /** Writes manifest.json and run_results.json to the target folder. */
  writeArtifacts?: boolean | undefined;
  /** The folder of an earlier command's artifacts, from the project's folder. */
  state?: string | URL | undefined;
  /** Makes `ref` give the state's relation for a node that the target lacks. */
  defer?: boolean | undefined;
  /** The state to defer to, if it is another than `state`. */
  deferState?: string | URL | undefined;
  /** Defers every node that is not selected, even if the target has it. */
  favorState?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `source_freshness`. */
export interface FreshnessOptions {
  /** The nodes to work on. By default those of the default selector, or else all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** A selector of selectors.yml, in place of `select` and `exclude`. */
  selector?: string | undefined;
  /** Which tests come with the selected nodes. By default the project's flag, or `eager`. */
  indirectSelection?: IndirectSelection | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /** How many sources may be checked at once. By default the profile's `threads`. */
  threads?: number | undefined;
  /** Where sources.json goes, from the project's folder. By default into the target folder. */
  outputPath?: string | URL | undefined;
  /** Writes manifest.json and sources.json to the target folder. */
  writeArtifacts?: boolean | undefined;
  /** The folder of an earlier command's artifacts, from the project's folder. */
  state?: string | URL | undefined;
  /** Makes `ref` give the state's relation for a node that the target lacks. */
  defer?: boolean | undefined;
  /** The state to defer to, if it is another than `state`. */
  deferState?: string | URL | undefined;
  /** Defers every node that is not selected, even if the target has it. */
  favorState?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `check`. */
export interface CheckOptions {
  /** The nodes to work on. By default those of the default selector, or else all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** A selector of selectors.yml, in place of `select` and `exclude`. */
  selector?: string | undefined;
  /** Which tests come with the selected nodes. By default the project's flag, or `eager`. */
  indirectSelection?: IndirectSelection | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /** A git ref. Only the findings that it does not have are reported. */
  base?: string | undefined;
  /** Also writes the findings in this format, as the result's `report`. */
  format?: CheckFormat | undefined;
  /** The folder of an earlier command's artifacts, from the project's folder. */
  state?: string | URL | undefined;
  /** Makes `ref` give the state's relation for a node that the target lacks. */
  defer?: boolean | undefined;
  /** The state to defer to, if it is another than `state`. */
  deferState?: string | URL | undefined;
  /** Defers every node that is not selected, even if the target has it. */
  favorState?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `compat`. `state` is where dbt's manifest.json lies. */
export interface CompatOptions {
  /** The nodes to work on. By default those of the default selector, or else all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** A selector of selectors.yml, in place of `select` and `exclude`. */
  selector?: string | undefined;
  /** Which tests come with the selected nodes. By default the project's flag, or `eager`. */
  indirectSelection?: IndirectSelection | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /** The folder of an earlier command's artifacts, from the project's folder. */
  state?: string | URL | undefined;
  /** Makes `ref` give the state's relation for a node that the target lacks. */
  defer?: boolean | undefined;
  /** The state to defer to, if it is another than `state`. */
  deferState?: string | URL | undefined;
  /** Defers every node that is not selected, even if the target has it. */
  favorState?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `lineage`. */
export interface LineageOptions {
  /**
   * `model.column` or `source.table.column`; or a model, for all of its columns. By default
   * every column of the project.
   */
  column?: string | undefined;
  /** Follows it to what is made of it, and not to where it comes from. */
  downstream?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `impact`. */
export interface ImpactOptions {
  /** The git branch, tag or commit to compare with. It is required. */
  base?: string | undefined;
  /**
   * Also builds those models in full from production's tables, and compares each with
   * production.
   */
  diff?: boolean | undefined;
  /** How many models may be built at once. By default the profile's `threads`. */
  threads?: number | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `begin_run`. */
export interface BeginOptions {
  /** The nodes to work on. By default those of the default selector, or else all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** A selector of selectors.yml, in place of `select` and `exclude`. */
  selector?: string | undefined;
  /** Which tests come with the selected nodes. By default the project's flag, or `eager`. */
  indirectSelection?: IndirectSelection | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /** Keeps only these tasks of the selection, by id. */
  tasks?: readonly string[] | undefined;
  /** Rebuilds incremental models and seeds from nothing. */
  fullRefresh?: boolean | undefined;
  /** The folder of an earlier command's artifacts, from the project's folder. */
  state?: string | URL | undefined;
  /** Makes `ref` give the state's relation for a node that the target lacks. */
  defer?: boolean | undefined;
  /** The state to defer to, if it is another than `state`. */
  deferState?: string | URL | undefined;
  /** Defers every node that is not selected, even if the target has it. */
  favorState?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `run_nodes`. Its `now` is that of the run. */
export interface NodesOptions {
  /** From `begin_run`. */
  ticket?: string | undefined;
  /** The ids of tasks. Each node runs with its tests. */
  nodes?: readonly string[] | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `finish_run`. Its `now` is that of the run. */
export interface FinishOptions {
  /** From `begin_run`. */
  ticket?: string | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `airflow_export`. */
export interface ExportOptions {
  /** The nodes to work on. By default those of the default selector, or else all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** A selector of selectors.yml, in place of `select` and `exclude`. */
  selector?: string | undefined;
  /** Which tests come with the selected nodes. By default the project's flag, or `eager`. */
  indirectSelection?: IndirectSelection | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /** The file to write. By default airflow.json in the target folder. */
  outputPath?: string | URL | undefined;
  /** What one task builds. By default a model, or in a DAG of over 500 a group. */
  groupBy?: TaskGrouping | undefined;
  /** The folder of an earlier command's artifacts, from the project's folder. */
  state?: string | URL | undefined;
  /** Makes `ref` give the state's relation for a node that the target lacks. */
  defer?: boolean | undefined;
  /** The state to defer to, if it is another than `state`. */
  deferState?: string | URL | undefined;
  /** Defers every node that is not selected, even if the target has it. */
  favorState?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `history`. */
export interface HistoryOptions {
  /** The nodes to work on. By default those of the default selector, or else all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** A selector of selectors.yml, in place of `select` and `exclude`. */
  selector?: string | undefined;
  /** Which tests come with the selected nodes. By default the project's flag, or `eager`. */
  indirectSelection?: IndirectSelection | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /** Gives the results of this invocation, by its id or the start of that. */
  invocation?: string | undefined;
  /** Gives the results of this outside job. */
  job?: string | undefined;
  /**
   * The most invocations to give, or with a selection the most results of each node. By default
   * 20.
   */
  limit?: number | undefined;
  /** The folder of an earlier command's artifacts, from the project's folder. */
  state?: string | URL | undefined;
  /** Makes `ref` give the state's relation for a node that the target lacks. */
  defer?: boolean | undefined;
  /** The state to defer to, if it is another than `state`. */
  deferState?: string | URL | undefined;
  /** Defers every node that is not selected, even if the target has it. */
  favorState?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `record`. */
export interface RecordOptions {
  /** The job's name, such as that of a loader. */
  job?: string | undefined;
  /** How it ended. By default `success`. */
  status?: JobStatus | undefined;
  /** What it did, or its error. An alert carries this as it is. */
  message?: string | undefined;
  /** How long it took. */
  seconds?: number | undefined;
  /** How many rows it wrote. */
  rows?: number | undefined;
  /** Who answers for it. By default the owner of what it feeds. */
  owner?: string | undefined;
  /**
   * The sources that it loads, as a selector. Its incidents say what they block, and follow
   * their routes.
   */
  feeds?: Selectors | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `monitor`. */
export interface MonitorOptions {
  /** The nodes to work on. By default those of the default selector, or else all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** A selector of selectors.yml, in place of `select` and `exclude`. */
  selector?: string | undefined;
  /** Which tests come with the selected nodes. By default the project's flag, or `eager`. */
  indirectSelection?: IndirectSelection | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /** Measures the buckets from this time on again, as after a backfill. */
  since?: Date | string | undefined;
  /** How many tables may be scanned at once. By default the profile's `threads`. */
  threads?: number | undefined;
  /** The folder of an earlier command's artifacts, from the project's folder. */
  state?: string | URL | undefined;
  /** Makes `ref` give the state's relation for a node that the target lacks. */
  defer?: boolean | undefined;
  /** The state to defer to, if it is another than `state`. */
  deferState?: string | URL | undefined;
  /** Defers every node that is not selected, even if the target has it. */
  favorState?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `monitor_mark`. */
export interface MarkOptions {
  /** The ids of the points. */
  ids?: readonly string[] | undefined;
  /** What they are. */
  mark?: PointMark | undefined;
  /** Who says so. */
  user?: string | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `profile`, which needs a selection. */
export interface ProfileOptions {
  /** The nodes to work on. By default those of the default selector, or else all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** A selector of selectors.yml, in place of `select` and `exclude`. */
  selector?: string | undefined;
  /** Which tests come with the selected nodes. By default the project's flag, or `eager`. */
  indirectSelection?: IndirectSelection | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /** The folder of an earlier command's artifacts, from the project's folder. */
  state?: string | URL | undefined;
  /** Makes `ref` give the state's relation for a node that the target lacks. */
  defer?: boolean | undefined;
  /** The state to defer to, if it is another than `state`. */
  deferState?: string | URL | undefined;
  /** Defers every node that is not selected, even if the target has it. */
  favorState?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `incidents` and `alert`. */
export interface AlertOptions {
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `digest`. With no selection, it covers the nodes that have a `deadline`. */
export interface DigestOptions {
  /** The nodes to work on. By default those of the default selector, or else all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** A selector of selectors.yml, in place of `select` and `exclude`. */
  selector?: string | undefined;
  /** Which tests come with the selected nodes. By default the project's flag, or `eager`. */
  indirectSelection?: IndirectSelection | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /** Also sends it to these channels of weirline.yml. */
  send?: readonly string[] | undefined;
  /** The folder of an earlier command's artifacts, from the project's folder. */
  state?: string | URL | undefined;
  /** Makes `ref` give the state's relation for a node that the target lacks. */
  defer?: boolean | undefined;
  /** The state to defer to, if it is another than `state`. */
  deferState?: string | URL | undefined;
  /** Defers every node that is not selected, even if the target has it. */
  favorState?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** A request that Slack has posted to the app's Request URL. */
export interface SlackOptions {
  /** The body, exactly as it came. */
  body?: string | undefined;
  /** The header `X-Slack-Request-Timestamp`. */
  timestamp?: string | undefined;
  /** The header `X-Slack-Signature`. */
  signature?: string | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `prune`. */
export interface PruneOptions {
  /** Also lists the models that have not been built for this long, as in `60 days`. */
  stale?: string | undefined;
  /**
   * Archives the orphans that weirline built, and drops the archives that are past their grace
   * period.
   */
  apply?: boolean | undefined;
  /** With `apply`: stale models and unknown tables to archive too, as `name` or `schema.name`. */
  names?: readonly string[] | undefined;
  /** An archive to bring back, by the name that it had. */
  restore?: string | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `advise`. */
export interface AdviseOptions {
  /** The nodes to work on. By default those of the default selector, or else all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** A selector of selectors.yml, in place of `select` and `exclude`. */
  selector?: string | undefined;
  /** Which tests come with the selected nodes. By default the project's flag, or `eager`. */
  indirectSelection?: IndirectSelection | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /** How much of the history counts. By default `30 days`. */
  period?: string | undefined;
  /** The folder of an earlier command's artifacts, from the project's folder. */
  state?: string | URL | undefined;
  /** Makes `ref` give the state's relation for a node that the target lacks. */
  defer?: boolean | undefined;
  /** The state to defer to, if it is another than `state`. */
  deferState?: string | URL | undefined;
  /** Defers every node that is not selected, even if the target has it. */
  favorState?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `ship`. */
export interface ShipOptions {
  /** The events, each as JSON. */
  events?: readonly string[] | undefined;
  /** In place of those, a file of JSON lines. `-` is standard input. */
  inputPath?: string | URL | undefined;
  /**
   * The megabytes that DuckDB may use, which otherwise caches all the ids that it has stored.
   * It also binds the calls that run at the same time.
   */
  memoryLimit?: number | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `sync`. */
export interface SyncOptions {
  /** The nodes to work on. By default those of the default selector, or else all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** A selector of selectors.yml, in place of `select` and `exclude`. */
  selector?: string | undefined;
  /** Which tests come with the selected nodes. By default the project's flag, or `eager`. */
  indirectSelection?: IndirectSelection | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /**
   * Goes on until it is cancelled, and syncs each model again when the history has a new build
   * of it.
   */
  watch?: boolean | undefined;
  /** The seconds between two looks at the history. By default 30. */
  interval?: number | undefined;
  /** The folder of an earlier command's artifacts, from the project's folder. */
  state?: string | URL | undefined;
  /** Makes `ref` give the state's relation for a node that the target lacks. */
  defer?: boolean | undefined;
  /** The state to defer to, if it is another than `state`. */
  deferState?: string | URL | undefined;
  /** Defers every node that is not selected, even if the target has it. */
  favorState?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/**
 * The options of `docs_generate`. The selection narrows catalog.json and the statistics, and
 * not the site.
 */
export interface DocsOptions {
  /** The nodes to work on. By default those of the default selector, or else all. */
  select?: Selectors | undefined;
  /** Nodes to leave out. */
  exclude?: Selectors | undefined;
  /** A selector of selectors.yml, in place of `select` and `exclude`. */
  selector?: string | undefined;
  /** Which tests come with the selected nodes. By default the project's flag, or `eager`. */
  indirectSelection?: IndirectSelection | undefined;
  /** Keeps only these kinds of node. */
  resourceTypes?: readonly ResourceType[] | undefined;
  /** Leaves out these kinds of node. */
  excludeResourceTypes?: readonly ResourceType[] | undefined;
  /** The site's folder. By default `docs` in the target folder. */
  outputDir?: string | URL | undefined;
  /** Does not connect, and so shows no health and only the types that are declared. */
  emptyCatalog?: boolean | undefined;
  /** Scans each selected table for the statistics of its columns. */
  statistics?: boolean | undefined;
  /** The folder of an earlier command's artifacts, from the project's folder. */
  state?: string | URL | undefined;
  /** Makes `ref` give the state's relation for a node that the target lacks. */
  defer?: boolean | undefined;
  /** The state to defer to, if it is another than `state`. */
  deferState?: string | URL | undefined;
  /** Defers every node that is not selected, even if the target has it. */
  favorState?: boolean | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `docs_serve`. */
export interface ServeOptions {
  /** The site's folder. By default `docs` in the target folder. */
  outputDir?: string | URL | undefined;
  /** By default 8080. With 0, any that is free. */
  port?: number | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `search`. */
export interface SearchOptions {
  /** A few words, or their starts. Small typos are forgiven. */
  text?: string | undefined;
  /** The most results to give. By default 20. */
  limit?: number | undefined;
  /** Values for `var()` in this call, laid over the project's. */
  vars?: Record<string, unknown> | undefined;
  /** The logical time of this call, in RFC 3339: what `run_started_at` gives. */
  now?: Date | string | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every SQL statement and every `log()` as a log event. */
  debug?: boolean | undefined;
  /** Makes errors of warnings: a test that would warn fails. By default the project's flag. */
  warnError?: boolean | undefined;
  /** The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names. */
  warnErrorOptions?: Record<string, WarningNames> | undefined;
}

/** The options of `deps`. */
export interface DepsOptions {
  /** Takes the latest versions that fit, whatever package-lock.yml says. */
  upgrade?: boolean | undefined;
  /** Brings package-lock.yml up to date, and installs nothing. */
  lock?: boolean | undefined;
  /** Values for `var()` in packages.yml. */
  vars?: Record<string, unknown> | undefined;
  /** Environment variables for this call alone, laid over the process's. */
  env?: Record<string, string> | undefined;
  /** Cancels the call after this many seconds. */
  timeout?: number | undefined;
  /** Also reports every request as a log event. */
  debug?: boolean | undefined;
}

/** A format that a code host reads. Its paths are from the repository's root. */
export type CheckFormat = "github" | "gitlab";

/** When a test is selected along with the nodes that it refers to. */
export type IndirectSelection = "eager" | "cautious" | "buildable" | "empty";

/** How an outside job ended. */
export type JobStatus = "success" | "warn" | "error";

/** Selectors in dbt's syntax, such as `+orders tag:daily`. A list is the union of its items. */
export type Selectors = string | readonly string[];

/** What one task of a DAG builds. */
export type TaskGrouping = "model" | "group";

/** Kinds of warning, by dbt's names for them, such as `NoNodesForSelectionCriteria`. */
export type WarningNames = string | readonly string[];
