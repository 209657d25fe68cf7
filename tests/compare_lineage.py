#!/usr/bin/env python3
"""Check `weirline lineage` on built DuckDB projects against DuckDB and against sqlglot.

Each folder must hold its profiles.yml, its .duckdb files, and the target/manifest.json of a first
build. DuckDB says which columns each model has. sqlglot, given the SQL that was built and DuckDB's
columns, says which columns of other tables each of them comes from.

Exit status: 1 if a column is wrong, or under 95% resolve. Needs `duckdb` and `sqlglot`.
"""

import argparse
import json
import logging
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import sqlglot
from sqlglot import exp
from sqlglot.lineage import Node, lineage

LEAST_RESOLVED = 0.95
OUTCOMES = ["agree", "sqlglot fails", "unknown", "wrong"]

Table = tuple[str, str]  # schema and name, in lower case
Origins = set[tuple[Table, str]]


def stored_columns(project: Path) -> dict[Table, dict[str, str]]:
    """Each table's columns in order, with their types."""
    tables: dict[Table, dict[str, str]] = {}
    for file in sorted(project.glob("*.duckdb")):
        with duckdb.connect(str(file), read_only=True) as database:
            rows = database.sql("""
                select lower(table_schema), lower(table_name), lower(column_name), data_type
                from information_schema.columns order by ordinal_position
            """).fetchall()
        for schema, table, column, data_type in rows:
            tables.setdefault((schema, table), {})[column] = data_type
    return tables


def table_of(node: dict[str, Any]) -> Table:
    return node["schema"].lower(), (node.get("alias") or node["identifier"]).lower()


class Ours:
    """weirline's lineage, seen through ephemeral models as the built SQL is."""

    def __init__(self, weirline: Path, project: Path, nodes: dict[str, Any]) -> None:
        command = [str(weirline), "lineage", "--format", "json"]
        done = subprocess.run(command, cwd=project, capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(f"{project}: {done.stdout}{done.stderr}")
        result = json.loads(done.stdout)
        self.nodes, self.entries = nodes, result["entries"]
        self.columns: dict[str, dict[str, Any]] = {}
        for entry in self.entries[: result["asked"]]:
            if entry["column"] is not None:
                self.columns.setdefault(entry["node"], {})[entry["column"].lower()] = entry

    def origins(self, entry: dict[str, Any]) -> Origins | None:
        """None if any part of it is unknown."""
        if entry["unknown"]:
            return None
        parts = (name.lower().split(".") for name in entry["outside"])
        found = {((["main", *path][-3], path[-2]), path[-1]) for path in parts}
        for link in entry["links"]:
            parent = self.entries[link["entry"]]
            node = self.nodes[parent["node"]]
            if node["config"].get("materialized") != "ephemeral":
                found.add((table_of(node), parent["column"].lower()))
            elif (further := self.origins(parent)) is None:
                return None
            else:
                found |= further
        return found


def leaves(column: Node) -> Origins | None:
    """None if sqlglot loses the trail."""
    found: Origins = set()
    seen, pending = set(), [column]
    while pending:
        step = pending.pop()
        if id(step) in seen:
            continue
        seen.add(id(step))
        pending += step.downstream
        if isinstance(step.expression, exp.Placeholder) or step.name.endswith("*"):
            return None
        if isinstance(table := step.expression, exp.Table) and table.name:
            name = exp.to_column(step.name, dialect="duckdb").name
            found.add((((table.db or "main").lower(), table.name.lower()), name.lower()))
    return found


def theirs(sql: str, tables: dict[Table, dict[str, str]]) -> dict[str, Origins | None]:
    try:
        query = sqlglot.parse_one(sql, dialect="duckdb")
        schema: dict[str, dict[str, dict[str, str]]] = {}
        for table in query.find_all(exp.Table):
            if columns := tables.get((table.db.lower(), table.name.lower())):
                schema.setdefault(table.db, {})[table.name] = dict.fromkeys(columns, "unknown")
        traced = lineage(None, query, schema=schema, dialect="duckdb", trim_selects=False)
    except (sqlglot.errors.SqlglotError, RecursionError):
        return {}
    return {name.lower(): leaves(column) for name, column in traced.items()}


def judge(
    model: dict[str, Any], ours: Ours, tables: dict[Table, dict[str, str]]
) -> Iterator[tuple[str, str]]:
    """An outcome for each column, with its details."""
    stored = list(tables[table_of(model)])
    listed = dict(ours.columns.get(model["unique_id"], {}))
    rest = listed.pop("*", None)
    if (rest is None and list(listed) != stored) or listed.keys() - stored:
        yield from (("wrong", f"{name}: lists {list(listed)}") for name in stored)
        return
    expected = theirs(model.get("compiled_code") or "", tables)
    for name in stored:
        entry = listed.get(name)
        if entry is None or (found := ours.origins(entry)) is None:
            yield "unknown", f"{name}: {(entry or rest or {}).get('unknown')}"
        elif (wanted := expected.get(name)) is None:
            yield "sqlglot fails", f"{name}: {sorted(found)}"
        elif found == wanted:
            yield "agree", name
        else:
            yield "wrong", f"{name}: adds {sorted(found - wanted)}, lacks {sorted(wanted - found)}"


def compare(weirline: Path, project: Path, shown: list[str]) -> Counter[str]:
    manifest = json.loads((project / "target/manifest.json").read_bytes())
    nodes = manifest["nodes"] | manifest["sources"]
    tables, ours = stored_columns(project), Ours(weirline, project, nodes)
    counts: Counter[str] = Counter()
    for node in nodes.values():
        is_built = node["resource_type"] == "model" and node.get("relation_name")
        if not is_built or table_of(node) not in tables:
            continue
        counts["models"] += 1
        for outcome, details in judge(node, ours, tables):
            counts.update(["columns", outcome])
            if outcome in shown:
                print(f"{outcome}: {node['unique_id']}.{details}", file=sys.stderr)
    return counts


def resolved_share(counts: Counter[str]) -> float:
    return (counts["agree"] + counts["sqlglot fails"]) / max(counts["columns"], 1)


def row(name: str, counts: Counter[str]) -> str:
    cells = [f"{counts[key]:,}" for key in ["models", "columns", *OUTCOMES]]
    return f"| {name} | {' | '.join(cells)} | {resolved_share(counts):.1%} |"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("projects", type=Path, nargs="+", help="folders that have been built")
    parser.add_argument("--weirline", type=Path, required=True, help="the weirline binary")
    parser.add_argument("--show", choices=OUTCOMES, action="append", default=["wrong"])
    args = parser.parse_args()
    logging.getLogger("sqlglot").setLevel(logging.ERROR)

    print(f"| Project | Models | Columns | {' | '.join(OUTCOMES)} | Resolved |")
    print("|---" + "|--:" * (len(OUTCOMES) + 3) + "|")
    total: Counter[str] = Counter()
    for project in args.projects:
        counts = compare(args.weirline.absolute(), project, args.show)
        print(row(project.resolve().name, counts), flush=True)
        total += counts
    print(row("All", total))
    return int(total["wrong"] > 0 or resolved_share(total) < LEAST_RESOLVED)


if __name__ == "__main__":
    sys.exit(main())
