/** An embeddable engine that runs dbt projects unchanged. */

export type { CallControls, OnEvent } from "./call.js";
export { WeirlineError } from "./errors.js";
export type * from "./generated/options.js";
export { Project } from "./generated/project.js";
export type * from "./generated/results.js";
export type { HostConnection, Hosting, HostResult } from "./hosting.js";
