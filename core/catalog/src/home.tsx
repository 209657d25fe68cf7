/** The first page, and the lists that it leads to. */

import type { JSX } from "preact";
import { type Project, type Row, useFile } from "./data";
import { counted, moment, number, words } from "./format";
import { Absent, Card, Nodes, Table, useFilter } from "./parts";
import { link } from "./route";

const SORTS = [
  ["folder", "Folders", "The project has no file yet."],
  [
    "owner",
    "Owners",
    "Give nodes a group, meta.owner or a line in CODEOWNERS, and people will know whom to ask.",
  ],
  ["tag", "Tags", "No node has a tag."],
] as const;

export function Home({ project }: { project: Project }): JSX.Element {
  return (
    <>
      <header class="title">
        <h1>{project.name}</h1>
      </header>
      <p class="prose faint">
        The target {project.target}, as of {moment(project.generatedAt)}. Press <kbd>/</kbd> to
        search.
      </p>
      <div class="tiles">
        {project.lists.kind.map(([kind, size]) => (
          <a key={kind} class="tile" href={link(["list", "kind", kind])}>
            <strong>{number(size)}</strong>
            {counted(size, kind === "table" ? "undeclared table" : words(kind)).replace(
              /^\S+ /,
              "",
            )}
          </a>
        ))}
        {project.incidents !== null && (
          <a class={`tile ${project.incidents > 0 ? "bad" : ""}`} href={link(["health"])}>
            <strong>{number(project.incidents)}</strong>open{" "}
            {project.incidents === 1 ? "incident" : "incidents"}
          </a>
        )}
      </div>
      {project.mostRead.length > 0 && (
        <Card title="Most read">
          <Nodes rows={project.mostRead} />
        </Card>
      )}
      <div class="trio">
        {SORTS.map(([sort, title, empty]) => (
          <Card key={sort} title={title}>
            <Table
              heads={["Name", "Nodes"]}
              rows={project.lists[sort]}
              cells={([name, size]) => [
                <a key="name" href={link(["list", sort, name])}>
                  {name || "."}
                </a>,
                number(size),
              ]}
              empty={empty}
              first={8}
            />
          </Card>
        ))}
      </div>
    </>
  );
}

export function ListPage({ sort, name }: { sort: string; name: string }): JSX.Element {
  const file = useFile("lists", `${sort}/${name}`);
  const [filter, rows] = useFilter<Row>(file ?? [], (it) => `${it.name} ${it.about}`);
  if (!file) return <Absent file={file} />;
  return (
    <>
      <header class="title">
        <span class="kind">{sort}</span>
        <h1>{sort === "kind" ? words(name) : name}</h1>
      </header>
      <Card title={counted(file.length, "node")} note={filter}>
        <Nodes rows={rows} />
      </Card>
    </>
  );
}
