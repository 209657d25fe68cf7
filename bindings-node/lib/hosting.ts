/** Serves the engine's requests from the host's own connections, credentials and callbacks. */

import type { Alert } from "./generated/results.js";
import { decode } from "./json.js";

/** What a statement gave. */
export interface HostResult {
  /** The names of its columns, if it has any. */
  columns?: readonly string[] | undefined;
  /** Each row's values, in that order. A `Date` must be the instant that the value means in UTC. */
  rows?: readonly (readonly unknown[])[] | undefined;
  /** How many rows it changed. */
  changed?: number | null | undefined;
}

/** One session with a warehouse, which commits each statement unless it is sent `begin`. */
export interface HostConnection {
  /** Runs one statement. */
  query(sql: string): Promise<HostResult>;
  /** Called when the connection's node has ended. */
  close(): unknown;
  /** Stops the running statement. Without it, a cancelled call waits for that. */
  cancel?(): unknown;
}

/** What a host brings in place of a profile's own way to connect. */
export interface Hosting {
  /** Gives a connection for each node. */
  connect?: (() => HostConnection | Promise<HostConnection>) | undefined;
  /** Asked before each node for keys of the profile, such as `token`, to lay over the others. */
  credentials?: (() => object | Promise<object>) | undefined;
  /** By name, what sends an alert for each channel that has `type: host` in weirline.yml. */
  channels?: Readonly<Record<string, (alert: Alert) => unknown>> | undefined;
  /** By field, what gives `ship` the object of each id: in a `Map`, or in an object. */
  enrichers?: Readonly<Record<string, (ids: string[]) => object | Promise<object>>> | undefined;
}

interface Request {
  op: "credentials" | "connect" | "query" | "cancel" | "close" | "call";
  id: number;
  sql: string;
  name: string;
  argument: unknown;
}

type Callback = (argument: unknown) => Promise<unknown>;

function callbacks({ channels = {}, enrichers = {} }: Hosting): Map<string, Callback> {
  const all = new Map<string, Callback>();
  for (const [name, send] of Object.entries(channels)) {
    all.set(`channel:${name}`, async (alert) => {
      await send(decode(JSON.stringify(alert), { type: "Alert" }));
    });
  }
  for (const [name, lookUp] of Object.entries(enrichers)) {
    all.set(`enricher:${name}`, async (ids) => {
      const found = await lookUp(ids as string[]);
      return found instanceof Map ? Object.fromEntries(found) : found;
    });
  }
  return all;
}

/** What the engine may ask for. */
export function abilities(hosting: Hosting): string[] {
  const given = (["connect", "credentials"] as const).filter((name) => hosting[name]);
  return [...given, ...callbacks(hosting).keys()];
}

/** Hears a request, and in time gives `reply` the answer. */
export type Server = (request: string, reply: { send(text: string): void }) => void;

export function server(hosting: Hosting): Server {
  const { connect, credentials } = hosting;
  const named = callbacks(hosting);
  const connections = new Map<number, HostConnection>();
  let next = 0;

  async function answer({ op, id, sql, name, argument }: Request): Promise<object> {
    if (op === "call") return { value: await named.get(name)?.(argument) };
    const connection = connections.get(id);
    if (op === "credentials") return { output: await credentials?.() };
    if (op === "connect" && connect) {
      const opened = await connect();
      connections.set(next, opened);
      return { id: next++ };
    }
    if (op === "query" && connection) {
      const { columns, rows, changed } = await connection.query(sql);
      return { columns, rows, changed };
    }
    if (op === "cancel") await connection?.cancel?.();
    if (op === "close" && connections.delete(id)) await connection?.close();
    return {};
  }

  return (request, reply) => {
    answer(JSON.parse(request))
      .then((answered) => JSON.stringify(answered, exactly))
      .catch(failure)
      .then((text) => reply.send(text));
  };
}

/** What JSON would not carry goes as text. */
function exactly(_name: string, value: unknown): unknown {
  const isLost =
    typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value));
  return isLost ? String(value) : value;
}

/** An error of the system, such as ECONNRESET, is the connection's and not the statement's. */
function failure(error: unknown): string {
  const isError = error instanceof Error;
  return JSON.stringify({
    error: isError ? error.message : String(error),
    lost: isError && "syscall" in error,
  });
}
