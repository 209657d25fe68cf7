/** Which nodes the graph shows, and where. */

import dagre from "@dagrejs/dagre";
import type { Neighbour, Page, Ref } from "./data";
import type { Trace } from "./trace";

export const WIDTH = 196;

export type Side = "parents" | "children";

/** A node whose parents or children are shown, and how many of them. */
export interface Opening {
  page: Page;
  side: Side;
  count: number;
}

export interface Box {
  node: Ref & Partial<Neighbour>;
  /** Those on the traced path. */
  columns: string[];
  /** How many on each side are not shown. */
  hidden: Record<Side, number>;
  x: number;
  y: number;
  height: number;
}

export interface Layout {
  boxes: Box[];
  edges: { key: string; path: string; isLit: boolean }[];
  width: number;
  height: number;
}

export function layOut(centre: Page, openings: Opening[], trace: Trace | undefined): Layout {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: "LR", nodesep: 14, ranksep: 76, ranker: "tight-tree" });
  const nodes = new Map<string, Box["node"]>(
    [...(trace?.nodes ?? [])].map(([id, it]) => [id, it.node]),
  );
  nodes.set(centre.node.id, centre.node);
  for (const { page, side, count } of openings) {
    nodes.set(page.node.id, page.node);
    for (const other of page[side].slice(0, count)) {
      nodes.set(other.id, other);
      const [parent, child] = side === "parents" ? [other, page.node] : [page.node, other];
      graph.setEdge(parent.id, child.id, { isLit: false });
    }
  }
  for (const [parent, child] of trace?.edges ?? []) graph.setEdge(parent, child, { isLit: true });
  const columnsOf = (id: string): string[] =>
    [...(trace?.nodes.get(id)?.columns ?? [])].filter(Boolean).slice(0, 4);
  for (const id of nodes.keys())
    graph.setNode(id, { width: WIDTH, height: 46 + 19 * columnsOf(id).length });
  dagre.layout(graph);

  const boxes = [...nodes.values()].map((node): Box => {
    const { x, y, height } = graph.node(node.id);
    const hidden = {
      parents: (node.parents ?? 0) - (graph.inEdges(node.id)?.length ?? 0),
      children: (node.children ?? 0) - (graph.outEdges(node.id)?.length ?? 0),
    };
    return {
      node,
      columns: columnsOf(node.id),
      hidden,
      x: x - WIDTH / 2,
      y: y - height / 2,
      height,
    };
  });
  const edges = graph.edges().map((edge) => {
    const [from, to] = [graph.node(edge.v), graph.node(edge.w)];
    const { points, isLit } = graph.edge(edge);
    const lanes: Point[] = points.slice(1, -1).filter((_: Point, at: number) => at % 2 === 1);
    const stops = lanes.flatMap(({ x, y }) => [
      { x: x - WIDTH / 2, y },
      { x: x + WIDTH / 2, y },
    ]);
    return {
      key: `${edge.v} ${edge.w}`,
      isLit,
      path: curve([
        { x: from.x + WIDTH / 2, y: from.y },
        ...stops,
        { x: to.x - WIDTH / 2, y: to.y },
      ]),
    };
  });
  return { boxes, edges, width: graph.graph().width ?? 0, height: graph.graph().height ?? 0 };
}

type Point = { x: number; y: number };

/** A line that is level at each of the points. */
function curve(points: Point[]): string {
  const part = ({ x, y }: Point, at: number): string => {
    const before = points[at - 1];
    const middle = ((before?.x ?? 0) + x) / 2;
    return before ? `C${middle},${before.y} ${middle},${y} ${x},${y}` : `M${x},${y}`;
  };
  return points.map(part).join("");
}
