/** Ranks the index for a query, exactly as `catalog/search.rs` does for the verb `search`. */

import SearchableMap from "minisearch/SearchableMap";
import type { Entry, Index } from "./data";

const MOST_WORDS = 8;
const LONGEST_WORD = 60;

export interface Hit {
  entry: Entry;
  column: string | undefined;
  score: number;
}

/** A score, an entry's position, and a column's or -1. */
type Ranked = [number, number, number];

/** For a term, the positions of the entries' names, their other texts and the columns that have it. */
type Postings = [number[], number[], number[]];

function words(text: string): string[] {
  return text.split(/[^\p{Alphabetic}\p{N}]+/u).flatMap((it) => it.toLowerCase() || []);
}

function total(sum: number, name: string[], query: string[]): number {
  const covered = Math.floor((50 * Math.min(query.length, name.length)) / Math.max(name.length, 1));
  const isSame = name.length === query.length && name.every((it, at) => it === query[at]);
  return sum + covered + (isSame ? 100 : 0);
}

/** Whether a term starts with a word, but for one wrong, extra, missing or swapped letter. */
function startsNearly(term: string, word: string): boolean {
  let at = 0;
  while (at < word.length && word[at] === term[at]) at++;
  const [rest, swapped] = [word.slice(at + 1), `${word[at + 1]}${word[at]}${word.slice(at + 2)}`];
  return (
    term.startsWith(rest, at + 1) ||
    term.startsWith(rest, at) ||
    term.startsWith(word.slice(at), at + 1) ||
    term.startsWith(swapped, at)
  );
}

/** Keeps the `most` best. */
function offer(best: Ranked[], most: number, hit: Ranked): void {
  const isBefore = (other: Ranked): boolean =>
    (other[0] - hit[0] || hit[1] - other[1] || hit[2] - other[2]) < 0;
  const last = best[most - 1];
  if (last && !isBefore(last)) return;
  const at = best.findIndex(isBefore);
  best.splice(at < 0 ? best.length : at, 0, hit);
  best.length = Math.min(best.length, most);
}

/** The sum over the query's words of the better of two scores, or 0 if a word has neither. */
function sum(
  own: Uint8Array[],
  at: number,
  other: Uint8Array[],
  otherAt: number,
  percent: number,
): number {
  let all = 0;
  for (let word = 0; word < own.length; word++) {
    const score = Math.max(
      own[word]?.[at] ?? 0,
      Math.floor(((other[word]?.[otherAt] ?? 0) * percent) / 100),
    );
    if (score === 0) return 0;
    all += score;
  }
  return all;
}

export class Ranking {
  readonly #terms = new SearchableMap<Postings>();
  readonly #names: string[][];
  readonly #columns: string[][];

  constructor(readonly index: Index) {
    this.#names = index.entries.map((it) => words(it.name));
    this.#columns = index.columns.map(([name]) => words(name));
    const others = index.entries.map((it) => words(`${it.about} ${it.labels}`));
    [this.#names, others, this.#columns].forEach((field, part) => {
      field.forEach((terms, at) => {
        for (const term of new Set(terms))
          this.#terms.fetch(term, () => [[], [], []])[part]?.push(at);
      });
    });
  }

  search(text: string, limit: number): Hit[] {
    const query = words(text)
      .slice(0, MOST_WORDS)
      .map((it) => [...it].slice(0, LONGEST_WORD).join(""));
    const { entries, columns } = this.index;
    const matches = query.map((word) => this.#matches(word));
    const [names, others, own] = [0, 1, 2].map((part) =>
      matches.map((it) => this.#scores(it, part)),
    ) as [Uint8Array[], Uint8Array[], Uint8Array[]];
    const best: Ranked[] = [];
    entries.forEach((entry, at) => {
      const all = sum(names, at, others, at, 35);
      if (all > 0)
        offer(best, limit, [total(all, this.#names[at] ?? [], query) + entry.weight, at, -1]);
    });
    columns.forEach(([, positions], column) => {
      if (!own.some((it) => it[column])) return;
      const [few, bonus] = [[] as Ranked[], total(0, this.#columns[column] ?? [], query)];
      const most = Math.max(3, Math.floor(limit / 4));
      for (const at of positions) {
        const all = sum(own, column, names, at, 60);
        if (all > 0 && all + bonus > (few[most - 1]?.[0] ?? 0))
          offer(few, most, [all + bonus, at, column]);
      }
      for (const hit of few) offer(best, limit, hit);
    });
    return best.map(([score, at, column]) => ({
      entry: entries[at] as Entry,
      column: columns[column]?.[0],
      score,
    }));
  }

  /** The terms that a word matches: whole, as their start, or with a typo. */
  #matches(word: string): [Postings, number][] {
    const letters = [...word];
    const starts = [...this.#terms.atPrefix(word)].map(([term, postings]): [Postings, number] => [
      postings,
      term === word ? 100 : 50 + Math.floor((30 * letters.length) / [...term].length),
    ]);
    if (letters.length < 4) return starts;
    const near = [...this.#terms.fuzzyGet(word, letters.length < 7 ? 1 : 2).values()];
    const swapped = letters.slice(1).flatMap((next, at) => {
      const postings = this.#terms.get(letters.toSpliced(at, 2, next, letters[at] ?? "").join(""));
      return postings ? [[postings, 1] as const] : [];
    });
    return [
      ...starts,
      ...(letters.length < 5 ? [] : [...this.#terms.atPrefix(letters[0] ?? "")])
        .filter(([term]) => startsNearly(term, word))
        .map(([, postings]): [Postings, number] => [postings, 25]),
      ...[...near, ...swapped].map(([it, typos]): [Postings, number] => [it, typos < 2 ? 45 : 30]),
    ];
  }

  #scores(matches: [Postings, number][], part: number): Uint8Array {
    const scores = new Uint8Array((part === 2 ? this.#columns : this.#names).length);
    for (const [postings, score] of matches) {
      for (const at of postings[part] ?? []) scores[at] = Math.max(scores[at] ?? 0, score);
    }
    return scores;
  }
}
