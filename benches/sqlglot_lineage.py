"""Time sqlglot's lineage of every column of some compiled models, and write the seconds to a file.

Usage: sqlglot_lineage.py REPORT MODEL.sql...

It gets its best case: the SQL is compiled already, each model's inputs are described for it, and
one call traces all of a model's columns.
"""

import re
import sys
import time
from pathlib import Path

from make_large_project import KEYS, MEASURES
from sqlglot.lineage import lineage

RELATION = re.compile(r'"bank"\."(\w+)"\."(\w+)"')
SOURCE_COLUMNS = ["event_id", "occurred_at", "payload"]


def inputs(sql: str) -> dict[str, dict[str, dict[str, str]]]:
    schemas: dict[str, dict[str, dict[str, str]]] = {}
    for schema, table in RELATION.findall(sql):
        columns = SOURCE_COLUMNS if schema == "raw" else KEYS + MEASURES
        schemas.setdefault(schema, {})[table] = dict.fromkeys(columns, "bigint")
    return schemas


def main() -> int:
    report, *files = sys.argv[1:]
    models = [(sql, {"bank": inputs(sql)}) for sql in (Path(file).read_text() for file in files)]
    start = time.perf_counter()
    for sql, schema in models:
        traced = lineage(None, sql, schema=schema, dialect="duckdb", trim_selects=False)
        if list(traced) != KEYS + MEASURES or not all(it.downstream for it in traced.values()):
            sys.exit(f"sqlglot traced only {list(traced)}")
    Path(report).write_text(str(time.perf_counter() - start))
    return 0


if __name__ == "__main__":
    sys.exit(main())
