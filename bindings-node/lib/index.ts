/** An embeddable engine that runs dbt projects unchanged. */

export type { CallControls, OnEvent } from "./call.js";
export { WeirlineError } from "./errors.js";
export type { Events } from "./events.js";
export type * from "./generated/options.js";
export { Project } from "./generated/project.js";
export type * from "./generated/results.js";
export type { HostConnection, Hosting, HostResult } from "./hosting.js";
export type { EntityId, EntityPage, MetricRange, Metrics, MetricValue, Where } from "./store.js";
export { Decimal, MetricStore } from "./store.js";
