/** The files that `docs generate` writes, and how they are fetched. */

import { useEffect, useState } from "preact/hooks";

export interface Ref {
  id: string;
  name: string;
  kind: string;
}

export interface Neighbour extends Ref {
  parents: number;
  children: number;
  troubled: boolean;
}

export interface Row extends Ref {
  about: string;
  owner: string | null;
  children: number;
  troubled: boolean;
}

export interface Project {
  name: string;
  target: string;
  generatedAt: string;
  lists: Record<"kind" | "folder" | "owner" | "tag", [name: string, size: number][]>;
  mostRead: Row[];
  incidents: number | null;
}

export interface Test {
  name: string;
  status: string | null;
}

export interface Column {
  name: string;
  type: string | null;
  description: string;
  inherited: Ref | null;
  tests: Test[];
  statistics: Partial<
    Record<"null_share" | "distinct" | "mean" | "deviation", number | null>
  > | null;
}

export interface Run {
  at: string;
  status: string;
  seconds: number;
  rows: number | null;
  failures: number | null;
  bytes: number | null;
  reason: string | null;
}

export interface Incident {
  summary: string;
  detail: string;
  severity: string;
  owner: string | null;
  at: string;
  blocked: number;
  node: Ref | null;
}

export interface NodeHealth {
  incidents: Incident[];
  runs: Run[];
  drift: Run | null;
  isMonitored: boolean;
  advice: string[];
}

export interface Page {
  node: Neighbour;
  description: string;
  owner: string | null;
  tags: string[];
  facts: [label: string, text: string][];
  url: string | null;
  columns: Column[];
  tests: Test[];
  parents: Neighbour[];
  children: Neighbour[];
  health: NodeHealth | null;
  sql?: { source: string; compiled: string | null; absence: string | null };
}

export type Link = [node: number, column: string, reachesAnExposure: boolean];

export interface Links {
  nodes: Ref[];
  columns: Record<string, { from: Link[]; to: Link[] }>;
}

type Value = number | null;

export interface Series {
  metric: string;
  points: [seconds: number, observed: Value, low: Value, high: Value, isAnomaly: boolean][];
}

export interface Results {
  total: number;
  failing: number;
  rows: { name: string; node: Ref | null; run: Run }[];
}

export interface Health extends Record<"tests" | "freshness" | "drift" | "monitors", Results> {
  isKnown: boolean;
  incidents: Incident[];
  days: [day: number, seconds: number, bytes: number][];
  invocations: {
    at: string;
    command: string;
    status: string;
    nodes: number;
    failed: number;
    seconds: number;
  }[];
  coverage: {
    owner: string | null;
    models: number;
    described: number;
    tested: number;
    monitored: number;
  }[];
  advice: { node: Ref | null; owner: string | null; share: number; message: string }[];
}

export interface Entry extends Ref {
  about: string;
  labels: string;
  weight: number;
}

export interface Index {
  entries: Entry[];
  columns: [name: string, entries: number[]][];
}

interface Files {
  project: Project;
  search: Index;
  health: Health;
  nodes: Page;
  links: Links;
  monitors: Series[];
  lists: Row[];
}

/** The 64-bit FNV-1a by which the generator names a file. */
function fileName(key: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(key)) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  }
  return hash.toString(16).padStart(16, "0");
}

const fetched = new Map<string, Promise<unknown>>();

/** Each file is fetched once. The host is asked whether its copy is current, since names repeat. */
export function load<Part extends keyof Files>(part: Part, key?: string): Promise<Files[Part]> {
  const path = `data/${part}${key === undefined ? "" : `/${fileName(key)}`}.json`;
  if (!fetched.has(path)) {
    const read = fetch(path, { cache: "no-cache" }).then((reply) =>
      reply.ok ? reply.json() : Promise.reject(new Error(`${path}: ${reply.status}`)),
    );
    read.catch(() => fetched.delete(path));
    fetched.set(path, read);
  }
  return fetched.get(path) as Promise<Files[Part]>;
}

/** `undefined` while it loads, and `null` if it cannot be had. */
export function useFile<Part extends keyof Files>(
  part: Part,
  key?: string,
): Files[Part] | null | undefined {
  const [state, setState] = useState<{ key: string | undefined; file: Files[Part] | null }>();
  useEffect(() => {
    let isWanted = true;
    const keep = (file: Files[Part] | null): unknown => isWanted && setState({ key, file });
    load(part, key).then(keep, () => keep(null));
    return () => {
      isWanted = false;
    };
  }, [part, key]);
  return state?.key === key ? state?.file : undefined;
}
