/** Converts between JavaScript's values and the engine's JSON. Only the engine's names change case. */

import { fileURLToPath } from "node:url";
import { isDate } from "node:util/types";
import * as lossless from "lossless-json";
import { DEFINITIONS } from "./generated/shapes.js";
import type { Fields, Shape } from "./shape.js";

type Entries = Record<string, unknown>;

/** JSON that may hold an integer which a `number` cannot. */
const LONG_INTEGER = /[:,[]-?\d{16,}[,\]}]/;

/** Reads a result or an event. An integer that a `number` cannot hold exactly becomes a `bigint`. */
export function decode<T>(text: string, shape: Shape): T {
  const value = LONG_INTEGER.test(text)
    ? lossless.parse(text, null, exactNumber)
    : JSON.parse(text);
  return fromEngine(value, shape) as T;
}

/** Writes the options of the named type. One that is `undefined` or `null` takes its default. */
export function encode(options: object, type: string): string {
  return lossless.stringify(toEngine(options, { type }, "options")) as string;
}

function exactNumber(digits: string): number | bigint {
  const number = Number(digits);
  return lossless.isInteger(digits) && !Number.isSafeInteger(number) ? BigInt(digits) : number;
}

function fromEngine(value: unknown, shape: Shape): unknown {
  if (shape === "plain" || value === null) return value;
  if (shape === "time") return new Date(value as string);
  if (Array.isArray(value)) {
    return value.map((item, index) => fromEngine(item, itemShape(shape, index)));
  }
  const given = value as Entries;
  if (!("type" in shape)) return mapValues(given, (item) => fromEngine(item, itemShape(shape, 0)));

  const result: Entries = {};
  const fields = fieldsOf(shape.type, ([, engineName]) => given[engineName]);
  for (const [name, [engineName, field]] of Object.entries(fields)) {
    if (engineName in given) result[name] = fromEngine(given[engineName], field);
  }
  return result;
}

function toEngine(value: unknown, shape: Shape, place: string): unknown {
  if (typeof value !== "object" || value === null) return scalar(value, place);
  if (isDate(value)) return value.toISOString();
  if (value instanceof URL) return value.protocol === "file:" ? fileURLToPath(value) : value.href;
  if (Array.isArray(value)) {
    return value.map((item, i) => toEngine(item, itemShape(shape, i), `${place}[${i}]`));
  }
  if (Symbol.iterator in value) throw new TypeError(`${place} must be an array or a plain object`);

  const fields = namedFields(value as Entries, shape);
  const isGiven = (item: unknown): boolean => item !== undefined && !(fields && item === null);
  const given = Object.entries(value).filter(([, item]) => isGiven(item));
  const converted = given.map(([name, item]) => {
    const [engineName, field] = fields ? known(fields, name) : [name, itemShape(shape, 0)];
    return [engineName, toEngine(item, field, `${place}.${name}`)];
  });
  return Object.fromEntries(converted);
}

/** `value`, unless it would not arrive exactly. */
function scalar(value: unknown, place: string): unknown {
  if (typeof value === "function" || typeof value === "symbol") {
    throw new TypeError(`${place} cannot be a ${typeof value}`);
  }
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw new RangeError(`${place} is ${value}, which is not a finite number`);
  }
  if (Number.isInteger(value) && !Number.isSafeInteger(value)) {
    throw new RangeError(`${place} may have been rounded; give it as a bigint or a string`);
  }
  if (typeof value === "bigint" && (value < -(2n ** 63n) || value >= 2n ** 64n)) {
    throw new RangeError(`${place} does not fit in 64 bits; give it as a string`);
  }
  return value;
}

function known(fields: Fields, name: string): readonly [string, Shape] {
  const field = Object.hasOwn(fields, name) ? fields[name] : undefined;
  if (field) return field;
  throw new TypeError(
    `unknown option '${name}'; expected one of: ${Object.keys(fields).join(", ")}`,
  );
}

function namedFields(value: Entries, shape: Shape): Fields | undefined {
  if (typeof shape === "string" || !("type" in shape)) return undefined;
  return fieldsOf(shape.type, ([name]) => value[name]);
}

function fieldsOf(type: string, readTag: (names: readonly [string, string]) => unknown): Fields {
  const definition = DEFINITIONS[type];
  if (!definition) throw new TypeError(`there is no ${type}`);
  if ("fields" in definition) return definition.fields;
  const tag = String(readTag(definition.tag));
  return fieldsOf(definition.variants[tag] ?? `${type} '${tag}'`, readTag);
}

function itemShape(shape: Shape, index: number): Shape {
  if (typeof shape === "string" || "type" in shape) return "plain";
  if ("tuple" in shape) return shape.tuple[index] ?? "plain";
  return "list" in shape ? shape.list : shape.map;
}

function mapValues(entries: Entries, change: (value: unknown) => unknown): Entries {
  return Object.fromEntries(Object.entries(entries).map(([key, value]) => [key, change(value)]));
}
