/** The small parts that all pages share. */

import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { Incident, Ref, Row } from "./data";
import { counted, moment, number, words } from "./format";
import { nodeLink } from "./route";

const TONES: Record<string, string> = {
  success: "good",
  pass: "good",
  warn: "warn",
  running: "warn",
  fail: "bad",
  failure: "bad",
  error: "bad",
  partial_success: "bad",
};
const ROWS_AT_ONCE = 50;

type Children = { children: ComponentChildren };

export function Kind({ kind }: { kind: string }): JSX.Element {
  return (
    <span class="kind" data-kind={kind}>
      {words(kind)}
    </span>
  );
}

export function Status({ status, label }: { status: string | null; label?: string }): JSX.Element {
  return (
    <span class={`pill ${TONES[status ?? ""] ?? ""}`} title={status ?? "not run yet"}>
      {label ?? words(status ?? "not run")}
    </span>
  );
}

export function NodeLink({ node, tab }: { node: Ref; tab?: string }): JSX.Element {
  return (
    <a class="name" href={nodeLink(node.id, { tab })}>
      {node.name}
    </a>
  );
}

export function Card({
  title,
  note,
  children,
}: { title: string; note?: ComponentChildren } & Children): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <span class="faint">{note}</span>
      </header>
      {children}
    </section>
  );
}

export function Empty({ children }: Children): JSX.Element {
  return <p class="empty">{children}</p>;
}

/** What stands for a file that is on its way, or missing. */
export function Absent({ file }: { file: null | undefined }): JSX.Element {
  if (file === undefined) return <p class="empty loading">Loading…</p>;
  return (
    <Empty>
      {location.protocol === "file:"
        ? "Browsers do not let a page read files. Open this with `weirline docs serve`."
        : "This is not in the catalog. It may have been renamed: try the search."}
    </Empty>
  );
}

interface TableProps<T> {
  heads: string[];
  rows: T[];
  cells: (row: T) => ComponentChildren[];
  empty?: ComponentChildren;
  /** How many rows it starts with. */
  first?: number;
}

export function Table<T>({
  heads,
  rows,
  cells,
  empty,
  first = ROWS_AT_ONCE,
}: TableProps<T>): JSX.Element {
  const [shown, setShown] = useState(first);
  if (rows.length === 0) return <Empty>{empty}</Empty>;
  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            {heads.map((it) => (
              <th key={it}>{it}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, shown).map((row, at) => (
            <tr key={at}>
              {cells(row).map((it, column) => (
                <td key={heads[column]}>{it}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > shown && (
        <button type="button" class="more" onClick={() => setShown(shown + 4 * ROWS_AT_ONCE)}>
          Show more ({number(rows.length - shown)} left)
        </button>
      )}
    </div>
  );
}

/** A box that narrows a list, if that is long, and the items that it lets through. */
export function useFilter<T>(items: T[], text: (item: T) => string): [JSX.Element | false, T[]] {
  const [wanted, setWanted] = useState("");
  const box = items.length > 15 && (
    <input
      class="filter"
      type="search"
      aria-label="Filter"
      placeholder="Filter"
      value={wanted}
      onInput={(it) => setWanted(it.currentTarget.value)}
    />
  );
  return [box, items.filter((it) => text(it).toLowerCase().includes(wanted.toLowerCase()))];
}

export function Nodes({ rows }: { rows: Row[] }): JSX.Element {
  const cells = (it: Row): ComponentChildren[] => [
    <span key="name" class="line">
      <Kind kind={it.kind} />
      <NodeLink node={it} />
      {it.troubled && <Status status="fail" label="incident" />}
    </span>,
    <span key="about" class="faint">
      {it.about}
    </span>,
    it.owner,
    number(it.children),
  ];
  return (
    <Table
      heads={["Name", "About", "Owner", "Readers"]}
      rows={rows}
      cells={cells}
      empty="Nothing matches."
    />
  );
}

export function Incidents({ incidents }: { incidents: Incident[] }): JSX.Element {
  return (
    <ul class="incidents">
      {incidents.map((it) => (
        <li key={it.summary} class={TONES[it.severity]}>
          <strong>
            {it.node ? (
              <a href={nodeLink(it.node.id, { tab: "health" })}>{it.summary}</a>
            ) : (
              it.summary
            )}
          </strong>
          {it.detail && <p class="detail">{it.detail}</p>}
          <p class="faint">
            {[
              `Since ${moment(it.at)}`,
              it.owner,
              it.blocked > 0 && `blocks ${counted(it.blocked, "node")}`,
            ]
              .filter(Boolean)
              .join(" · ")}
          </p>
        </li>
      ))}
    </ul>
  );
}
