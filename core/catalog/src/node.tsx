/** The page of a model, a source or any other node. */

import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";
import { type Column, type Page, useFile } from "./data";
import { compact, counted, moment, percent } from "./format";
import { Graph } from "./graph";
import { NodeHealthTab } from "./node-health";
import { Absent, Card, Empty, Incidents, Kind, NodeLink, Status, Table, useFilter } from "./parts";
import { link, nodeLink } from "./route";
import { Code, isSafeLink, Markdown } from "./text";

export function NodePage({ id, query }: { id: string; query: URLSearchParams }): JSX.Element {
  const page = useFile("nodes", id);
  useEffect(() => {
    if (page) document.title = page.node.name;
  }, [page]);
  if (!page) return <Absent file={page} />;
  const { node, health } = page;
  const [tab, column] = [query.get("tab") ?? "", query.get("column") ?? undefined];
  const tabs = [["", "Overview"], ...(page.sql ? [["sql", "SQL"]] : []), ["health", "Health"]];
  const last = health?.runs.at(-1);
  return (
    <article key={id}>
      <header class="title">
        <Kind kind={node.kind} />
        <h1>{node.name}</h1>
        {last && <Status status={last.status} label={`${last.status} · ${moment(last.at)}`} />}
      </header>
      {page.description ? (
        <Markdown text={page.description} />
      ) : (
        <p class="prose faint">It has no description yet.</p>
      )}
      {health && <Incidents incidents={health.incidents} />}
      <nav class="tabs">
        {tabs.map(([name, label]) => (
          <a
            key={name}
            href={nodeLink(id, { tab: name })}
            aria-current={name === tab ? "page" : undefined}
          >
            {label}
          </a>
        ))}
      </nav>
      {tab === "sql" && page.sql ? (
        <Sql sql={page.sql} />
      ) : tab === "health" ? (
        <NodeHealthTab page={page} />
      ) : (
        <Overview page={page} column={column} />
      )}
    </article>
  );
}

function Overview({ page, column }: { page: Page; column: string | undefined }): JSX.Element {
  const clear = <a href={nodeLink(page.node.id)}>Clear</a>;
  return (
    <>
      <Card
        title="Lineage"
        note={
          column ? (
            <>
              The path of <code>{column}</code> · {clear}
            </>
          ) : (
            "Choose a column to follow it. Drag to pan."
          )
        }
      >
        <Graph page={page} column={column} />
      </Card>
      <div class="split">
        <Columns page={page} chosen={column} />
        <aside>
          <Facts page={page} />
          <Readers page={page} />
        </aside>
      </div>
    </>
  );
}

function statistics({ statistics: it }: Column): string {
  const parts = [
    it?.null_share != null && `${percent(it.null_share)} null`,
    it?.distinct != null && `${compact(it.distinct)} distinct`,
    it?.mean != null && `mean ${compact(it.mean)} ± ${compact(it.deviation ?? 0)}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

function Columns({ page, chosen }: { page: Page; chosen: string | undefined }): JSX.Element {
  const [filter, columns] = useFilter(page.columns, (it) => `${it.name} ${it.description}`);
  const reveal = (): unknown =>
    document.querySelector(".graph")?.scrollIntoView({ block: "nearest", behavior: "smooth" });
  const cells = (it: Column): ComponentChildren[] => [
    <>
      <a
        class="name"
        href={nodeLink(page.node.id, { column: it.name })}
        aria-current={it.name === chosen}
        onClick={reveal}
      >
        {it.name}
      </a>
      <div class="type">{it.type?.toLowerCase()}</div>
    </>,
    <>
      <Markdown text={it.description} />
      {it.inherited && (
        <div class="faint small">
          From <NodeLink node={it.inherited} />
        </div>
      )}
      <div class="faint small">{statistics(it)}</div>
    </>,
    <span key="tests" class="line">
      {it.tests.map((test, at) => (
        <Status key={at} status={test.status} label={test.name} />
      ))}
    </span>,
  ];
  const empty =
    page.columns.length > 0
      ? "No column matches."
      : "No column is known. Describe them in YAML, or generate with a warehouse at hand.";
  return (
    <Card title="Columns" note={filter || counted(page.columns.length, "column")}>
      <Table
        heads={["Column", "Description", "Tests"]}
        rows={columns}
        cells={cells}
        empty={empty}
        first={200}
      />
    </Card>
  );
}

function Facts({ page }: { page: Page }): JSX.Element {
  const facts: [string, ComponentChildren][] = [
    [
      "Owner",
      page.owner ? (
        <a key="owner" href={link(["list", "owner", page.owner])}>
          {page.owner}
        </a>
      ) : (
        <span key="owner" class="faint">
          Nobody yet
        </span>
      ),
    ],
    [
      "Link",
      page.url &&
        (isSafeLink(page.url) ? (
          <a key="url" href={page.url}>
            {page.url}
          </a>
        ) : (
          page.url
        )),
    ],
    ...page.facts,
    [
      "Tags",
      page.tags.length > 0 && (
        <span key="tags" class="line">
          {page.tags.map((it) => (
            <a key={it} class="pill" href={link(["list", "tag", it])}>
              {it}
            </a>
          ))}
        </span>
      ),
    ],
  ];
  return (
    <Card title="About">
      <dl>
        {facts
          .filter(([, value]) => value)
          .map(([label, value]) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ))}
      </dl>
    </Card>
  );
}

function Readers({ page }: { page: Page }): JSX.Element {
  const [filter, readers] = useFilter(page.children, (it) => it.name);
  return (
    <Card title="Consumers" note={filter || page.children.length}>
      <Table
        heads={["Name"]}
        rows={readers}
        cells={(it) => [
          <span key="name" class="line">
            <Kind kind={it.kind} />
            <NodeLink node={it} />
          </span>,
        ]}
        empty={
          page.children.length > 0 ? "No consumer matches." : "Nothing in the project reads it yet."
        }
        first={10}
      />
    </Card>
  );
}

function Sql({ sql }: { sql: NonNullable<Page["sql"]> }): JSX.Element {
  const copy = (text: string): ComponentChildren =>
    navigator.clipboard && (
      <button type="button" onClick={() => navigator.clipboard.writeText(text)}>
        Copy
      </button>
    );
  return (
    <div class="pair">
      <Card title="Source" note={copy(sql.source)}>
        <Code text={sql.source} />
      </Card>
      <Card title="Compiled" note={sql.compiled && copy(sql.compiled)}>
        {sql.compiled ? <Code text={sql.compiled} /> : <Empty>{sql.absence}</Empty>}
      </Card>
    </div>
  );
}
