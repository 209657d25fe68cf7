/** One node's monitors, runs and tests. */

import type { ComponentChildren, JSX } from "preact";
import { Chart } from "./chart";
import type { Page, Run, Series } from "./data";
import { bytes, duration, moment, number } from "./format";
import { Monitors } from "./monitors";
import { Card, Empty, Status, Table } from "./parts";

const VERDICTS: Record<string, string> = { pass: "No drift", fail: "Drifted" };

export const NO_WAREHOUSE =
  "This site was generated with no warehouse at hand, so it shows no runs, results or monitors.";

/** Run time, and cost where the warehouse reports it. Each row is a time, seconds and bytes. */
export function Costs({ rows }: { rows: [number, number, number][] }): JSX.Element {
  const points = (at: 1 | 2): Series["points"] =>
    rows.map((it) => [it[0], it[at], null, null, false]);
  return (
    <div class="charts">
      <Chart title="Run time" points={points(1)} show={duration} />
      {rows.some((it) => it[2] > 0) && (
        <Chart title="Bytes billed" points={points(2)} show={bytes} />
      )}
    </div>
  );
}

export function NodeHealthTab({ page }: { page: Page }): JSX.Element {
  const { health, tests } = page;
  if (!health) return <Empty>{NO_WAREHOUSE}</Empty>;
  const run = (it: Run): ComponentChildren[] => [
    moment(it.at),
    <Status key="status" status={it.status} />,
    duration(it.seconds),
    it.rows === null ? "" : number(it.rows),
    it.reason,
  ];
  const drift = health.drift && (
    <Status
      status={health.drift.status}
      label={`${VERDICTS[health.drift.status] ?? "Not verified"} · ${moment(health.drift.at)}`}
    />
  );
  const costs = health.runs.map((it): [number, number, number] => [
    Date.parse(it.at) / 1000,
    it.seconds,
    it.bytes ?? 0,
  ]);
  return (
    <>
      <Card title="Monitors" note={health.isMonitored && "The band is what was normal."}>
        {health.isMonitored ? (
          <Monitors id={page.node.id} />
        ) : (
          <Empty>
            Add <code>monitors: [volume, freshness]</code> to its config, and run{" "}
            <code>weirline monitor</code>.
          </Empty>
        )}
      </Card>
      <div class="split">
        <Card title="Recent runs" note={drift}>
          {costs.length > 2 && <Costs rows={costs.toSorted((a, b) => a[0] - b[0])} />}
          <Table
            heads={["Ended", "Status", "Took", "Rows", "Why"]}
            rows={health.runs.toReversed()}
            cells={run}
            empty="The history has no run of it."
          />
        </Card>
        <aside>
          <Card title="Tests">
            <Table
              heads={["Test", "Result"]}
              rows={tests}
              cells={(it) => [it.name, <Status key="status" status={it.status} />]}
              empty="It has no test yet."
            />
          </Card>
          {health.advice.length > 0 && (
            <Card title="Advice">
              <Table heads={["Advice"]} rows={health.advice} cells={(it) => [it]} />
            </Card>
          )}
        </aside>
      </div>
    </>
  );
}
