/** Turns a host's events into the JSON that `ship` takes. */

import { isUtf8 } from "node:buffer";
import * as lossless from "lossless-json";

/** Each an object, or JSON as text or bytes. */
export type Events = Iterable<object | string | Uint8Array>;

export function lines(events: Events): string[] {
  if (typeof events === "string" || events instanceof Uint8Array || !events?.[Symbol.iterator]) {
    throw new TypeError("give an array of events, or [] and the name of a file as inputPath");
  }
  return Array.from(events, line);
}

/** What is not UTF-8 is written so that it is not JSON either, and goes to the dead letters. */
function line(event: object | string | Uint8Array): string {
  if (typeof event !== "string" && !(event instanceof Uint8Array)) {
    return lossless.stringify(event) ?? "";
  }
  const bytes = Buffer.from(event);
  return isUtf8(bytes) ? new TextDecoder().decode(bytes) : `base64:${bytes.toString("base64")}`;
}
