/** Addresses. All lie after the `#`, so that any host serves them from any path. */

import { useEffect, useState } from "preact/hooks";

export interface Route {
  path: string[];
  query: URLSearchParams;
}

export function link(path: string[], query: Record<string, string | undefined> = {}): string {
  const given = Object.entries(query).filter((it): it is [string, string] => Boolean(it[1]));
  const rest = given.length > 0 ? `?${new URLSearchParams(given)}` : "";
  return `#/${path.map(encodeURIComponent).join("/")}${rest}`;
}

export function nodeLink(id: string, query: { tab?: string; column?: string } = {}): string {
  return link(["node", id], query);
}

function current(): Route {
  const [path = "", query] = location.hash.slice(2).split("?");
  // It forgives a link that was cut short, where decodeURIComponent would throw.
  const decode = (part: string): string => new URLSearchParams(`x=${part}`).get("x") ?? "";
  return { path: path.split("/").map(decode), query: new URLSearchParams(query) };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const follow = (): void => setRoute(current());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
