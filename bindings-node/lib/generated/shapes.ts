/**
 * The engine's name and the shape of every field.
 *
 * Generated from core/src/project/verbs.rs by `make generate`. Do not edit.
 */

import type { Definition } from "../shape.js";

export const DEFINITIONS: Record<string, Definition> = {
  OpenOptions: {
    fields: {
      target: ["target", "plain"],
      profile: ["profile", "plain"],
      profilesDir: ["profiles_dir", "plain"],
      targetPath: ["target_path", "plain"],
      vars: ["vars", "plain"],
      env: ["env", "plain"],
      now: ["now", "time"],
      duckdbLibrary: ["duckdb_library", "plain"],
    },
  },
  QueryOptions: {
    fields: {
      vars: ["vars", "plain"],
      now: ["now", "time"],
      timeout: ["timeout", "plain"],
      debug: ["debug", "plain"],
    },
  },
  ParseOptions: {
    fields: {
      writeArtifacts: ["write_artifacts", "plain"],
      vars: ["vars", "plain"],
      now: ["now", "time"],
      timeout: ["timeout", "plain"],
      debug: ["debug", "plain"],
    },
  },
  ListOptions: {
    fields: {
      select: ["select", "plain"],
      exclude: ["exclude", "plain"],
      resourceTypes: ["resource_types", "plain"],
      excludeResourceTypes: ["exclude_resource_types", "plain"],
      vars: ["vars", "plain"],
      now: ["now", "time"],
      timeout: ["timeout", "plain"],
      debug: ["debug", "plain"],
    },
  },
  CompileOptions: {
    fields: {
      select: ["select", "plain"],
      exclude: ["exclude", "plain"],
      resourceTypes: ["resource_types", "plain"],
      excludeResourceTypes: ["exclude_resource_types", "plain"],
      files: ["files", "plain"],
      incremental: ["incremental", "plain"],
      fullRefresh: ["full_refresh", "plain"],
      inline: ["inline", "plain"],
      writeArtifacts: ["write_artifacts", "plain"],
      vars: ["vars", "plain"],
      now: ["now", "time"],
      timeout: ["timeout", "plain"],
      debug: ["debug", "plain"],
    },
  },
  ShowOptions: {
    fields: {
      select: ["select", "plain"],
      exclude: ["exclude", "plain"],
      resourceTypes: ["resource_types", "plain"],
      excludeResourceTypes: ["exclude_resource_types", "plain"],
      files: ["files", "plain"],
      incremental: ["incremental", "plain"],
      fullRefresh: ["full_refresh", "plain"],
      inline: ["inline", "plain"],
      limit: ["limit", "plain"],
      vars: ["vars", "plain"],
      now: ["now", "time"],
      timeout: ["timeout", "plain"],
      debug: ["debug", "plain"],
    },
  },
  RunOptions: {
    fields: {
      select: ["select", "plain"],
      exclude: ["exclude", "plain"],
      resourceTypes: ["resource_types", "plain"],
      excludeResourceTypes: ["exclude_resource_types", "plain"],
      fullRefresh: ["full_refresh", "plain"],
      failFast: ["fail_fast", "plain"],
      threads: ["threads", "plain"],
      writeArtifacts: ["write_artifacts", "plain"],
      vars: ["vars", "plain"],
      now: ["now", "time"],
      timeout: ["timeout", "plain"],
      debug: ["debug", "plain"],
    },
  },
  NoOptions: { fields: {} },
  ChangedPaths: { fields: { folder: ["folder", "plain"], paths: ["paths", "plain"] } },
  Column: {
    fields: {
      name: ["name", "plain"],
      dataType: ["data_type", "plain"],
      description: ["description", "plain"],
    },
  },
  Compiled: {
    fields: {
      id: ["id", "plain"],
      name: ["name", "plain"],
      type: ["type", "plain"],
      path: ["path", "plain"],
      sql: ["sql", "plain"],
    },
  },
  DebugResult: {
    fields: { success: ["success", "plain"], steps: ["steps", { list: { type: "DebugStep" } }] },
  },
  DebugStep: {
    fields: {
      name: ["name", "plain"],
      detail: ["detail", "plain"],
      errors: ["errors", { list: { type: "Diagnostic" } }],
    },
  },
  Diagnostic: {
    fields: {
      code: ["code", "plain"],
      message: ["message", "plain"],
      path: ["path", "plain"],
      line: ["line", "plain"],
      column: ["column", "plain"],
      excerpt: ["excerpt", "plain"],
      hint: ["hint", "plain"],
      node: ["node", "plain"],
      macroStack: ["macro_stack", { list: { type: "MacroFrame" } }],
    },
  },
  Event: {
    tag: ["kind", "kind"],
    variants: {
      run_started: "RunStartedEvent",
      node_started: "NodeStartedEvent",
      node_finished: "NodeFinishedEvent",
      log: "LogEvent",
      warning: "WarningEvent",
    },
  },
  RunStartedEvent: {
    fields: {
      kind: ["kind", "plain"],
      invocationId: ["invocation_id", "plain"],
      total: ["total", "plain"],
      threads: ["threads", "plain"],
      target: ["target", "plain"],
    },
  },
  NodeStartedEvent: {
    fields: {
      kind: ["kind", "plain"],
      id: ["id", "plain"],
      name: ["name", "plain"],
      type: ["type", "plain"],
    },
  },
  NodeFinishedEvent: {
    fields: { kind: ["kind", "plain"], result: ["result", { type: "NodeResult" }] },
  },
  LogEvent: {
    fields: {
      kind: ["kind", "plain"],
      level: ["level", "plain"],
      message: ["message", "plain"],
      node: ["node", "plain"],
    },
  },
  WarningEvent: {
    fields: { kind: ["kind", "plain"], diagnostic: ["diagnostic", { type: "Diagnostic" }] },
  },
  Graph: {
    fields: {
      nodes: ["nodes", { map: { type: "Node" } }],
      order: ["order", "plain"],
      edges: ["edges", "plain"],
      parents: ["parents", "plain"],
      children: ["children", "plain"],
    },
  },
  MacroFrame: {
    fields: { name: ["name", "plain"], path: ["path", "plain"], line: ["line", "plain"] },
  },
  Node: {
    fields: {
      id: ["id", "plain"],
      name: ["name", "plain"],
      type: ["type", "plain"],
      package: ["package", "plain"],
      path: ["path", "plain"],
      selector: ["selector", "plain"],
      description: ["description", "plain"],
      tags: ["tags", "plain"],
      config: ["config", "plain"],
      columns: ["columns", { list: { type: "Column" } }],
      relation: ["relation", "plain"],
      dependsOn: ["depends_on", "plain"],
    },
  },
  NodeResult: {
    fields: {
      id: ["id", "plain"],
      name: ["name", "plain"],
      type: ["type", "plain"],
      status: ["status", "plain"],
      message: ["message", "plain"],
      error: ["error", { type: "Diagnostic" }],
      failures: ["failures", "plain"],
      rowsAffected: ["rows_affected", "plain"],
      relation: ["relation", "plain"],
      sql: ["sql", "plain"],
      startedAt: ["started_at", "time"],
      seconds: ["seconds", "plain"],
      compileSeconds: ["compile_seconds", "plain"],
      thread: ["thread", "plain"],
    },
  },
  ParseResult: {
    fields: {
      name: ["name", "plain"],
      target: ["target", "plain"],
      counts: ["counts", "plain"],
      warnings: ["warnings", { list: { type: "Diagnostic" } }],
      manifestPath: ["manifest_path", "plain"],
    },
  },
  Preview: {
    fields: {
      id: ["id", "plain"],
      name: ["name", "plain"],
      sql: ["sql", "plain"],
      columns: ["columns", { list: { type: "Column" } }],
      rows: ["rows", "plain"],
    },
  },
  RunResult: {
    fields: {
      success: ["success", "plain"],
      cancelled: ["cancelled", "plain"],
      invocationId: ["invocation_id", "plain"],
      results: ["results", { list: { type: "NodeResult" } }],
      seconds: ["seconds", "plain"],
    },
  },
};
