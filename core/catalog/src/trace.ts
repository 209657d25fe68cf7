/** Follows a column to its sources and to what is made of it, one file of links at a time. */

import { load, type Ref } from "./data";

/** In each direction. A key column may reach thousands of nodes. */
const MOST_NODES = 40;

export interface Trace {
  /** By id: each node on the path, with its columns that are. */
  nodes: Map<string, { node: Ref; columns: Set<string> }>;
  edges: [parent: string, child: string][];
  isCut: boolean;
}

type Step = { node: Ref; column: string; matters: boolean; after?: Step };

export async function trace(node: Ref, column: string): Promise<Trace> {
  const found: Trace = {
    nodes: new Map([[node.id, { node, columns: new Set([column]) }]]),
    edges: [],
    isCut: false,
  };
  await Promise.all(
    (["from", "to"] as const).map((way) => follow(found, { node, column, matters: true }, way)),
  );
  return found;
}

async function neighbours(step: Step, way: "from" | "to"): Promise<Step[]> {
  if (step.column === "") return [];
  const { nodes, columns } = await load("links", step.node.id);
  const links = Object.hasOwn(columns, step.column) ? (columns[step.column]?.[way] ?? []) : [];
  return links.map(([at, column, matters]) => ({
    node: nodes[at] as Ref,
    column,
    matters,
    after: step,
  }));
}

/** Depth first, and towards dashboards first, so that a path that is cut short still has its ends. */
async function follow(found: Trace, start: Step, way: "from" | "to"): Promise<void> {
  const pending = (await neighbours(start, way)).reverse();
  const reached = new Set<string>();
  while (pending.length > 0) {
    const [step] = pending.splice(
      pending.findLastIndex((it) => it.matters),
      1,
    ) as [Step];
    const { id } = step.node;
    if (reached.size >= MOST_NODES && !reached.has(id)) {
      found.isCut = true;
      continue;
    }
    reached.add(id);
    const before = step.after?.node.id ?? id;
    found.edges.push(way === "to" ? [before, id] : [id, before]);
    const known = found.nodes.get(id) ?? { node: step.node, columns: new Set<string>() };
    found.nodes.set(id, known);
    if (known.columns.has(step.column)) continue;
    known.columns.add(step.column);
    for (const next of (await neighbours(step, way)).reverse()) pending.push(next);
  }
}
