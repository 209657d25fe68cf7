/** Loads the compiled module, and finds DuckDB's library for it. */

import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { Server } from "./hosting.js";

/** Hears all that a call has to say, in order. The last message is `result` or `error`. */
export type Receiver = (
  ...message: ["event" | "result" | "error", string] | ["rows", Uint8Array]
) => void;

export interface Cancel {
  cancel(): void;
}

/** The last arguments of every native call. */
export type Controls = [cancel: Cancel, receiver: Receiver];

export interface NativeProject {
  open(
    folder: string,
    options: string,
    server: Server,
    abilities: string[],
    ...controls: Controls
  ): void;
  call(verb: string, options: string, ...controls: Controls): void;
  query(sql: string, options: string, ...controls: Controls): void;
  reload(...controls: Controls): void;
  close(...controls: Controls): void;
}

/** Each reply is JSON, or a `!` and an error. */
export interface NativeStore {
  open(place: string, searchUrl: string | undefined): Promise<string>;
  call(request: string): Promise<string>;
  callNow(request: string): string;
  close(): Promise<string>;
}

interface Native {
  Store: new () => NativeStore;
  Cancel: new () => Cancel;
  Project: new () => NativeProject;
  callOnFolder(folder: string, verb: string, options: string, ...controls: Controls): void;
  main(args: string[], duckdbLibrary: string): number;
  isMusl(): boolean;
}

const PLATFORM = `${process.platform}-${process.arch}`;

export const native: Native = require(`./weirline.${PLATFORM}.node`);

const LIBRARY_NAMES: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "libduckdb.dylib",
  win32: "duckdb.dll",
};

/** The shared library in this platform's package of `@duckdb/node-bindings`. */
export function duckdbLibrary(): string {
  const bindings = createRequire(require.resolve("@duckdb/node-bindings"));
  const name = `@duckdb/node-bindings-${PLATFORM}${native.isMusl() ? "-musl" : ""}`;
  const folder = dirname(bindings.resolve(`${name}/package.json`));
  return join(folder, LIBRARY_NAMES[process.platform] ?? "libduckdb.so");
}
