/**
 * `Project`, with a method for each verb.
 *
 * Generated from core/src/project/verbs.rs by `make generate`. Do not edit.
 */

import { BaseProject, callOnFolder } from "../base.js";
import type { CallControls } from "../call.js";
import { type Events, lines } from "../events.js";
import type { Hosting } from "../hosting.js";
import type {
  AdviseOptions,
  AlertOptions,
  BackfillOptions,
  BaseEventOptions,
  BeginOptions,
  CheckOptions,
  CloneOptions,
  CompatOptions,
  CompileOptions,
  DepsOptions,
  DiffOptions,
  DigestOptions,
  DocsOptions,
  ExportOptions,
  FinishOptions,
  FreshnessOptions,
  HistoryOptions,
  ImpactOptions,
  LineageOptions,
  ListOptions,
  MarkOptions,
  MonitorOptions,
  NodesOptions,
  OpenOptions,
  OperationOptions,
  ParseOptions,
  ProfileOptions,
  PruneOptions,
  RecordOptions,
  RenderOptions,
  RetryOptions,
  RunOptions,
  SearchOptions,
  ServeOptions,
  ShipOptions,
  ShowOptions,
  SlackOptions,
  SyncOptions,
  VerifyOptions,
} from "./options.js";
import type {
  Advice,
  AirflowExport,
  BegunRun,
  ChangedPaths,
  CheckResult,
  CompatResult,
  Compiled,
  DebugResult,
  DepsResult,
  Diff,
  Digest,
  DocsResult,
  FreshnessResult,
  Graph,
  History,
  ImpactResult,
  Incidents,
  LineageResult,
  MonitorPoint,
  MonitorResult,
  NewModel,
  Node,
  OperationResult,
  ParseResult,
  PastResult,
  PlannedNode,
  Preview,
  Prunable,
  Rendered,
  RunResult,
  SearchHit,
  ShipResult,
  SlackAnswer,
  TableProfile,
  VerifyResult,
} from "./results.js";

/** A dbt project, loaded once. Its calls run off the event loop, any number at once. */
export class Project extends BaseProject {
  /**
   * Loads the project in a folder, or rejects with a `WeirlineError` that holds every
   * problem. `onEvent` hears the warnings and logs of this load and of every `reload`.
   */
  static open(
    folder: string | URL,
    options: OpenOptions & Hosting & Pick<CallControls, "onEvent"> = {},
  ): Promise<Project> {
    return new Project().load(folder, options);
  }

  /** Says what the project holds, and can write manifest.json. */
  parse(options: ParseOptions & CallControls = {}): Promise<ParseResult> {
    return this.call("parse", options, "ParseOptions", { type: "ParseResult" });
  }

  /** Lists the selected nodes. */
  ls(options: ListOptions & CallControls = {}): Promise<Node[]> {
    return this.call("ls", options, "ListOptions", { list: { type: "Node" } });
  }

  /** Gives the selected nodes and the dependencies among them. */
  graph(options: ListOptions & CallControls = {}): Promise<Graph> {
    return this.call("graph", options, "ListOptions", { type: "Graph" });
  }

  /** Renders the selected nodes to SQL. It connects only if a template queries. */
  compile(options: CompileOptions & CallControls = {}): Promise<Compiled[]> {
    return this.call("compile", options, "CompileOptions", { list: { type: "Compiled" } });
  }

  /** Renders one file's text, adding and stripping nothing. It does not connect unless told to. */
  render(options: RenderOptions & CallControls = {}): Promise<Rendered> {
    return this.call("render", options, "RenderOptions", { type: "Rendered" });
  }

  /** Fetches the first rows of one node's query, and builds nothing. */
  show(options: ShowOptions & CallControls = {}): Promise<Preview> {
    return this.call("show", options, "ShowOptions", { type: "Preview" });
  }

  /** Loads seeds, builds models and runs tests, in the graph's order. */
  build(options: RunOptions & CallControls = {}): Promise<RunResult> {
    return this.call("build", options, "RunOptions", { type: "RunResult" });
  }

  /** Builds the selected models. */
  run(options: RunOptions & CallControls = {}): Promise<RunResult> {
    return this.call("run", options, "RunOptions", { type: "RunResult" });
  }

  /** Loads the selected seeds. */
  seed(options: RunOptions & CallControls = {}): Promise<RunResult> {
    return this.call("seed", options, "RunOptions", { type: "RunResult" });
  }

  /** Runs the selected tests. */
  test(options: RunOptions & CallControls = {}): Promise<RunResult> {
    return this.call("test", options, "RunOptions", { type: "RunResult" });
  }

  /** Brings the selected snapshots up to date. */
  snapshot(options: RunOptions & CallControls = {}): Promise<RunResult> {
    return this.call("snapshot", options, "RunOptions", { type: "RunResult" });
  }

  /** Says for each selected node what `build` would do, and why. It changes nothing. */
  plan(options: RunOptions & CallControls = {}): Promise<PlannedNode[]> {
    return this.call("plan", options, "RunOptions", { list: { type: "PlannedNode" } });
  }

  /** Recomputes a range of time in the selected models, in the graph's order. */
  backfill(options: BackfillOptions & CallControls = {}): Promise<RunResult> {
    return this.call("backfill", options, "BackfillOptions", { type: "RunResult" });
  }

  /** Says what `backfill` would do with each selected model. It changes nothing. */
  planBackfill(options: BackfillOptions & CallControls = {}): Promise<PlannedNode[]> {
    return this.call("plan_backfill", options, "BackfillOptions", {
      list: { type: "PlannedNode" },
    });
  }

  /** Compares two tables, in one warehouse or in two. It changes nothing. */
  diff(options: DiffOptions & CallControls = {}): Promise<Diff> {
    return this.call("diff", options, "DiffOptions", { type: "Diff" });
  }

  /** Writes a base model and its YAML for a table of events with a JSON payload. */
  newBaseEvent(options: BaseEventOptions & CallControls = {}): Promise<NewModel> {
    return this.call("new_base_event", options, "BaseEventOptions", { type: "NewModel" });
  }

  /**
   * Compares incremental models with their full builds: their tables, or with `replay` their
   * logic.
   */
  verify(options: VerifyOptions & CallControls = {}): Promise<VerifyResult> {
    return this.call("verify", options, "VerifyOptions", { type: "VerifyResult" });
  }

  /** Repeats the command that wrote run_results.json, for the nodes that did not succeed. */
  retry(options: RetryOptions & CallControls = {}): Promise<RunResult> {
    return this.call("retry", options, "RetryOptions", { type: "RunResult" });
  }

  /** Makes the selected nodes clones or views of their relations in `state`. */
  cloneState(options: CloneOptions & CallControls = {}): Promise<RunResult> {
    return this.call("clone_state", options, "CloneOptions", { type: "RunResult" });
  }

  /** Calls a macro, and gives what it returns. */
  runOperation(options: OperationOptions & CallControls = {}): Promise<OperationResult> {
    return this.call("run_operation", options, "OperationOptions", { type: "OperationResult" });
  }

  /** Measures the age of the selected sources. */
  sourceFreshness(options: FreshnessOptions & CallControls = {}): Promise<FreshnessResult> {
    return this.call("source_freshness", options, "FreshnessOptions", { type: "FreshnessResult" });
  }

  /** Holds the selected nodes to the rules of weirline.yml. It changes nothing. */
  check(options: CheckOptions & CallControls = {}): Promise<CheckResult> {
    return this.call("check", options, "CheckOptions", { type: "CheckResult" });
  }

  /** Lists what is unsupported or would differ from dbt. It writes nothing and never connects. */
  compat(options: CompatOptions & CallControls = {}): Promise<CompatResult> {
    return this.call("compat", options, "CompatOptions", { type: "CompatResult" });
  }

  /** Traces columns to where they come from, or to what is made of them. */
  lineage(options: LineageOptions & CallControls = {}): Promise<LineageResult> {
    return this.call("lineage", options, "LineageOptions", { type: "LineageResult" });
  }

  /** Compares the project with a git commit, and says what each change reaches. */
  impact(options: ImpactOptions & CallControls = {}): Promise<ImpactResult> {
    return this.call("impact", options, "ImpactOptions", { type: "ImpactResult" });
  }

  /**
   * Gives the ids of the selected nodes whose `run_schedule` has ticked since they were last
   * built.
   */
  due(options: ListOptions & CallControls = {}): Promise<string[]> {
    return this.call("due", options, "ListOptions", "plain");
  }

  /** Begins a `build` whose tasks the caller schedules, and fires `on-run-start`. */
  beginRun(options: BeginOptions & CallControls = {}): Promise<BegunRun> {
    return this.call("begin_run", options, "BeginOptions", { type: "BegunRun" });
  }

  /** Builds some tasks of a run that has begun, in this process or any other. */
  runNodes(options: NodesOptions & CallControls = {}): Promise<RunResult> {
    return this.call("run_nodes", options, "NodesOptions", { type: "RunResult" });
  }

  /** Ends a run that has begun: fires `on-run-end`, and gives each node's last result. */
  finishRun(options: FinishOptions & CallControls = {}): Promise<RunResult> {
    return this.call("finish_run", options, "FinishOptions", { type: "RunResult" });
  }

  /** Writes the file from which `weirline.airflow` makes a DAG for each schedule. */
  airflowExport(options: ExportOptions & CallControls = {}): Promise<AirflowExport> {
    return this.call("airflow_export", options, "ExportOptions", { type: "AirflowExport" });
  }

  /** Reads the history of this target from the warehouse. */
  history(options: HistoryOptions & CallControls = {}): Promise<History> {
    return this.call("history", options, "HistoryOptions", { type: "History" });
  }

  /** Adds an outside job to the history, and opens or ends its incident. */
  record(options: RecordOptions & CallControls = {}): Promise<PastResult> {
    return this.call("record", options, "RecordOptions", { type: "PastResult" });
  }

  /** Measures the new buckets of the tables that have `monitors`, and judges them. */
  monitor(options: MonitorOptions & CallControls = {}): Promise<MonitorResult> {
    return this.call("monitor", options, "MonitorOptions", { type: "MonitorResult" });
  }

  /** Says that points are normal or anomalies, which changes the intervals of later ones. */
  monitorMark(options: MarkOptions & CallControls = {}): Promise<MonitorPoint[]> {
    return this.call("monitor_mark", options, "MarkOptions", { list: { type: "MonitorPoint" } });
  }

  /** Gives the statistics of each column of the selected tables. */
  profile(options: ProfileOptions & CallControls = {}): Promise<TableProfile[]> {
    return this.call("profile", options, "ProfileOptions", { list: { type: "TableProfile" } });
  }

  /** Lists the open incidents, and the alerts that wait. It changes nothing. */
  incidents(options: AlertOptions & CallControls = {}): Promise<Incidents> {
    return this.call("incidents", options, "AlertOptions", { type: "Incidents" });
  }

  /** Checks the deadlines, and sends the alerts that wait. */
  alert(options: AlertOptions & CallControls = {}): Promise<Incidents> {
    return this.call("alert", options, "AlertOptions", { type: "Incidents" });
  }

  /** Says when the selected nodes landed, against their deadlines. */
  digest(options: DigestOptions & CallControls = {}): Promise<Digest> {
    return this.call("digest", options, "DigestOptions", { type: "Digest" });
  }

  /** Answers a click on a button of an anomaly's Slack message, if Slack has signed it. */
  answerSlack(options: SlackOptions & CallControls = {}): Promise<SlackAnswer> {
    return this.call("answer_slack", options, "SlackOptions", { type: "SlackAnswer" });
  }

  /** Lists the relations that no node produces, and archives or restores them if asked. */
  prune(options: PruneOptions & CallControls = {}): Promise<Prunable[]> {
    return this.call("prune", options, "PruneOptions", { list: { type: "Prunable" } });
  }

  /** Ranks savings from the history, by owner. */
  advise(options: AdviseOptions & CallControls = {}): Promise<Advice[]> {
    return this.call("advise", options, "AdviseOptions", { list: { type: "Advice" } });
  }

  /** Stores a batch of events, or those of a file, and returns once they are stored. */
  async ship(
    events: Events,
    options: Omit<ShipOptions & CallControls, "events"> = {},
  ): Promise<ShipResult> {
    return this.call(
      "ship",
      { ...options, events: lines(events) } as ShipOptions & CallControls,
      "ShipOptions",
      { type: "ShipResult" },
    );
  }

  /** Sends to the metric store the rows of the selected online models that have changed. */
  sync(options: SyncOptions & CallControls = {}): Promise<RunResult> {
    return this.call("sync", options, "SyncOptions", { type: "RunResult" });
  }

  /** Writes a static site about the project, and dbt's catalog.json. */
  docsGenerate(options: DocsOptions & CallControls = {}): Promise<DocsResult> {
    return this.call("docs_generate", options, "DocsOptions", { type: "DocsResult" });
  }

  /**
   * Serves that site on loopback until the call is cancelled, and then gives the address that
   * it had.
   */
  docsServe(options: ServeOptions & CallControls = {}): Promise<string> {
    return this.call("docs_serve", options, "ServeOptions", "plain");
  }

  /** Finds nodes, columns, owners and tags, the best first. */
  search(options: SearchOptions & CallControls = {}): Promise<SearchHit[]> {
    return this.call("search", options, "SearchOptions", { list: { type: "SearchHit" } });
  }

  /** Checks a folder's project, profile and connection, step by step. */
  static debug(folder: string | URL, options: OpenOptions = {}): Promise<DebugResult> {
    return callOnFolder(folder, "debug", options, "OpenOptions", { type: "DebugResult" });
  }

  /** Removes the folders that a project's `clean-targets` names. */
  static clean(folder: string | URL, options: OpenOptions = {}): Promise<ChangedPaths> {
    return callOnFolder(folder, "clean", options, "OpenOptions", { type: "ChangedPaths" });
  }

  /** Starts a new project in a folder. */
  static init(folder: string | URL): Promise<ChangedPaths> {
    return callOnFolder(folder, "init", {}, "NoOptions", { type: "ChangedPaths" });
  }

  /** Installs the packages that a project lists, and those that they need. */
  static deps(folder: string | URL, options: DepsOptions & CallControls = {}): Promise<DepsResult> {
    return callOnFolder(folder, "deps", options, "DepsOptions", { type: "DepsResult" });
  }
}
