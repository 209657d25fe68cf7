#!/usr/bin/env python3
"""Build one dbt project with dbt and with weirline, and list where they differ.

Compares the graph (manifest.json), each node's status (run_results.json) and
every table and view in the project's DuckDB files: column names, types and rows.
Each tool works on its own copy. profiles.yml must sit beside dbt_project.yml and
name DuckDB files inside the project. What differs between two runs of dbt itself
is left out: a column with a clock or a random value, the order of columns made
from a set, the status of a test on random data. Needs the `duckdb` package.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

Records = dict[str, dict[str, object]]  # the compared fields, by unique_id
Column = tuple[str, str]  # name, type

CONFIG_KEYS = ["materialized", "unique_key", "incremental_strategy", "severity", "where"]
LIST_COLUMNS = """
    select schema_name, table_name, column_name, data_type
    from duckdb_columns()
    where not internal and schema_name not like '%weirline%'
    order by column_index
"""


class Relation(NamedTuple):
    """A table or view; `file` is relative to the project."""

    file: Path
    schema: str
    name: str


def run_on_copy(project: Path, scratch: Path, label: str, tool: str, steps: list[str]) -> Path:
    """Run the steps at one fixed path, so that no result depends on the copy's name."""
    work = scratch / "work"
    leftovers = shutil.ignore_patterns("target", "logs", ".git")
    shutil.copytree(project, work, symlinks=True, ignore=leftovers)
    for link in [path for path in work.rglob("*") if path.is_symlink()]:
        link.unlink()
        link.symlink_to((project / link.relative_to(work)).resolve())
    env = os.environ | {"DO_NOT_TRACK": "1", "DBT_PROFILES_DIR": str(work)}
    with (scratch / f"{label}.log").open("w") as log:
        for step in steps:
            command = shlex.split(f"{tool} {step}")
            subprocess.run(command, cwd=work, env=env, stdout=log, stderr=log, check=False)
    return work.rename(scratch / label)


def artifact(root: Path, name: str) -> Any:
    path = root / "target" / name
    return json.loads(path.read_bytes()) if path.exists() else {}


def graph(root: Path) -> Records:
    manifest = artifact(root, "manifest.json")
    nodes = manifest.get("nodes", {}) | manifest.get("sources", {})
    return {
        unique_id: {
            "relation": node.get("relation_name"),
            "fqn": node["fqn"],
            "tags": sorted(set(node.get("tags", []))),
            "parents": sorted(set(node.get("depends_on", {}).get("nodes", []))),
            **{key: node["config"].get(key) for key in CONFIG_KEYS},
        }
        for unique_id, node in nodes.items()
    }


def statuses(root: Path) -> Records:
    results = artifact(root, "run_results.json").get("results", [])
    return {result["unique_id"]: {"status": result["status"]} for result in results}


def record_differences(what: str, theirs: Records, ours: Records) -> Iterator[str]:
    for key in sorted(theirs.keys() | ours.keys()):
        if key not in ours or key not in theirs:
            yield f"{what} {key}: {'missing' if key in theirs else 'extra'}"
            continue
        for field, expected in theirs[key].items():
            if ours[key][field] != expected:
                yield f"{what} {key}: {field} is {ours[key][field]!r}, dbt has {expected!r}"


def status_differences(theirs: Records, ours: Records, again: Records) -> Iterator[str]:
    """A status that either run of dbt gave is no difference."""
    as_again = {key: status for key, status in again.items() if ours.get(key) == status}
    return record_differences("result", theirs | as_again, ours)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def as_text(column: Column) -> str:
    """SQL for a column's value as it is compared: floats count to nine digits."""
    name, kind = column
    if kind in ("DOUBLE", "FLOAT"):
        return f"printf('%.9g', {quoted(name)})"
    return f"{quoted(name)}::varchar"


class Tables:
    """The tables and views in the DuckDB files under one copy of the project."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.databases: dict[Path, duckdb.DuckDBPyConnection] = {}
        self.columns: dict[Relation, list[Column]] = {}
        for path in [*root.rglob("*.duckdb"), *root.rglob("*.db")]:
            if path.is_file():
                self._open(path.relative_to(root))

    def _open(self, file: Path) -> None:
        database = duckdb.connect(str(self.root / file), read_only=True)
        self.databases[file] = database
        for schema, table, column, kind in database.execute(LIST_COLUMNS).fetchall():
            self.columns.setdefault(Relation(file, schema, table), []).append((column, kind))

    def digest(self, relation: Relation, columns: list[Column]) -> object:
        """Row count and an order-free hash of the rows, or the kind of error in reading them."""
        values = ", ".join(map(as_text, columns)) or "0"
        table = f"{quoted(relation.schema)}.{quoted(relation.name)}"
        sql = f"select count(*), sum(hash({values})) from {table}"
        os.chdir(self.root)  # views may read files by relative path
        try:
            return self.databases[relation.file].execute(sql).fetchone()
        except duckdb.Error as error:
            return type(error).__name__

    def agrees(self, other: "Tables", relation: Relation, columns: list[Column]) -> bool:
        return self.digest(relation, columns) == other.digest(relation, columns)


def row_difference(
    relation: Relation, theirs: Tables, ours: Tables, again: Tables | None
) -> str | None:
    columns = theirs.columns[relation]
    if theirs.agrees(ours, relation, columns):
        return None
    stable = [c for c in columns if again is None or theirs.agrees(again, relation, [c])]
    if theirs.agrees(ours, relation, stable):
        return None
    names = [c[0] for c in stable if not theirs.agrees(ours, relation, [c])]
    return f"rows differ in {names or 'how values pair up'}"


def table_difference(
    relation: Relation, theirs: Tables, ours: Tables, again: Tables | None
) -> str | None:
    expected, found = theirs.columns.get(relation), ours.columns.get(relation)
    if expected is None:
        return "extra"
    if found is None:
        # A table that only one of dbt's two runs left has a random name.
        return "missing" if again is None or relation in again.columns else None
    is_ordered = again is None or again.columns.get(relation) == expected
    if expected != found and (is_ordered or sorted(expected) != sorted(found)):
        odd = [c for c in found if c not in expected] or "order or count"
        return f"columns differ ({odd}), dbt has {[c for c in expected if c not in found]}"
    return row_difference(relation, theirs, ours, again)


def table_differences(theirs: Tables, ours: Tables, again: Tables | None) -> Iterator[str]:
    for relation in sorted(theirs.columns.keys() | ours.columns.keys()):
        if difference := table_difference(relation, theirs, ours, again):
            yield f"table {relation.schema}.{relation.name}: {difference}"


def compare(theirs: Path, ours: Path, run_dbt_again: Callable[[], Path]) -> tuple[list[str], str]:
    """The differences between two built copies, and a line that sums them up."""
    nodes = graph(theirs)
    found = [*record_differences("node", nodes, graph(ours))]
    their_tables, our_tables = Tables(theirs), Tables(ours)
    if statuses(theirs) != statuses(ours) or any(table_differences(their_tables, our_tables, None)):
        again = run_dbt_again()
        found += status_differences(statuses(theirs), statuses(ours), statuses(again))
        found += table_differences(their_tables, our_tables, Tables(again))
    tables = len(their_tables.columns)
    return found, f"{len(found)} differences in {len(nodes)} nodes and {tables} tables"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("project", type=Path)
    parser.add_argument(
        "--dbt", default="dbt", help="the reference command (an absolute path, or on PATH)"
    )
    parser.add_argument("--ours", default="weirline", help="the command under test")
    parser.add_argument(
        "--step", action="append", help="e.g. 'parse'; repeatable; default: build, twice"
    )
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    project, steps = args.project.resolve(), args.step or ["build", "build"]
    scratch = Path(tempfile.mkdtemp(prefix="compare-"))

    theirs = run_on_copy(project, scratch, "dbt", args.dbt, steps)
    if not graph(theirs):
        print(f"dbt wrote no manifest: see {scratch}/dbt.log")
        return 2
    ours = run_on_copy(project, scratch, "ours", args.ours, steps)
    found, summary = compare(
        theirs, ours, lambda: run_on_copy(project, scratch, "dbt-again", args.dbt, steps)
    )

    if found:
        print(*found, f"copies and logs: {scratch}", sep="\n")
    else:
        shutil.rmtree(scratch)
    print(summary)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
