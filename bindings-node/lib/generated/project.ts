/**
 * `Project`, with a method for each verb.
 *
 * Generated from core/src/project/verbs.rs by `make generate`. Do not edit.
 */

import { BaseProject, callOnFolder } from "../base.js";
import type { CallControls } from "../call.js";
import type {
  CompileOptions,
  ListOptions,
  OpenOptions,
  ParseOptions,
  RunOptions,
  ShowOptions,
} from "./options.js";
import type {
  ChangedPaths,
  Compiled,
  DebugResult,
  Graph,
  Node,
  ParseResult,
  Preview,
  RunResult,
} from "./results.js";

/** A dbt project, loaded once. Its calls run off the event loop, any number at once. */
export class Project extends BaseProject {
  /**
   * Loads the project in a folder, or rejects with a `WeirlineError` that holds every
   * problem. `onEvent` hears the warnings and logs of this load and of every `reload`.
   */
  static open(
    folder: string | URL,
    options: OpenOptions & Pick<CallControls, "onEvent"> = {},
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
}
