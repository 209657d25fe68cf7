/** The search box. `/` or Ctrl-K enters it, the arrows choose, and Enter opens. */

import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { load } from "./data";
import { Kind } from "./parts";
import { type Hit, Ranking } from "./ranking";
import { link, nodeLink } from "./route";

const LIMIT = 20;

function address({ entry, column }: Hit): string {
  return ["owner", "tag"].includes(entry.kind)
    ? link(["list", entry.kind, entry.id])
    : nodeLink(entry.id, { column });
}

export function Search(): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const [ranking, setRanking] = useState<Ranking | null>();
  const [text, setText] = useState("");
  const [chosen, setChosen] = useState(0);
  const [isOpen, setOpen] = useState(false);
  const hits = useMemo(() => ranking?.search(text, LIMIT) ?? [], [ranking, text]);

  useEffect(() => {
    const enter = (event: KeyboardEvent): void => {
      const isShortcut = event.key === "k" && (event.ctrlKey || event.metaKey);
      if (!isShortcut && (event.key !== "/" || event.target instanceof HTMLInputElement)) return;
      event.preventDefault();
      input.current?.select();
      input.current?.focus();
    };
    addEventListener("keydown", enter);
    return () => removeEventListener("keydown", enter);
  }, []);
  useEffect(
    () => document.getElementById(`hit-${chosen}`)?.scrollIntoView({ block: "nearest" }),
    [chosen],
  );

  function focus(): void {
    setOpen(true);
    if (!ranking)
      load("search").then(
        (it) => setRanking(new Ranking(it)),
        () => setRanking(null),
      );
  }

  function open(hit: Hit | undefined): void {
    if (!hit) return;
    location.hash = address(hit);
    input.current?.blur();
  }

  function press(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      setChosen((it) => (it + step + hits.length) % Math.max(hits.length, 1));
    }
    if (event.key === "Enter") open(hits[chosen]);
    if (event.key === "Escape") input.current?.blur();
  }

  const absence = ranking
    ? "Nothing matches all of those words."
    : ranking === null
      ? "The index could not be loaded."
      : "Loading the index…";
  return (
    <div class="search" data-ready={Boolean(ranking)}>
      <input
        ref={input}
        type="text"
        role="combobox"
        aria-label="Search"
        aria-expanded={isOpen && text !== ""}
        aria-controls="hits"
        aria-activedescendant={hits[chosen] && `hit-${chosen}`}
        placeholder="Search models, columns, owners…"
        autocomplete="off"
        spellcheck={false}
        value={text}
        onInput={(event) => {
          setText(event.currentTarget.value);
          setChosen(0);
        }}
        onFocus={focus}
        onBlur={() => setOpen(false)}
        onKeyDown={press}
      />
      <kbd>/</kbd>
      {isOpen && text.trim() && (
        <div class="hits" id="hits" role="listbox">
          {hits.map((hit, at) => (
            <a
              key={address(hit)}
              id={`hit-${at}`}
              role="option"
              aria-selected={at === chosen}
              tabIndex={-1}
              href={address(hit)}
              onMouseDown={(event) => event.preventDefault()}
              onClick={() => input.current?.blur()}
            >
              <Kind kind={hit.column ? "column" : hit.entry.kind} />
              <span class="name">
                {hit.column ? <span class="faint">{hit.entry.name}.</span> : hit.entry.name}
                {hit.column}
              </span>
              <span class="faint about">{hit.column ? "" : hit.entry.about}</span>
            </a>
          ))}
          {hits.length === 0 && <p class="empty">{absence}</p>}
        </div>
      )}
    </div>
  );
}
