#!/usr/bin/env python3
"""Measures `sync`, lookups from Python and Node, and `ship`, against a large company's load.

MongoDB and OpenSearch are those of tests/services/with_servers.py.

Exit status: 0 every target is met; 1 one is not.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import Tool
from report import hardware

import weirline

HERE = Path(__file__).resolve().parent
LOOKUPS, ROWS = 1_000, 1_250  # the baseline, a second
SECONDS = 2
MODEL = """
{{ config(materialized='table', online={'mart': 'm', 'entity': 'e', 'key': 'id'}) }}
select
    n as id,
    hash(n) % 1000 + {{ var('step', 0) }}
        + ({{ var('few', false) }} and n % 1000 = 0)::int as orders,
    (hash(n, 1) % 1000000 / 100)::decimal(12, 2) as spent,
    hash(n, 2) % 1000 / 1000 as risk,
    ['free', 'pro', 'team'][n % 3 + 1] as plan,
    timestamp '2026-01-01' + to_seconds(n) as seen_at
from range({{ env_var('ENTITIES') }}) as numbers (n)
"""

Report = Callable[[str, str, str, bool], None]


def write_project(folder: Path, settings: object) -> Path:
    (folder / "models").mkdir(parents=True)
    (folder / "dbt_project.yml").write_text("{name: b, profile: b}")
    (folder / "profiles.yml").write_text("b: {target: a, outputs: {a: {type: duckdb, path: b.db}}}")
    (folder / "weirline.yml").write_text(json.dumps(settings))
    (folder / "models/customers.sql").write_text(MODEL)
    return folder


def look_up(folder: Path, entities: int) -> tuple[float, float]:
    """One id at a time. Gives the rate, and the 99th percentile in milliseconds."""
    times, store = [], weirline.MetricStore(folder)
    started = now = time.perf_counter()
    while now - started < SECONDS:
        key = random.randrange(entities)
        assert len(store.get_metrics("m", "e", [key])[key]) == 5
        before, now = now, time.perf_counter()
        times.append(now - before)
    return len(times) / (now - started), sorted(times)[len(times) * 99 // 100] * 1000


def in_node(package: Path, *arguments: object) -> list[float]:
    command = ["node", str(HERE.parent / "bindings-node/test/measure-online.mjs"), str(package)]
    return list(json.loads(subprocess.check_output([*command, *map(str, arguments)])))


def store(name: str, folder: Path, given: argparse.Namespace, report: Report) -> None:
    entities, times = given.entities, 20 if name == "SQLite" else 3

    def build(step: int, few: bool = False) -> None:
        with weirline.Project(folder) as project:
            assert project.run(vars={"step": step, "few": few}).success

    def sync() -> tuple[float, float]:
        with weirline.Project(folder) as project:
            run = project.sync()
        assert run.success, run
        return run.results[0].rows_affected or 0, run.seconds

    def sync_in_node() -> tuple[float, float]:
        rows, seconds = in_node(given.node_package, "sync", folder)
        return rows, seconds

    def look_up_in_node() -> tuple[float, float]:
        rate, slow = in_node(given.node_package, "get", folder, entities, SECONDS)
        return rate, slow

    def rate(label: str, value: float, baseline: int) -> None:
        figure = f"{value:,.0f} a second, {value / baseline:.1f} times the baseline"
        report(f"{name}: {label}", figure, f"{times} times", value >= times * baseline)

    readers = {"Python": lambda: look_up(folder, entities), "Node": look_up_in_node}
    for step, (language, send) in enumerate({"Python": sync, "Node": sync_in_node}.items()):
        build(step)
        rows, seconds = send()
        assert rows == entities
        rate(f"`sync` of {['new', 'changed'][step]} rows from {language}", rows / seconds, ROWS)
    for language, read in readers.items():
        rate(f"lookups from {language}", read()[0], LOOKUPS)
    for step, (language, read) in enumerate(readers.items() if name == "SQLite" else [], 2):
        build(step)
        before = weirline.MetricStore(folder).get_metrics("m", "e", [0])
        with ThreadPoolExecutor() as pool:
            syncing = pool.submit(sync_in_node)
            while weirline.MetricStore(folder).get_metrics("m", "e", [0]) == before:
                time.sleep(0.05)
            speed, slow = read()
            assert not syncing.done(), "the sync ended before the lookups"
        figure = f"{slow:.2f} ms, at {speed:,.0f} a second"
        report(f"{name}: 99th percentile from {language} in a sync", figure, "2 ms", slow < 2)
    build(step, few=True)
    rows, seconds = sync()
    figure = f"{rows:,.0f} rows written, in {seconds:.1f} s"
    report(f"{name}: `sync` after 0.1% has changed", figure, "0.1%", rows == entities // 1000)


def ship(tool: Tool, report: Report) -> None:
    settings = {"hash_key": "0123456789abcdef", "hash": ["email"], "allow": ["amount", "card.kind"]}
    peaks: list[int] = []
    for count in (1_000_000, 4_000_000):
        folder = write_project(tool.scratch / f"ship{count}", {"events": settings})
        with (folder / "events.jsonl").open("w") as file:
            for n in range(count):
                card = f'{{"kind":"debit","number":"{n * 7919:016}"}}'
                payload = (
                    f'{{"amount":{n % 9973},"email":"user{n % 50021}@example.com","card":{card}}}'
                )
                head = f'"id":"{random.getrandbits(128):032x}","type":"type_{n % 4}"'
                file.write(f'{{{head},"timestamp":"2026-01-01T00:00:00Z","payload":{payload}}}\n')
        sample = tool.run(folder, "ship", "events.jsonl")
        assert f"Stored {count} events" in tool.log.read_text()
        speed, peaks = count / sample.seconds, [*peaks, sample.peak_bytes]
        figure = f"{speed:,.0f} a second, in {sample.peak_bytes / 1e6:.0f} MB"
        holds = speed >= 50_000 and peaks[-1] < 1.25 * peaks[0]
        report(f"`ship` of {count:,} events", figure, "50,000, in level memory", holds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for program in ("--weirline", "--libduckdb", "--node-package"):
        parser.add_argument(program, type=Path, required=True)
    parser.add_argument("--entities", type=int, default=1_000_000)
    parser.add_argument("--work", nargs="+", default=["sqlite", "ship", "mongodb"])
    given, missed = parser.parse_args(), []
    os.environ["ENTITIES"] = str(given.entities)

    def report(work: str, figure: str, target: str, holds: bool) -> None:
        print(f"| {work} | {figure} | {target}{'' if holds else ': **missed**'} |", flush=True)
        missed.append(not holds)

    print("| Work | weirline | Target |\n|---|--:|---|")
    with tempfile.TemporaryDirectory(prefix="weirline-bench-") as name:
        scratch = Path(name)
        if "sqlite" in given.work:
            store("SQLite", write_project(scratch / "sqlite", {}), given, report)
        if "ship" in given.work:
            ship(Tool(given.weirline, None, given.libduckdb, 1, scratch), report)
        if "mongodb" in given.work:
            url = f"{os.environ['WEIRLINE_TEST_MONGODB']}/{scratch.name}"
            online = {"url": url, "search_url": os.environ["WEIRLINE_TEST_OPENSEARCH"]}
            store("MongoDB", write_project(scratch / "mongodb", {"online": online}), given, report)
    print(f"\nOn {hardware()}.")
    return int(any(missed))


if __name__ == "__main__":
    sys.exit(main())
