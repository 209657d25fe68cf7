/** The frame around every page. */

import { type JSX, render } from "preact";
import { useEffect } from "preact/hooks";
import { type Project, useFile } from "./data";
import { HealthPage } from "./health";
import { Home, ListPage } from "./home";
import { NodePage } from "./node";
import { Absent } from "./parts";
import { link, type Route, useRoute } from "./route";
import { Search } from "./search";
import { Theme, useTheme } from "./theme";
import "./style.css";

function page(
  { path: [part, first = "", second = ""], query }: Route,
  project: Project,
): JSX.Element {
  if (part === "node") return <NodePage id={first} query={query} />;
  if (part === "list") return <ListPage key={second} sort={first} name={second} />;
  return part === "health" ? <HealthPage /> : <Home project={project} />;
}

function App(): JSX.Element {
  const [project, route, [theme, toggle]] = [useFile("project"), useRoute(), useTheme()];
  const place = route.path.join("/");
  useEffect(() => {
    scrollTo(0, 0);
    if (project && !place.startsWith("node/")) document.title = `${project.name} catalog`;
  }, [project, place]);
  return (
    <Theme.Provider value={theme}>
      <header class="bar">
        <a class="brand" href={link([])}>
          <svg viewBox="0 0 16 16" aria-hidden="true">
            <path d="M1 4h6v4h8M1 9h3v4h11" />
          </svg>
          {project?.name ?? "Catalog"}
        </a>
        <Search />
        <nav>
          <a href={link(["health"])} aria-current={place === "health" ? "page" : undefined}>
            Health{project?.incidents ? <span class="pill bad">{project.incidents}</span> : null}
          </a>
          <button type="button" onClick={toggle}>
            {theme === "dark" ? "Light" : "Dark"}
          </button>
        </nav>
      </header>
      <main>{project ? page(route, project) : <Absent file={project} />}</main>
    </Theme.Provider>
  );
}

render(<App />, document.body);
