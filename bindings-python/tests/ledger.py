"""Builds the project in tests/faults day by day, and reads what it has stored."""

import shutil
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2] / "tests/faults"
NODES = ["whole", "appended", "replaced", "versions"]
# The clock runs on from the time that it is set to, so a version's times are cut to days.
COLUMNS = {"versions": "id, note, dbt_valid_from::date as since, dbt_valid_to::date as until"}


def copy(folder):
    return shutil.copytree(PROJECT, folder)


def on(day, **more_vars):
    """The options of a day's build. The clock is set, so that snapshots can be compared."""
    return {"vars": {"day": day, **more_vars}, "now": f"2030-01-0{day}T12:00:00Z"}


def command(day, **more_vars):
    options = on(day, **more_vars)
    flags = ["--vars", str(options["vars"]), "--now", options["now"]]
    return [sys.executable, "-m", "weirline", "build", *flags]


def errors(result):
    return {node.name: node.error.message for node in result.results if node.error}


def build(project, day):
    result = project.build(**on(day))
    assert result.success, errors(result)


def contents(project, nodes=NODES):
    """Each table's number of rows, and a digest of all their values."""
    digests = [
        f"""select '{name}', count(*), md5(string_agg(it::text, ',' order by it::text))
            from (select {COLUMNS.get(name, "*")} from {{{{ ref('{name}') }}}}) as it"""
        for name in nodes
    ]
    rows = project.show(inline=" union all ".join(digests), limit=len(nodes)).rows
    return {name: (count, digest) for name, count, digest in rows}


def tables(project):
    """The names in the target's schema, among which a leftover would show."""
    listing = """select table_name from information_schema.tables
        where table_schema = '{{ target.schema }}' order by 1"""
    return [name for (name,) in project.show(inline=listing, limit=100).rows]
