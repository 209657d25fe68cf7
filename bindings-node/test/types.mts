/** Checks the published types as a user's compiler sees them. It is compiled, and never run. */

import { type Event, Project, type Status, WeirlineError } from "weirline";

function describe(event: Event): string {
  if (event.kind === "node_finished") return event.result.status;
  // @ts-expect-error: only a finished node has a result.
  return event.result;
}

export async function build(signal: AbortSignal): Promise<Status[] | string> {
  try {
    await using project = await Project.open(".", { vars: { days: 3 }, now: new Date() });
    // @ts-expect-error: options are in camelCase.
    await project.build({ full_refresh: true });
    // @ts-expect-error: a table's `numRows` is a number.
    (await project.query("select 1")).numRows satisfies string;
    const result = await project.build({ select: ["a"], onEvent: describe, signal });
    return result.results.map((node) => node.status);
  } catch (error) {
    return error instanceof WeirlineError ? error.code : "unknown";
  }
}
