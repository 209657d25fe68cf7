"""Checks that a timed run did all of its work. The same checks apply to both tools."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import duckdb
from measure import WorkNotDoneError

ROWS = 100  # in each source table, and so in each model
TESTS_PER_MODEL = 2


def expect(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise WorkNotDoneError(f"{what}: found {found}, expected {expected}")


def model_names(project: Path) -> set[str]:
    return {path.stem for path in (project / "models").rglob("*.sql")}


def artifact(project: Path, name: str) -> Any:
    path = project / "target" / name
    if not path.exists():
        raise WorkNotDoneError(f"{name} was not written")
    return json.loads(path.read_bytes())


def parsed(project: Path) -> None:
    models = len(model_names(project))
    nodes = artifact(project, "manifest.json")["nodes"].values()
    kinds = dict(Counter(node["resource_type"] for node in nodes))
    expect("nodes in manifest.json", kinds, {"model": models, "test": models * TESTS_PER_MODEL})


def compiled(project: Path) -> None:
    parsed(project)
    texts = (path.read_text() for path in (project / "target/compiled").rglob("*.sql"))
    rendered = sum("select" in text.lower() and "{{" not in text for text in texts)
    expect("compiled files", rendered, len(model_names(project)) * (1 + TESTS_PER_MODEL))


def built(project: Path) -> None:
    parsed(project)
    names = model_names(project)
    results = artifact(project, "run_results.json")["results"]
    statuses = dict(Counter(result["status"] for result in results))
    expect("results", statuses, {"success": len(names), "pass": len(names) * TESTS_PER_MODEL})
    filled(project)


def filled(project: Path) -> None:
    names = model_names(project)
    with duckdb.connect(str(project / "bank.duckdb"), read_only=True) as database:
        listing = database.sql("select table_name, table_schema from information_schema.tables")
        schemas = dict(listing.fetchall())
        expect("models missing from the database", sorted(names - schemas.keys()), [])
        for name in names:
            count = database.sql(f"select count(*) from {schemas[name]}.{name}").fetchall()
            expect(f"rows in {name}", count[0][0], ROWS)
