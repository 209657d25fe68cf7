/** The lineage around a node. It grows by a click, pans, zooms, and lights the path of a column. */

import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity } from "d3-zoom";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { load, type Page } from "./data";
import { number, words } from "./format";
import { type Box, type Layout, layOut, type Opening, type Side, WIDTH } from "./layout";
import { nodeLink } from "./route";
import { type Trace, trace } from "./trace";

const AT_FIRST = 6;
const AT_A_CLICK = 12;
/** Smaller than this, names cannot be read. */
const LEAST_FITTED = 0.6;
const SIDES: Side[] = ["parents", "children"];

function useTrace(page: Page, column: string | undefined): Trace | undefined {
  const [found, setFound] = useState<Trace>();
  useEffect(() => {
    let isWanted = true;
    setFound(undefined);
    if (column)
      trace(page.node, column).then(
        (it) => isWanted && setFound(it),
        () => {},
      );
    return () => {
      isWanted = false;
    };
  }, [page, column]);
  return found;
}

/** Shows all of the graph if that is readable, and else the part around one box. */
function fitted(frame: HTMLElement, layout: Layout, focus: Box | undefined): typeof zoomIdentity {
  const [width, height] = [frame.clientWidth, frame.clientHeight];
  const scale = Math.max(
    LEAST_FITTED,
    Math.min(1, (width - 90) / layout.width, (height - 30) / layout.height),
  );
  const middle = (whole: number, room: number, own: number): number =>
    whole * scale < room ? whole / 2 : own;
  const x = middle(layout.width, width, (focus?.x ?? 0) + WIDTH / 2);
  const y = middle(layout.height, height, (focus?.y ?? 0) + 23);
  return zoomIdentity
    .translate(width / 2, height / 2)
    .scale(scale)
    .translate(-x, -y);
}

export function Graph({ page, column }: { page: Page; column: string | undefined }): JSX.Element {
  const [frame, canvas] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const [openings, setOpenings] = useState<Opening[]>(
    SIDES.map((side) => ({ page, side, count: AT_FIRST })),
  );
  const path = useTrace(page, column);
  const layout = useMemo(() => layOut(page, openings, path), [page, openings, path]);
  const zooming = useMemo(() => {
    const move = ({ transform: { x, y, k } }: D3ZoomEvent<HTMLDivElement, unknown>): void => {
      canvas.current?.style.setProperty("transform", `translate(${x}px, ${y}px) scale(${k})`);
    };
    // The wheel alone scrolls the page.
    const isMeant = (event: MouseEvent): boolean =>
      event.type === "wheel" ? event.ctrlKey || event.metaKey : !event.button;
    return zoom<HTMLDivElement, unknown>().scaleExtent([0.1, 2]).filter(isMeant).on("zoom", move);
  }, [canvas]);

  function fit(): void {
    const focus = layout.boxes.find((it) => it.node.id === openings.at(-1)?.page.node.id);
    if (frame.current)
      select(frame.current)
        .call(zooming)
        .call(zooming.transform, fitted(frame.current, layout, focus));
  }
  useLayoutEffect(fit, [layout]);

  async function expand(id: string, side: Side): Promise<void> {
    const theirs = await load("nodes", id);
    setOpenings((all) => {
      const earlier = all.find((it) => it.page.node.id === id && it.side === side);
      return [
        ...all.filter((it) => it !== earlier),
        { page: theirs, side, count: (earlier?.count ?? 0) + AT_A_CLICK },
      ];
    });
  }

  const scaleBy = (factor: number) => (): unknown =>
    frame.current && select(frame.current).call(zooming.scaleBy, factor);
  return (
    <div class={`graph ${path ? "tracing" : ""}`}>
      <div class="frame" ref={frame}>
        <div class="canvas" ref={canvas}>
          <svg width={layout.width} height={layout.height} aria-hidden="true">
            {layout.edges.map((it) => (
              <path key={it.key} d={it.path} class={it.isLit ? "lit" : ""} />
            ))}
          </svg>
          {layout.boxes.map(({ node, columns, hidden, x, y, height }) => (
            <div
              key={node.id}
              class={`box ${node.id === page.node.id ? "centre" : ""} ${path?.nodes.has(node.id) ? "lit" : ""}`}
              data-kind={node.kind}
              style={{ left: `${x}px`, top: `${y}px`, width: `${WIDTH}px`, height: `${height}px` }}
            >
              <span class="faint">
                {words(node.kind)}
                {node.troubled && <b> · incident</b>}
              </span>
              <a
                class="name"
                href={nodeLink(node.id, { column: columns[0] })}
                title={node.name}
                draggable={false}
              >
                {node.name}
              </a>
              {columns.map((it) => (
                <code key={it}>{it}</code>
              ))}
              {SIDES.filter((side) => hidden[side] > 0).map((side) => (
                <button
                  key={side}
                  type="button"
                  class={side}
                  aria-label={`Show more ${side} of ${node.name}`}
                  onClick={() => expand(node.id, side)}
                >
                  +{number(hidden[side])}
                </button>
              ))}
            </div>
          ))}
        </div>
      </div>
      <div class="controls">
        {path?.isCut && <span class="faint">It reaches more than is shown.</span>}
        <button type="button" aria-label="Zoom in" onClick={scaleBy(1.3)}>
          +
        </button>
        <button type="button" aria-label="Zoom out" onClick={scaleBy(1 / 1.3)}>
          −
        </button>
        <button type="button" onClick={fit}>
          Fit
        </button>
      </div>
    </div>
  );
}
