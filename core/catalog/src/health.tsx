/** The health of the whole project. */

import type { ComponentChildren, JSX } from "preact";
import { type Health, type Results, useFile } from "./data";
import { duration, moment, number, percent } from "./format";
import { Costs, NO_WAREHOUSE } from "./node-health";
import { Absent, Card, Empty, Incidents, NodeLink, Status, Table } from "./parts";
import { link, nodeLink } from "./route";

const SECTIONS = [
  ["tests", "Tests", "weirline test", "tests pass"],
  ["monitors", "Monitors", "weirline monitor", "monitored tables are normal"],
  ["freshness", "Freshness", "weirline source freshness", "sources are fresh"],
  ["drift", "Drift", "weirline verify", "models have no drift"],
] as const;

export function HealthPage(): JSX.Element {
  const health = useFile("health");
  if (!health) return <Absent file={health} />;
  return (
    <>
      <header class="title">
        <h1>Health</h1>
      </header>
      {health.isKnown ? <Known health={health} /> : <Empty>{NO_WAREHOUSE}</Empty>}
      <Coverage teams={health.coverage} />
    </>
  );
}

function Known({ health }: { health: Health }): JSX.Element {
  return (
    <>
      <div class="tiles">
        {SECTIONS.map(([key, , , label]) => (
          <div key={key} class={`tile ${health[key].failing > 0 ? "bad" : ""}`}>
            <strong>
              {health[key].total > 0
                ? `${number(health[key].total - health[key].failing)} of ${number(health[key].total)}`
                : "–"}
            </strong>
            {label}
          </div>
        ))}
      </div>
      <Card title="Open incidents">
        {health.incidents.length > 0 ? (
          <Incidents incidents={health.incidents} />
        ) : (
          <Empty>No incident is open.</Empty>
        )}
      </Card>
      <div class="pair">
        {SECTIONS.map(([key, title, command]) => (
          <Section key={key} title={title} results={health[key]} command={command} />
        ))}
      </div>
      <Card title="Runs" note="Time and cost by day">
        {health.days.length > 1 && (
          <Costs
            rows={health.days.map(([day, seconds, bytes]) => [day * 86_400, seconds, bytes])}
          />
        )}
        <Table
          heads={["Started", "Command", "Status", "Nodes", "Failed", "Took"]}
          rows={health.invocations}
          cells={(it) => [
            moment(it.at),
            it.command,
            <Status key="status" status={it.status} />,
            number(it.nodes),
            number(it.failed),
            duration(it.seconds),
          ]}
          empty="Nothing has run on this target yet."
          first={6}
        />
      </Card>
      <Card title="Advice">
        <Table
          heads={["Model", "Owner", "Share of cost", "Advice"]}
          rows={health.advice}
          cells={(it) => [
            it.node && <NodeLink key="node" node={it.node} />,
            it.owner,
            percent(it.share),
            it.message,
          ]}
          empty="The history suggests no saving."
          first={8}
        />
      </Card>
    </>
  );
}

function Section({
  title,
  results,
  command,
}: {
  title: string;
  results: Results;
  command: string;
}): JSX.Element {
  const cells = ({ name, node, run }: Results["rows"][number]): ComponentChildren[] => [
    node ? (
      <a key="name" class="name" href={nodeLink(node.id, { tab: "health" })}>
        {name}
      </a>
    ) : (
      name
    ),
    <Status key="status" status={run.status} />,
    <span key="at" class="faint small">
      {title === "Freshness" && run.reason ? run.reason : moment(run.at)}
    </span>,
  ];
  return (
    <Card
      title={title}
      note={results.total > results.rows.length && `The worst ${results.rows.length}`}
    >
      <Table
        heads={["Name", "Result", "When"]}
        rows={results.rows}
        cells={cells}
        empty={
          <>
            Run <code>{command}</code> to fill this.
          </>
        }
        first={6}
      />
    </Card>
  );
}

function Coverage({ teams }: { teams: Health["coverage"] }): JSX.Element {
  const cells = (it: Health["coverage"][number]): ComponentChildren[] => [
    it.owner ? (
      <a key="owner" href={link(["list", "owner", it.owner])}>
        {it.owner}
      </a>
    ) : (
      "No owner"
    ),
    number(it.models),
    ...[it.described, it.tested, it.monitored].map((count, at) => (
      <span key={at} class="line">
        <progress value={count} max={it.models} />
        {percent(count / it.models)}
      </span>
    )),
  ];
  return (
    <Card title="Coverage by team">
      <Table
        heads={["Team", "Models", "Described", "Tested", "Monitored"]}
        rows={teams}
        cells={cells}
        empty="The project has no model yet."
        first={15}
      />
    </Card>
  );
}
