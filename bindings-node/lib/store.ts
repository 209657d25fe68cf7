/** The online metric store. */

import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { isDate } from "node:util/types";
import { engineError } from "./call.js";
import { type NativeStore, native } from "./native.js";

/** An exact number, which a `number` could not hold. */
export class Decimal {
  constructor(readonly digits: string) {}

  toString(): string {
    return this.digits;
  }

  toJSON(): string {
    return this.digits;
  }
}

/** An integer is a `bigint` only if a `number` cannot hold it. A day is its midnight in UTC. */
export type MetricValue = null | boolean | number | bigint | string | Decimal | Date;
export type Metrics = Record<string, MetricValue>;
export type EntityId = string | number | bigint;
export type MetricRange = Partial<Record<"gt" | "gte" | "lt" | "lte", MetricValue>>;
/** For each metric: a value, an array or a set of them, or a range. */
export type Where = Record<string, MetricValue | Iterable<MetricValue> | MetricRange>;

/** Some of the ids that a reverse lookup has found. */
export interface EntityPage {
  /** As text, in the order of their bytes. */
  readonly ids: string[];
  /** Gives the next page, if there is one. */
  readonly cursor: string | null;
}

/** A lookup of so few ids in a local file takes less time than handing it to another thread. */
const AT_ONCE = 32;

/** What JSON cannot carry comes as a pair of its kind and a text. */
const READERS: Record<string, (text: string) => MetricValue> = {
  integer: BigInt,
  float: Number,
  decimal: (text) => new Decimal(text),
  date: (text) => new Date(text),
  timestamp: (text) => new Date(text),
};

/** Metrics by key, with no project or warehouse. */
export class MetricStore implements AsyncDisposable {
  readonly #store: NativeStore = new native.Store();
  #isEmbedded = false;

  private constructor() {}

  /**
   * Opens `sqlite://<path>`, a weirline.yml or its folder, or `mongodb://<host>/<database>` with
   * the `searchUrl` of OpenSearch or Elasticsearch.
   */
  static async open(
    place: string | URL = ".",
    { searchUrl }: { searchUrl?: string } = {},
  ): Promise<MetricStore> {
    const text =
      place instanceof URL && place.protocol === "file:" ? fileURLToPath(place) : `${place}`;
    const store = new MetricStore();
    store.#isEmbedded = answer(
      await store.#store.open(text.includes("://") ? text : resolve(text), searchUrl),
    );
    return store;
  }

  /** The values of each id that has any: all of them, or those of `metrics` that it has. */
  async getMetrics<Id extends EntityId>(
    mart: string,
    entity: string,
    ids: readonly Id[],
    metrics?: readonly string[],
  ): Promise<Map<Id, Metrics>> {
    const request = JSON.stringify({ get: [mart, entity, ids.map(idText), metrics] });
    const isQuick = this.#isEmbedded && ids.length <= AT_ONCE;
    const found = answer<Record<string, object>>(
      isQuick ? this.#store.callNow(request) : await this.#store.call(request),
    );
    const known = ids.filter((id) => Object.hasOwn(found, `${id}`));
    return new Map(known.map((id) => [id, mapValues(found[`${id}`] ?? {}, read)]));
  }

  /** The ids whose values meet all the conditions. `cursor` is that of the page before. */
  async findEntities(
    mart: string,
    entity: string,
    where: Where,
    limit = 100,
    cursor?: string | null,
  ): Promise<EntityPage> {
    const conditions = Object.entries(where).flatMap(([metric, it]) =>
      tests(it).map((test) => ({ metric, test })),
    );
    return answer(
      await this.#store.call(JSON.stringify({ find: [mart, entity, conditions, limit, cursor] })),
    );
  }

  /** Sets values that no sync erases, each unless one with a later `at` has been published. */
  async publishMetrics(
    mart: string,
    entity: string,
    id: EntityId,
    values: Metrics,
    at?: Date,
  ): Promise<void> {
    // The time is taken here, since calls that overlap may reach their threads in any order.
    const publish = [
      mart,
      entity,
      idText(id),
      mapValues(values, written),
      at?.toISOString() ?? present(),
    ];
    answer(await this.#store.call(JSON.stringify({ publish })));
  }

  /** Lets go of its file or its connections. */
  async close(): Promise<void> {
    await this.#store.close();
  }

  /** Closes the store at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

let lastMicrosecond = 0;

/** Later than the last one, even within a millisecond. */
function present(): string {
  lastMicrosecond = Math.max(Date.now() * 1000, lastMicrosecond + 1);
  const fraction = `${lastMicrosecond % 1000}`.padStart(3, "0");
  return new Date(Math.floor(lastMicrosecond / 1000)).toISOString().replace("Z", `${fraction}Z`);
}

/** A reply that starts with `!` is an error. */
function answer<T>(reply: string): T {
  if (reply.startsWith("!")) throw engineError(reply.slice(1), undefined);
  return JSON.parse(reply);
}

function idText(id: unknown): string {
  if (typeof id === "string" || typeof id === "bigint" || Number.isSafeInteger(id)) return `${id}`;
  throw new TypeError("an id must be a string, a bigint or a safe integer");
}

function mapValues<T>(entries: object, change: (value: unknown) => T): Record<string, T> {
  return Object.fromEntries(Object.entries(entries).map(([name, it]) => [name, change(it)]));
}

function read(value: unknown): MetricValue {
  return Array.isArray(value) ? (READERS[value[0]]?.(value[1]) ?? null) : (value as MetricValue);
}

function written(value: unknown): unknown {
  if (typeof value === "bigint") return ["integer", `${value}`];
  if (typeof value === "number") return Number.isSafeInteger(value) ? value : ["float", `${value}`];
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (value instanceof Decimal) return ["decimal", value.digits];
  if (isDate(value)) return ["timestamp", value.toISOString()];
  throw new TypeError(`a metric's value cannot be of the type ${typeof value}`);
}

function tests(wanted: unknown): object[] {
  if (
    typeof wanted !== "object" ||
    wanted === null ||
    wanted instanceof Decimal ||
    isDate(wanted)
  ) {
    return [{ eq: written(wanted) }];
  }
  if (Symbol.iterator in wanted) return [{ in: Array.from(wanted as Iterable<unknown>, written) }];
  const bounds = Object.entries(wanted);
  if (bounds.length === 0 || bounds.some(([sign]) => !/^[gl]te?$/.test(sign))) {
    throw new TypeError("a range needs some of gt, gte, lt and lte, and nothing else");
  }
  return bounds.map(([sign, bound]) => ({ [sign]: written(bound) }));
}
