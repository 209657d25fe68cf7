/** The methods of `Project` that are not generated, and what the generated ones are built on. */
/// <reference lib="esnext.disposable" preserve="true" />

import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Table } from "apache-arrow";
import { type CallControls, call, type OnEvent } from "./call.js";
import type { OpenOptions, QueryOptions } from "./generated/options.js";
import { abilities, type Hosting, server } from "./hosting.js";
import { decode, encode } from "./json.js";
import { type Controls, duckdbLibrary, type NativeProject, native } from "./native.js";
import type { Shape } from "./shape.js";

/** Resolved now, since the working directory may change before the call's thread starts. */
function absolute(folder: string | URL): string {
  return resolve(folder instanceof URL ? fileURLToPath(folder) : folder);
}

function encodeOpenOptions(options: OpenOptions): string {
  const library = options.duckdbLibrary ?? duckdbLibrary();
  return encode({ ...options, duckdbLibrary: library }, "OpenOptions");
}

/** Splits a call's options into the engine's JSON and what stays in JavaScript. */
function split(given: CallControls, type: string): [string, CallControls] {
  if (typeof given !== "object" || Array.isArray(given)) {
    throw new TypeError('the options must be an object, such as { select: "orders" }');
  }
  const { onEvent, signal, ...options } = given;
  return [encode(options, type), { onEvent, signal }];
}

export class BaseProject implements AsyncDisposable {
  readonly #project: NativeProject = new native.Project();
  #onLoadEvent: OnEvent | undefined;

  protected constructor() {}

  /** Renders a template, runs it, and gives all of its rows. */
  async query(sql: string, options: QueryOptions & CallControls = {}): Promise<Table> {
    const [text, watch] = split(options, "QueryOptions");
    const { rows } = await call(
      (...controls) => this.#project.query(sql, text, ...controls),
      watch,
    );
    // Loaded on first use: it takes longer than the rest of this package.
    const arrow: typeof import("apache-arrow") = require("apache-arrow");
    return arrow.tableFromIPC(rows);
  }

  /** Reads again the files that changed. */
  async reload(): Promise<void> {
    await call((...controls) => this.#project.reload(...controls), { onEvent: this.#onLoadEvent });
  }

  /** Cancels the running calls, waits for them, and lets go of the warehouse. */
  async close(): Promise<void> {
    await call((...controls) => this.#project.close(...controls));
  }

  /** Closes the project at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  protected async load(
    folder: string | URL,
    {
      onEvent,
      connect,
      credentials,
      channels,
      enrichers,
      ...options
    }: OpenOptions & Hosting & Pick<CallControls, "onEvent">,
  ): Promise<this> {
    const text = encodeOpenOptions(options);
    this.#onLoadEvent = onEvent;
    const hosting = { connect, credentials, channels, enrichers };
    const start = (...controls: Controls): void =>
      this.#project.open(absolute(folder), text, server(hosting), abilities(hosting), ...controls);
    await call(start, { onEvent });
    return this;
  }

  protected async call<T>(
    verb: string,
    options: CallControls,
    type: string,
    result: Shape,
  ): Promise<T> {
    const [text, watch] = split(options, type);
    const reply = await call((...controls) => this.#project.call(verb, text, ...controls), watch);
    return decode(reply.text, result);
  }
}

/** Calls a verb that needs no loaded project. */
export async function callOnFolder<T>(
  folder: string | URL,
  verb: string,
  options: object,
  type: string,
  result: Shape,
): Promise<T> {
  const [text, watch] =
    type === "OpenOptions" ? [encodeOpenOptions(options), {}] : split(options, type);
  const start = (...controls: Controls): void =>
    native.callOnFolder(absolute(folder), verb, text, ...controls);
  return decode((await call(start, watch)).text, result);
}
