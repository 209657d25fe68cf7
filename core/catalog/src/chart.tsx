/** A series over time, with its interval and its anomalies if it has them. */

import type { JSX } from "preact";
import { useContext, useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import type { Series } from "./data";
import { moment } from "./format";
import { Theme } from "./theme";

interface Props {
  title: string;
  points: Series["points"];
  show: (value: number) => string;
}

function options(element: HTMLElement, { points, show }: Props): uPlot.Options {
  const colour = (name: string): string => getComputedStyle(element).getPropertyValue(`--${name}`);
  const value = (_: uPlot, it: number | null): string => (it === null ? "–" : show(it));
  const axis = {
    stroke: colour("faint"),
    grid: { stroke: colour("line"), width: 1 },
    ticks: { show: false },
  };
  const bound = { class: "bound", width: 0, points: { show: false }, value };
  return {
    width: element.clientWidth,
    height: 190,
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
    axes: [
      { ...axis, space: 70 },
      { ...axis, size: 62, values: (_, ticks) => ticks.map(show) },
    ],
    series: [
      {
        label: "Time",
        value: (_, it) => (it === null ? "–" : moment(new Date(it * 1000).toISOString())),
      },
      {
        label: "Value",
        stroke: colour("accent"),
        width: 2,
        points: { show: points.length < 40, size: 5, fill: colour("accent") },
        value,
      },
      { ...bound, label: "From" },
      { ...bound, label: "To" },
      {
        ...bound,
        label: "Anomaly",
        points: { show: true, size: 9, stroke: colour("bad"), fill: colour("bad") },
      },
    ],
    bands: [{ series: [3, 2], fill: colour("band") }],
  };
}

export function Chart(props: Props): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const theme = useContext(Theme);
  const { title, points } = props;
  useEffect(() => {
    const element = holder.current;
    if (!element) return;
    const values = ([1, 2, 3] as const).map((at) => points.map((it) => it[at]));
    const data: uPlot.AlignedData = [
      points.map((it) => it[0]),
      ...values,
      points.map((it) => (it[4] ? it[1] : null)),
    ];
    const plot = new uPlot(options(element, props), data, element);
    const observer = new ResizeObserver(() =>
      plot.setSize({ width: element.clientWidth, height: plot.height }),
    );
    observer.observe(element);
    return () => {
      observer.disconnect();
      plot.destroy();
    };
  }, [props, points, theme]);
  const anomalies = points.filter((it) => it[4]).length;
  return (
    <figure class="chart" aria-label={`${title}: ${points.length} points, ${anomalies} anomalies`}>
      <figcaption>{title}</figcaption>
      <div ref={holder} class={points.some((it) => it[2] !== null) ? "" : "unbounded"} />
    </figure>
  );
}
