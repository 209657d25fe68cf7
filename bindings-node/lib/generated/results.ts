/**
 * What calls give back and report.
 *
 * Generated from core/src/project/verbs.rs by `make generate`. Do not edit.
 */

/** What is done with a node. */
export type Action =
  | "build"
  | "rebuild"
  | "increment"
  | "replace_window"
  | "replace_keys"
  | "test"
  | "nothing"
  | "fail";

/** One thing worth doing. */
export interface Advice {
  /** What could be done. */
  readonly kind: AdviceKind;
  /** The model's `unique_id`. */
  readonly id: string;
  /** The model's name. */
  readonly name: string;
  /** Who answers for it. */
  readonly owner: string | null;
  /** What to do, and why. */
  readonly message: string;
  /** For `make_incremental`: whether `incremental_strategy='auto'` can prove a key. */
  readonly provable: boolean | null;
  /** How often it was built in the period. */
  readonly runs: number;
  /** How long that took in all. */
  readonly seconds: number;
  /** What it was charged for in all, where the warehouse says. */
  readonly bytesBilled: number;
  /** Its share of the project's bytes billed, or else of its time, from 0 to 1. */
  readonly share: number;
}

/** What could be done with a model. */
export type AdviceKind = "make_incremental" | "unread" | "widen_window";

/** The nodes of one schedule. */
export interface AirflowDag {
  /** The project's name and the schedule's. */
  readonly id: string;
  /** When it runs, in UTC. The DAG of the nodes with no schedule has none. */
  readonly cron: string | null;
  /** Each after its parents. */
  readonly tasks: AirflowTask[];
}

/** What `weirline.airflow` reads. */
export interface AirflowExport {
  /** Where it was written. */
  readonly outputPath: string;
  /** One for each schedule. */
  readonly dags: AirflowDag[];
}

/** One task of a DAG. */
export interface AirflowTask {
  /** Its name in Airflow. */
  readonly id: string;
  /** The `unique_id`s of what it runs, each with its tests. */
  readonly nodes: string[];
  /** The positions of the tasks before it. */
  readonly parents: number[];
  /** The `unique_id`s of the nodes of other DAGs that must not be due. */
  readonly waits: string[];
}

/** One message about an incident. It holds no secret, and no value of a row. */
export interface Alert {
  /** The same in each alert of one incident. */
  readonly incidentId: string;
  /** What it announces. */
  readonly state: AlertState;
  /** What has gone wrong. */
  readonly kind: IncidentKind;
  /** How much that matters. */
  readonly severity: AlertSeverity;
  /** The project's name. */
  readonly project: string;
  /** The profile's target. */
  readonly target: string;
  /** The `unique_id` of the node, or `job.` and an outside job's name. */
  readonly nodeId: string;
  /** The node's name. */
  readonly name: string;
  /** One line. */
  readonly summary: string;
  /** The error, or what was measured. */
  readonly detail: string;
  /** Other things that have gone wrong for the same cause. */
  readonly related: string[];
  /** The names of the first of the nodes downstream, exposures first. */
  readonly blocks: string[];
  /** How many nodes are downstream. */
  readonly blocked: number;
  /** Who answers for the node. */
  readonly owner: string | null;
  /** Who last changed its file, from git. */
  readonly editor: string | null;
  /** That person's id in Slack, from weirline.yml. */
  readonly slackUser: string | null;
  /** A link to its file. */
  readonly sourceUrl: string | null;
  /** A link to its compiled SQL. */
  readonly compiledUrl: string | null;
  /** The ids of the open anomalies, which `monitor mark` takes. */
  readonly anomalies: string[];
  /** The metrics that have had them. */
  readonly metrics: string[];
  /** When it was seen. */
  readonly occurredAt: Date;
}

/** How much an incident matters. */
export type AlertSeverity = "warn" | "error";

/** What an alert announces. */
export type AlertState = "opened" | "resolved" | "report";

/** The span of event time that one batch of a microbatch model covers. */
export interface Batch {
  /** The first instant that it holds. */
  readonly start: string;
  /** The first instant that it does not hold. */
  readonly end: string;
}

/** What became of the batches of a microbatch model. */
export interface BatchResults {
  /** The batches that are in the table. */
  readonly successful: Batch[];
  /** The batches that failed or were not tried. `retry` runs these. */
  readonly failed: Batch[];
}

/** A run that has begun. */
export interface BegunRun {
  /** What `run_nodes` and `finish_run` take, in any process. It holds no vars and no secret. */
  readonly ticket: string;
  /** The id that every node's templates see. */
  readonly invocationId: string;
  /** The hooks of `on-run-start` have succeeded. */
  readonly success: boolean;
  /** Their results. */
  readonly hooks: NodeResult[];
  /** What is to be done, each after its parents. */
  readonly tasks: RunTask[];
}

/** A place that reads a column or a table that is gone. */
export interface BrokenRead {
  /** The id of the node that reads it. */
  readonly id: string;
  /** That node's name. */
  readonly name: string;
  /** What that node is. */
  readonly resourceType: ResourceType;
  /** Who answers for that node. */
  readonly owner: string | null;
  /** The file. */
  readonly path: string;
  /** The line, from 1. */
  readonly line: number;
  /** The model, seed or source that it reads. */
  readonly table: string;
  /** None if the whole table is gone. */
  readonly column: string | null;
  /** Why its query no longer runs, where it names nothing that is gone. */
  readonly problem: string | null;
}

/** Why it is done. */
export type Cause =
  | "routine"
  | "first_build"
  | "full_refresh"
  | "schedule"
  | "logic_changed"
  | "columns_changed"
  | "no_watermark"
  | "input_changed"
  | "not_separable"
  | "most_rows_changed"
  | "parent_rewritten"
  | "nothing_new"
  | "backfill"
  | "repair"
  | "blue_green";

/** What an edit means to those who read the node. */
export type ChangeKind = "cosmetic" | "additive" | "breaking";

/** The files and folders that `init` made or `clean` removed. */
export interface ChangedPaths {
  /** The project's folder. */
  readonly folder: string;
  /** The paths, from that folder. */
  readonly paths: string[];
}

/** One place that breaks one rule. */
export interface CheckFinding {
  /** The rule's name in weirline.yml. */
  readonly rule: string;
  /** The severity that the rule has in that folder. */
  readonly severity: CheckSeverity;
  /** What is wrong. */
  readonly message: string;
  /** What to do about it. */
  readonly hint: string;
  /** The file, from the project's folder. */
  readonly path: string;
  /** The line, counted from 1. */
  readonly line: number;
  /** The `unique_id` of the node concerned. */
  readonly node: string | null;
  /** Who answers for the node or the file. */
  readonly owner: string | null;
  /** Tells it from the other findings, and stays the same when its line moves. */
  readonly fingerprint: string;
}

/** What the rules found. */
export interface CheckResult {
  /** Whether no finding fails the check. */
  readonly success: boolean;
  /** In the order of their files and lines. */
  readonly findings: CheckFinding[];
  /** How many more were left out because `base` has them too. */
  readonly inBase: number;
  /** The findings in the `format` that was asked for. */
  readonly report: string | null;
}

/** How much a finding matters. */
export type CheckSeverity = "info" | "warn" | "error";

/** The kind of a problem, named for what has to be corrected. */
export type Code =
  | "io"
  | "invalid_yaml"
  | "invalid_project"
  | "invalid_profile"
  | "invalid_config"
  | "invalid_option"
  | "invalid_selector"
  | "invalid_seed"
  | "template_syntax"
  | "template_error"
  | "unknown_reference"
  | "duplicate_name"
  | "cycle"
  | "duplicate_key"
  | "schema_changed"
  | "rebuild_refused"
  | "invalid_data"
  | "test_failed"
  | "state"
  | "package"
  | "python_model"
  | "broken_contract"
  | "connection"
  | "warehouse"
  | "unsupported"
  | "limit_exceeded"
  | "cancelled"
  | "closed"
  | "internal";

/** A column of a node or of a query's result. */
export interface Column {
  /** The column's name. */
  readonly name: string;
  /** Its type, where known. */
  readonly dataType: string | null;
  /** From the node's properties. */
  readonly description: string;
}

/** The statistics of one column. Only numbers have the last four. */
export interface ColumnProfile {
  /** The column's name. */
  readonly name: string;
  /** Its type in the warehouse. */
  readonly dataType: string;
  /** The share of the rows in which it is NULL, from 0 to 1. */
  readonly nullShare: number | null;
  /** How many different values it has. Nested values are not counted. */
  readonly distinct: number | null;
  /** The least value. */
  readonly min: number | null;
  /** The greatest value. */
  readonly max: number | null;
  /** The mean. */
  readonly mean: number | null;
  /** The standard deviation of the population. */
  readonly deviation: number | null;
}

/** What would stop a project or differ, if weirline ran it. */
export interface CompatResult {
  /** There is no finding of the kinds `blocked`, `graph` or `sql`. */
  readonly success: boolean;
  /** How many nodes were looked at. */
  readonly nodes: number;
  /** How many of them had their SQL compared with dbt's. */
  readonly compared: number;
  /** The gravest first. */
  readonly findings: Finding[];
}

/** A node's SQL, with its Jinja rendered and its ephemeral parents written in. */
export interface Compiled {
  /** The node's `unique_id`. */
  readonly id: string;
  /** The node's name. */
  readonly name: string;
  /** What the node is. */
  readonly type: ResourceType;
  /** The node's file, from the project's folder. */
  readonly path: string;
  /** The SQL. */
  readonly sql: string;
}

/** What statements have cost, where the warehouse says. */
export interface Cost {
  /** The bytes that they read. */
  readonly bytesProcessed: number;
  /** The bytes that they are charged for. */
  readonly bytesBilled: number;
  /** The time of all the workers together. */
  readonly slotMilliseconds: number;
}

/** A table as the change builds it, against production's. */
export interface DataDiff {
  /** dbt's `unique_id`. */
  readonly id: string;
  /** The node's name. */
  readonly name: string;
  /** Production is its first table. It has no sample rows. */
  readonly diff: Diff | null;
  /** The differences in one line, or why there is no `diff`. */
  readonly summary: string;
}

/** Whether a project is ready to run, step by step. */
export interface DebugResult {
  /** Every step passed. */
  readonly success: boolean;
  /** The steps, up to the first that failed. */
  readonly steps: DebugStep[];
}

/** One thing that `debug` tried. */
export interface DebugStep {
  /** `project`, `profile` or `connection`. */
  readonly name: string;
  /** What it found. */
  readonly detail: string;
  /** Why it failed. Empty if it passed. */
  readonly errors: Diagnostic[];
}

/** What is done with a node, and why. */
export interface Decision {
  /** What is done. */
  readonly action: Action;
  /** Why. */
  readonly cause: Cause;
  /** Both, in words. */
  readonly reason: string;
  /** The first instant of the span that is replaced. */
  readonly since: string | null;
  /** How many keys are recomputed. */
  readonly changedKeys: number | null;
}

/** What `deps` has done. */
export interface DepsResult {
  /** The project's folder. */
  readonly folder: string;
  /** Those that the project lists, then those that they need. */
  readonly packages: InstalledPackage[];
  /** Whether they were installed, or only locked. */
  readonly installed: boolean;
  /** Whether package-lock.yml was written anew. */
  readonly wroteLock: boolean;
}

/** One problem: what is wrong, where, and what to do about it. */
export interface Diagnostic {
  /** The kind of problem. */
  readonly code: Code;
  /** What is wrong, in one sentence. */
  readonly message: string;
  /** The file, relative to the project's folder where it lies inside. */
  readonly path: string | null;
  /** The line, counted from 1. */
  readonly line: number | null;
  /** The character in that line, counted from 1. */
  readonly column: number | null;
  /** The text of that line. */
  readonly excerpt: string | null;
  /** What to do about it. */
  readonly hint: string | null;
  /** The `unique_id` of the node concerned. */
  readonly node: string | null;
  /** The macros that were running, innermost first. */
  readonly macroStack: MacroFrame[];
}

/** How two tables differ. */
export interface Diff {
  /** They have the same columns, types and rows. The order of columns does not count. */
  readonly equal: boolean;
  /** Their rows agree in the columns that both have, whatever the types. */
  readonly sameRows: boolean;
  /** The first table. */
  readonly a: DiffSide;
  /** The second table. */
  readonly b: DiffSide;
  /** The columns by which rows were matched. With none, no row counts as changed. */
  readonly key: string[];
  /** How many rows both tables have. */
  readonly matching: number;
  /** How many of the matching rows are only equal within the tolerance. */
  readonly tolerated: number;
  /** How many rows have the same key and other values. */
  readonly changed: number;
  /** The columns of either table, less those that were left out. */
  readonly columns: DiffColumn[];
  /** Across warehouses: how many rows were fetched, from both together. */
  readonly fetchedRows: number | null;
  /** The first rows of each kind of difference. */
  readonly samples: DiffRow[];
}

/** A column of either or both of two compared tables. */
export interface DiffColumn {
  /** The column's name. */
  readonly name: string;
  /** Its type in the first table, if that has it. */
  readonly typeA: string | null;
  /** Its type in the second table, if that has it. */
  readonly typeB: string | null;
  /**
   * Both have it, with other types. Across two kinds of warehouse, only the kind of value
   * counts.
   */
  readonly retyped: boolean;
  /** In how many of the changed rows it differs. */
  readonly changed: number;
}

/** How a row differs. */
export type DiffKind = "changed" | "only_a" | "only_b";

/** A row that differs. Its values are those of the shared columns, as text. */
export interface DiffRow {
  /** How it differs. */
  readonly kind: DiffKind;
  /** How many rows are just like it. */
  readonly copies: number;
  /** The row in the first table. */
  readonly a: Record<string, string | null> | null;
  /** The row in the second table. */
  readonly b: Record<string, string | null> | null;
  /** The columns that differ, in a changed row. */
  readonly changed: string[];
}

/** One of two compared tables. */
export interface DiffSide {
  /** What the report calls it. */
  readonly label: string;
  /** How many of its rows were compared. */
  readonly rows: number;
  /** How many of them have no partner in the other table. */
  readonly onlyHere: number;
  /**
   * How many values of the key more than one of its rows has. Across warehouses, only the
   * fetched rows count.
   */
  readonly repeatedKeys: number;
}

/** When nodes landed, against their deadlines. */
export interface Digest {
  /** None is late, and none has missed its deadline. */
  readonly success: boolean;
  /** One for each node. */
  readonly landings: Landing[];
  /** The report in words, as a channel gets it. */
  readonly text: string;
}

/** What `docs_generate` has written. */
export interface DocsResult {
  /** The site's folder. */
  readonly outputDir: string;
  /** dbt's catalog.json. */
  readonly catalogPath: string;
  /** How many nodes have a page. */
  readonly pages: number;
  /** Whether it holds what the warehouse knows. */
  readonly connected: boolean;
}

/** Something that happened during a call. No event holds a secret. */
export type Event =
  RunStartedEvent | NodeStartedEvent | NodeFinishedEvent | LogEvent | WarningEvent;

/** The selection is known, and nodes are about to run. */
export interface RunStartedEvent {
  readonly kind: "run_started";
  /** The id that templates and artifacts see. */
  readonly invocationId: string;
  /** How many nodes will finish. */
  readonly total: number;
  /** How many may run at once. */
  readonly threads: number;
  /** The name of the profile's target. */
  readonly target: string;
}

/** A worker has taken a node. */
export interface NodeStartedEvent {
  readonly kind: "node_started";
  /** The node's `unique_id`. */
  readonly id: string;
  /** The node's name. */
  readonly name: string;
  /** What the node is. */
  readonly type: ResourceType;
}

/** A node has ended, or was skipped. */
export interface NodeFinishedEvent {
  readonly kind: "node_finished";
  /** What became of it. */
  readonly result: NodeResult;
}

/** A line from a template's `log` or `print`, or from the engine. */
export interface LogEvent {
  readonly kind: "log";
  /** How much it matters. */
  readonly level: LogLevel;
  /** The line. */
  readonly message: string;
  /** The `unique_id` of the node that it is about. */
  readonly node: string | null;
}

/** Something is probably wrong, and the call goes on. */
export interface WarningEvent {
  readonly kind: "warning";
  /** What and where. */
  readonly diagnostic: Diagnostic;
}

/** One thing that holds for a number of nodes. */
export interface Finding {
  /** What it means. */
  readonly kind: FindingKind;
  /** What was found. */
  readonly summary: string;
  /** The ids of the nodes. Where no node is concerned, the places in files. */
  readonly subjects: string[];
  /**
   * For the first subjects: a place and a hint, or how they differ. `-` is dbt and `+`
   * weirline.
   */
  readonly details: Record<string, string>;
}

/** What a finding means for a move from dbt. */
export type FindingKind = "blocked" | "graph" | "sql" | "behaviour" | "not_compared";

/** What became of a `source freshness`. */
export interface FreshnessResult {
  /**
   * A result for each source and project hook. A source has the status `warn` when it is older
   * than its `warn_after`, `fail` when older than its `error_after`, and `error` when it could
   * not be measured.
   */
  readonly run: RunResult;
  /** The sources that were measured. */
  readonly sources: SourceAge[];
}

/**
 * Selected nodes and the dependencies among them.
 *
 * Where a path between two of them leads only through nodes that were not selected, they are
 * joined by an edge, so the graph is safe to schedule from.
 */
export interface Graph {
  /** The nodes, by id. */
  readonly nodes: Record<string, Node>;
  /** Their ids, each after all of its parents. */
  readonly order: string[];
  /** Pairs of a parent's and a child's id. */
  readonly edges: [string, string][];
  /** For each id, the ids that it depends on. */
  readonly parents: Record<string, string[]>;
  /** For each id, the ids that depend on it. */
  readonly children: Record<string, string[]>;
}

/** What has run, the latest first. */
export interface History {
  /** The invocations. With a selection or a job, those of the results. */
  readonly runs: PastRun[];
  /** The results of the selected nodes, the job or the invocation. Otherwise none. */
  readonly results: PastResult[];
}

/** What the working tree changes against a commit, and what that reaches. */
export interface ImpactResult {
  /** Nothing reads a column that is gone, and whatever was built for the diffs succeeded. */
  readonly success: boolean;
  /** The models, seeds, snapshots and sources whose own definition differs, parents first. */
  readonly changed: ImpactedNode[];
  /** The nodes that differ through their parents, parents first. Some may be changed too. */
  readonly affected: ImpactedNode[];
  /** The ids of the tests that are new or edited. */
  readonly tests: string[];
  /** The places that still read a column or a table that is gone. */
  readonly broken: BrokenRead[];
  /** With `diff`, each model and seed that was built, against production. */
  readonly diffs: DataDiff[];
  /** All of this as a comment for a pull request. */
  readonly markdown: string;
}

/** A node that differs. */
export interface ImpactedNode {
  /** dbt's `unique_id`. */
  readonly id: string;
  /** As in `orders`, or for a source `shop.payments`. */
  readonly name: string;
  /** What it is. */
  readonly resourceType: ResourceType;
  /** Its file. */
  readonly path: string;
  /** Who answers for it. */
  readonly owner: string | null;
  /** The kind of its own edit. None among the affected nodes. */
  readonly change: ChangeKind | null;
  /** What was edited. */
  readonly causes: string[];
  /** Its new columns. */
  readonly added: string[];
  /** The columns that it has lost. */
  readonly removed: string[];
  /** The columns, or a dashboard's fields, that may have other values. */
  readonly changed: string[];
  /** Whether it may have other rows, and so other values in any column. */
  readonly rows: boolean;
  /** Whether its columns come in another order. */
  readonly reordered: boolean;
  /** Why it is treated as wholly affected, if that could not be worked out. */
  readonly unknown: string | null;
}

/** What has gone wrong. */
export type IncidentKind =
  "failure" | "test" | "freshness" | "anomaly" | "drift" | "deadline" | "sync" | "job";

/** The incidents of a target. */
export interface Incidents {
  /** Those that are open, each as it was announced. */
  readonly open: Alert[];
  /** How many messages this call has delivered. */
  readonly sent: number;
  /** The messages that wait for a later call. */
  readonly undelivered: Undelivered[];
}

/** One package that a project uses, by itself or through another. */
export interface InstalledPackage {
  /** The name of its folder. */
  readonly name: string;
  /** Its name on the hub, its URL without credentials, or its path. */
  readonly source: string;
  /** Its version on the hub, or its git commit. */
  readonly version: string | null;
  /** The hub's latest version, if that is a later one. */
  readonly newerVersion: string | null;
}

/** One node in its current period: since the last tick of its schedule, or since midnight. */
export interface Landing {
  /** The node's `unique_id`. */
  readonly id: string;
  /** The node's name. */
  readonly name: string;
  /** Who answers for it. */
  readonly owner: string | null;
  /** Whether it was built in time. */
  readonly status: Punctuality;
  /** When the period began. */
  readonly since: Date;
  /** When it had to land, if it has a deadline. */
  readonly deadline: Date | null;
  /** When its first build of the period ended. */
  readonly landedAt: Date | null;
}

/** A column, a dashboard's field, or the rows of a table. */
export interface LineageEntry {
  /** The id of its node. */
  readonly node: string;
  /** The node's name, as in `orders` or `shop.payments`. */
  readonly name: string;
  /** What the node is. */
  readonly resourceType: ResourceType;
  /** None for the node's rows as a whole, and `*` for its columns that cannot be listed. */
  readonly column: string | null;
  /** What it comes from; or downstream, what comes from it. */
  readonly links: LineageLink[];
  /** The columns that it comes from in tables that are named without `ref` or `source`. */
  readonly outside: string[];
  /** Why it may come from more than is known. */
  readonly unknown: string | null;
}

/** A step from one entry to another. */
export interface LineageLink {
  /** A position in `entries`. */
  readonly entry: number;
  /** How the later of the two uses the earlier. */
  readonly usage: Usage;
}

/** Where columns come from, or where they go. It is a graph, since paths meet again. */
export interface LineageResult {
  /** How many of the leading `entries` were asked for. The others are reached from them. */
  readonly asked: number;
  /** Each column once, and each table whose rows matter. */
  readonly entries: LineageEntry[];
}

/** How much a log line matters. */
export type LogLevel = "debug" | "info";

/** One macro that was running when a template failed. */
export interface MacroFrame {
  /** The macro's name. */
  readonly name: string;
  /** The file that called it. */
  readonly path: string;
  /** The line of the call. */
  readonly line: number | null;
}

/** One metric of one table in one bucket of time. It is a row of the table `monitor_points`. */
export interface MonitorPoint {
  /** What `monitor mark` takes. */
  readonly id: string;
  /** The `unique_id` of the model or source. */
  readonly nodeId: string;
  /** `volume`, `freshness`, `schema`, `<column>.<statistic>`, or a metric's own name. */
  readonly metric: string;
  /** When the bucket starts. */
  readonly bucketStart: Date;
  /** How long it is. */
  readonly bucketSeconds: number;
  /** For a `sum` or an `avg` in SQL: how many rows have added something to it. */
  readonly contributors: number | null;
  /** The value. A bucket with no rows has only counts and sums. */
  readonly observed: number | null;
  /** The forecast. */
  readonly expected: number | null;
  /** The least value that is normal. */
  readonly lowerBound: number | null;
  /** The greatest. */
  readonly upperBound: number | null;
  /** What the monitor made of it. */
  readonly verdict: PointVerdict;
  /** What a person has said of it. The table `monitor_marks` holds these. */
  readonly mark: PointMark | null;
  /** For `schema`: the columns and their types, as JSON. */
  readonly detail: string | null;
}

/** What became of a `monitor`. */
export interface MonitorResult {
  /**
   * A result for each table. It has the status `fail` with an open anomaly, `warn` with too
   * little history to judge or an anomaly that has come and gone since the last call, and
   * `error` if it could not be measured.
   */
  readonly run: RunResult;
  /** The anomalies that no healthy point has followed. */
  readonly anomalies: MonitorPoint[];
  /** The points that this call has added, up to 100,000. */
  readonly points: MonitorPoint[];
}

/** A model that has been written. */
export interface NewModel {
  /** Its name. */
  readonly name: string;
  /** The project's folder. */
  readonly folder: string;
  /** The new files, from that folder. */
  readonly paths: string[];
  /** What was guessed, and what to look at. */
  readonly notes: string[];
}

/** A model, seed, snapshot, test, source or other resource. */
export interface Node {
  /** dbt's `unique_id`. */
  readonly id: string;
  /** The name that `ref` takes; for a source, that of its table. */
  readonly name: string;
  /** What it is. */
  readonly type: ResourceType;
  /** The project or package that defines it. */
  readonly package: string;
  /** Its file, from the project's folder. */
  readonly path: string;
  /** A selector for it, as `ls` prints it. */
  readonly selector: string;
  /** From its properties. */
  readonly description: string;
  /** From its config. */
  readonly tags: string[];
  /** Every config, with defaults filled in. */
  readonly config: Record<string, unknown>;
  /** The columns that its properties describe. */
  readonly columns: Column[];
  /** Its table or view, as SQL. Tests and ephemeral models have none. */
  readonly relation: string | null;
  /** The ids of what it refers to. */
  readonly dependsOn: string[];
}

/** What became of one node. */
export interface NodeResult {
  /** The node's `unique_id`. */
  readonly id: string;
  /** The node's name. */
  readonly name: string;
  /** What the node is. */
  readonly type: ResourceType;
  /** How it ended. */
  readonly status: Status;
  /** What was done, or why not, in a few words. */
  readonly message: string;
  /** What was done with a model, seed or snapshot, and why: the same as `plan` says. */
  readonly decision: Decision | null;
  /** Why it has the status `error`. */
  readonly error: Diagnostic | null;
  /** What a test counted. */
  readonly failures: number | null;
  /** The rows written, where the warehouse says. */
  readonly rowsAffected: number | null;
  /** What its statements cost, where the warehouse says. */
  readonly cost: Cost | null;
  /** What became of each batch of a microbatch model. */
  readonly batches: BatchResults | null;
  /** For a blue-green model: in how many runs in a row its twin has equalled the full build. */
  readonly twinMatches: number | null;
  /** The table or view, as SQL. */
  readonly relation: string | null;
  /** The compiled SQL. */
  readonly sql: string | null;
  /** When it started, by the wall clock. A skipped node never did. */
  readonly startedAt: Date | null;
  /** How long it took. */
  readonly seconds: number;
  /** The part of `seconds` that went into rendering. */
  readonly compileSeconds: number;
  /** The worker that ran it, counted from 1. */
  readonly thread: number | null;
}

/** What became of a `run_operation`. */
export interface OperationResult {
  /** The macro ran to its end. */
  readonly success: boolean;
  /** The caller cancelled the call, or its timeout passed. */
  readonly cancelled: boolean;
  /** What the macro returned, or else the text that it wrote. */
  readonly value: unknown;
  /** Why it failed. */
  readonly error: Diagnostic | null;
  /** The id that templates and artifacts saw. */
  readonly invocationId: string;
  /** How long it took. */
  readonly seconds: number;
}

/** Where a parent's rows come from. */
export type ParentOrigin = "built" | "target" | "production" | "state";

/** What a project holds. */
export interface ParseResult {
  /** The project's name. */
  readonly name: string;
  /** The name of the profile's target. */
  readonly target: string;
  /** How many enabled nodes there are of each resource type. */
  readonly counts: Record<string, number>;
  /** What is probably wrong, and did not stop the load. */
  readonly warnings: Diagnostic[];
  /** Where manifest.json was written, if it was. */
  readonly manifestPath: string | null;
}

/**
 * What became of one node, test, source or outside job. It is a row of the table
 * `node_results`.
 */
export interface PastResult {
  /** Its invocation. */
  readonly invocationId: string;
  /** The verb of that. */
  readonly command: string;
  /** The node's `unique_id`, or `job.` and an outside job's name. */
  readonly nodeId: string;
  /** The node's name. */
  readonly name: string;
  /** What the node is. An outside job is an operation. */
  readonly resourceType: ResourceType;
  /** Who answered for it then. */
  readonly owner: string | null;
  /** How it ended. */
  readonly status: Status;
  /** What was done, or the error. */
  readonly message: string;
  /** What the plan was. */
  readonly planAction: Action | null;
  /** Why. */
  readonly planReason: string | null;
  /** The call's `now`. */
  readonly logicalTime: Date;
  /** When it ended. */
  readonly finishedAt: Date;
  /** How long it took. */
  readonly seconds: number;
  /** The rows written, where the warehouse says. */
  readonly rowsAffected: number | null;
  /** What a test counted. */
  readonly failures: number | null;
  /** The bytes read, where the warehouse says. */
  readonly bytesProcessed: number | null;
  /** The bytes charged for. */
  readonly bytesBilled: number | null;
  /** The time of all the warehouse's workers together. */
  readonly slotMilliseconds: number | null;
  /** The database of the relation that it wrote. */
  readonly relationDatabase: string | null;
  /** The schema of that. */
  readonly relationSchema: string | null;
  /** The name of that. */
  readonly relationName: string | null;
  /** When the row was written, by the wall clock. */
  readonly recordedAt: Date;
}

/** One invocation. It is a row of the table `invocations`. */
export interface PastRun {
  /** The id that templates and artifacts saw. */
  readonly invocationId: string;
  /** The verb, such as `build`. */
  readonly command: string;
  /** How it ended. */
  readonly status: RunStatus;
  /** The call's `now`. */
  readonly logicalTime: Date;
  /** When it started. */
  readonly startedAt: Date;
  /** How long it took. */
  readonly seconds: number;
  /** How many results it had. */
  readonly nodes: number;
  /** How many of them are failures or errors. */
  readonly failed: number;
  /** What stopped it, if it could not run. */
  readonly message: string | null;
  /** When the row was written, by the wall clock. */
  readonly recordedAt: Date;
}

/** What `build` would do with one node. */
export interface PlannedNode {
  /** The node's `unique_id`. */
  readonly id: string;
  /** The node's name. */
  readonly name: string;
  /** What the node is. */
  readonly type: ResourceType;
  /** The table or view, as SQL. */
  readonly relation: string | null;
  /** The tables that it reads, and where each comes from. */
  readonly parents: PlannedParent[];
  /** What would be done, and why. A run's result carries the same. */
  readonly decision: Decision;
  /** The decision may change once the node's parents have been built. */
  readonly provisional: boolean;
  /** What else is worth knowing, such as that the model's logic has changed. */
  readonly notes: string[];
  /** For a blue-green model: in how many runs in a row its twin has equalled the full build. */
  readonly twinMatches: number | null;
  /** With `estimate`: the bytes that its query would read. */
  readonly estimatedBytes: number | null;
  /** Why it would fail. */
  readonly error: Diagnostic | null;
}

/** A model, seed, snapshot or source that a node reads, directly or through ephemeral models. */
export interface PlannedParent {
  /** The parent's `unique_id`. */
  readonly id: string;
  /** The parent's name. */
  readonly name: string;
  /** The table or view that is read, as SQL. */
  readonly relation: string;
  /** Whose it is. */
  readonly origin: ParentOrigin;
}

/** What a person says of a point. */
export type PointMark = "normal" | "anomaly";

/** What a monitor made of a point. */
export type PointVerdict = "learning" | "normal" | "anomaly" | "tolerated" | "new_level";

/** The first rows that a node gives, for people to look at. `query` gives exact Arrow data. */
export interface Preview {
  /** The node's `unique_id`. */
  readonly id: string;
  /** The node's name. */
  readonly name: string;
  /** The compiled SQL, without the limit. */
  readonly sql: string;
  /** The result's columns. */
  readonly columns: Column[];
  /** The rows. A value that JSON cannot hold exactly is text. */
  readonly rows: unknown[][];
}

/** A relation that may be removed. */
export interface Prunable {
  /** Its schema and its name, by which options name it. */
  readonly name: string;
  /** What it is. */
  readonly kind: RelationKind;
  /** Why it is listed. */
  readonly reason: PruneReason;
  /** What this call did. */
  readonly action: PruneAction;
  /** When weirline last built it, if the history says. */
  readonly builtAt: Date | null;
  /** For an archive: from when `apply` drops it. */
  readonly expiresAt: Date | null;
  /** Why it failed. */
  readonly error: Diagnostic | null;
}

/** What a call did with a relation. */
export type PruneAction = "kept" | "archived" | "restored" | "dropped" | "failed";

/** Why a relation is listed. */
export type PruneReason = "orphan" | "unknown" | "stale" | "archive";

/** Whether a node was built in time. */
export type Punctuality = "on_time" | "late" | "pending" | "missed";

/** What a relation is. */
export type RelationKind = "table" | "view" | "materialized_view";

/** What a template gives. */
export interface Rendered {
  /** Absent if the file defines no enabled node, as a file of macros does not. */
  readonly sql: string | null;
  /** The template asks the warehouse, so it was rendered with `execute` false. */
  readonly approximate: boolean;
}

/** What a node is. */
export type ResourceType =
  | "model"
  | "seed"
  | "test"
  | "source"
  | "operation"
  | "snapshot"
  | "analysis"
  | "unit_test"
  | "exposure"
  | "metric"
  | "semantic_model"
  | "saved_query";

/** What became of a `build`, `run`, `seed` or `test`. */
export interface RunResult {
  /** Every selected node ran, and none failed. Warnings do not count. */
  readonly success: boolean;
  /** The caller cancelled the run, or its timeout passed. */
  readonly cancelled: boolean;
  /** The id that templates and artifacts saw. */
  readonly invocationId: string;
  /** One for each selected node and each hook of the run, in the order in which they ended. */
  readonly results: NodeResult[];
  /** How long the run took. */
  readonly seconds: number;
}

/** How an invocation ended. */
export type RunStatus = "running" | "success" | "failure" | "cancelled";

/** What one worker does at a time: a node with its tests. */
export interface RunTask {
  /** The node's `unique_id`, which `run_nodes` takes. */
  readonly id: string;
  /** The node's name. */
  readonly name: string;
  /** The tasks that must have succeeded first. */
  readonly parents: string[];
}

/** One result of a search. */
export interface SearchHit {
  /** What it is. */
  readonly kind: SearchKind;
  /** The `unique_id` of the node; or the owner or the tag. */
  readonly id: string;
  /** The node's name. */
  readonly name: string;
  /** The column of that node. */
  readonly column: string | null;
  /** The start of the node's description. */
  readonly about: string;
  /** The higher, the better. */
  readonly score: number;
}

/** What a search has found. */
export type SearchKind =
  | "model"
  | "seed"
  | "snapshot"
  | "source"
  | "table"
  | "analysis"
  | "exposure"
  | "metric"
  | "semantic_model"
  | "saved_query"
  | "column"
  | "owner"
  | "tag";

/** What became of the events of a call. */
export interface ShipResult {
  /** How many were new, and are stored now. */
  readonly stored: number;
  /** How many had been stored before. */
  readonly repeated: number;
  /** How many went to the table of dead letters. */
  readonly rejected: number;
  /** How many of those had each reason. */
  readonly reasons: Record<string, number>;
  /** The sanitised table of each type, with its schema. */
  readonly tables: Record<string, string>;
}

/** What to answer Slack. */
export interface SlackAnswer {
  /** The HTTP status: 200, or 401 if the request is not Slack's. */
  readonly status: number;
  /** The points that the click has marked. */
  readonly marked: MonitorPoint[];
}

/** The age of one source. */
export interface SourceAge {
  /** The source's `unique_id`. */
  readonly id: string;
  /** When its newest row was loaded. An empty table has no such time, and is too old. */
  readonly maxLoadedAt: Date | null;
  /** The time against which that was measured. */
  readonly snapshottedAt: Date;
  /** The seconds between the two. */
  readonly ageSeconds: number | null;
}

/** How a node ended. */
export type Status =
  | "success"
  | "pass"
  | "warn"
  | "fail"
  | "error"
  | "skipped"
  | "cancelled"
  | "partial_success"
  | "no_op";

/** The statistics of one table. */
export interface TableProfile {
  /** The node's `unique_id`. */
  readonly id: string;
  /** The node's name. */
  readonly name: string;
  /** How many rows it has. */
  readonly rows: number;
  /** Its columns, in order. */
  readonly columns: ColumnProfile[];
}

/** A message that has not reached its channel. */
export interface Undelivered {
  /** The channel's name. */
  readonly channel: string;
  /** The alert's one line. */
  readonly summary: string;
  /** Why not, if this call has tried. */
  readonly error: string | null;
}

/** How one thing depends on another. */
export type Usage =
  | "copy"
  | "transformation"
  | "filter"
  | "join"
  | "group"
  | "order"
  | "rows"
  | "exposure"
  | "unknown";

/** What `verify` concludes about one model. */
export type Verdict = "no_drift" | "drift" | "repaired" | "error";

/** What `verify` found for one model. */
export interface VerifiedModel {
  /** The model's `unique_id`. */
  readonly id: string;
  /** The model's name. */
  readonly name: string;
  /** What was concluded. */
  readonly verdict: Verdict;
  /** The same, in a line. */
  readonly message: string;
  /** The incremental table as side `a`, against the full build as side `b`. */
  readonly diff: Diff | null;
  /** How the inputs were cut or fed, and what the comparison could not tell. */
  readonly notes: string[];
  /** Why it has the verdict `error`. */
  readonly error: Diagnostic | null;
}

/** What became of a `verify`. */
export interface VerifyResult {
  /** No model has drift that is left, or an error. */
  readonly success: boolean;
  /** The selected incremental models, in the order of the graph. */
  readonly models: VerifiedModel[];
}
