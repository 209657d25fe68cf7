"""Send the SQL of a built project straight to DuckDB, and write how long that took.

Usage, from the project's folder: raw_build.py MANIFEST THREADS REPORT

Each model is one `create`, and each test one count. A node starts once its parents are done.
The time runs from opening the database to closing it.
"""

import json
import sys
import threading
import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import duckdb


def statement(node: dict[str, Any]) -> str:
    if node["resource_type"] == "test":
        return f"select count(*) from ({node['compiled_code']})"
    kind = "view" if node["config"]["materialized"] == "view" else "table"
    return f"create {kind} {node['relation_name']} as ({node['compiled_code']})"


def build(nodes: dict[str, Any], threads: int) -> float:
    parents = {name: nodes.keys() & node["depends_on"]["nodes"] for name, node in nodes.items()}
    order, own = TopologicalSorter(parents), threading.local()
    order.prepare()

    def send(name: str) -> str:
        own.cursor.execute(statement(nodes[name])).fetchall()
        return name

    start = time.perf_counter()
    with duckdb.connect("bank.duckdb") as database:
        for schema in {node["schema"] for node in nodes.values() if node["relation_name"]}:
            database.execute(f"create schema if not exists {schema}")
        running: set[Future[str]] = set()
        with ThreadPoolExecutor(
            threads, initializer=lambda: setattr(own, "cursor", database.cursor())
        ) as pool:
            while order.is_active():
                running |= {pool.submit(send, name) for name in order.get_ready()}
                done, running = wait(running, return_when=FIRST_COMPLETED)
                order.done(*(it.result() for it in done))
    return time.perf_counter() - start


if __name__ == "__main__":
    manifest, threads, report = sys.argv[1:]
    seconds = build(json.loads(Path(manifest).read_bytes())["nodes"], int(threads))
    Path(report).write_text(str(seconds))
