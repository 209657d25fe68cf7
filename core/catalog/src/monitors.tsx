/** The monitors of one table. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Chart } from "./chart";
import { useFile } from "./data";
import { compact, duration, percent } from "./format";
import { Absent, Empty } from "./parts";

const AT_FIRST = 4;

function unit(metric: string): (value: number) => string {
  if (metric === "freshness") return duration;
  return metric.endsWith(".null_share") ? percent : compact;
}

export function Monitors({ id }: { id: string }): JSX.Element {
  const series = useFile("monitors", id);
  const [showsAll, setShowsAll] = useState(false);
  if (!series) return <Absent file={series} />;
  if (series.length === 0) return <Empty>Its monitors have nothing to plot yet.</Empty>;
  const troubledFirst = series.toSorted(
    (a, b) => Number(b.points.at(-1)?.[4]) - Number(a.points.at(-1)?.[4]),
  );
  return (
    <>
      <div class="charts">
        {(showsAll ? troubledFirst : troubledFirst.slice(0, AT_FIRST)).map((it) => (
          <Chart key={it.metric} title={it.metric} points={it.points} show={unit(it.metric)} />
        ))}
      </div>
      {!showsAll && series.length > AT_FIRST && (
        <button type="button" class="more" onClick={() => setShowsAll(true)}>
          Show all {series.length} metrics
        </button>
      )}
    </>
  );
}
