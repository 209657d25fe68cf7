#!/usr/bin/env python3
"""Time incremental runs against rebuilds, and `diff` against a join, and print a Markdown table.

Each time is that of a whole `weirline` process on DuckDB, from a fresh copy of the data. Every
run's result is checked. `make bench-incremental` sets everything up and calls this.

Exit status: 0 every target holds; 1 one is missed; 2 a run failed or gave a wrong result.
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
from checks import expect
from incremental_works import SOURCES, UPKEEPS, Upkeep
from measure import Sample, Tool, WorkNotDoneError
from report import cost, hardware, median_seconds
from run import existing_file, positive

DAYS = 1000  # of history; the new events are one more day's
FIRST_RUN, NEXT_RUN = "2025-01-01T00:00:00Z", "2025-01-02T00:00:00Z"
DATABASE = "bench.duckdb"
PROFILE = f"bench: {{target: dev, outputs: {{dev: {{type: duckdb, path: {DATABASE}}}}}}}\n"

JOIN = """\
select
    count(*) filter (b.event_id is null),
    count(*) filter (a.event_id is null),
    count(*) filter (a.event_id = b.event_id and a.account_id is distinct from b.account_id),
    count(*) filter (a.event_id = b.event_id and a.status is distinct from b.status),
    count(*) filter (a.event_id = b.event_id and a.amount is distinct from b.amount),
    count(*) filter (a.event_id = b.event_id and a.occurred_at is distinct from b.occurred_at),
    count(*) filter (a.event_id = b.event_id and a.loaded_at is distinct from b.loaded_at)
from raw.a as a full outer join raw.b as b on a.event_id = b.event_id"""


@dataclass(frozen=True)
class Result:
    title: str
    ours: list[Sample]
    baseline: list[Sample]
    times_faster: float | None

    @property
    def ratio(self) -> float:
        return median_seconds(self.baseline) / median_seconds(self.ours)

    @property
    def holds(self) -> bool:
        return self.times_faster is None or self.ratio >= self.times_faster

    def row(self) -> str:
        verdict = ["", ""]
        if self.times_faster is not None:
            verdict = [f"{self.times_faster:g}", "yes" if self.holds else "**no**"]
        cells = [self.title, cost(self.ours), cost(self.baseline), f"{self.ratio:.2f}", *verdict]
        return f"| {' | '.join(cells)} |"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--weirline", type=existing_file, required=True, help="the weirline binary")
    add("--libduckdb", type=existing_file, required=True, help="libduckdb.so")
    add("--work", choices=[*UPKEEPS, "diff"], action="append", help="repeatable; default: all")
    add("--events", type=positive, default=20_000_000, help="default: 20,000,000")
    add("--accounts", type=positive, default=90_000, help="default: 90,000")
    add("--diff-rows", type=positive, default=10_000_000, help="default: 10,000,000")
    add("--repeats", type=positive, default=3, help="default: 3")
    add("--debug", action="store_true", help="print the statements of each incremental run")
    return parser.parse_args()


def events(first: int, count: int, start: str, days: int, account: str) -> str:
    """Events in the order of their arrival, spread evenly over the days from `start`."""
    return f"""
        select event_id, account_id, status, amount, occurred_at,
            occurred_at + interval 1 second as loaded_at
        from (
            select
                {first} + n as event_id,
                cast({account} as integer) as account_id,
                ['open', 'open', 'frozen', 'closed'][1 + cast(hash(n, 1) % 4 as integer)] as status,
                cast(hash(n, 2) % 20000 as integer) - 10000 as amount,
                {start} + to_microseconds(cast(n / {count} * ({days} * 86400 - 2) * 1e6 as bigint))
                    as occurred_at
            from range({count}) as numbers(n)
        )"""


def history(count: int, accounts: int) -> str:
    start = f"timestamp '{FIRST_RUN[:10]}' - interval {DAYS} days"
    return events(0, count, start, DAYS, f"hash(n) % {accounts}")


def arrivals(args: argparse.Namespace, active: int | None) -> str:
    """The active accounts are scattered among the others, so no range of ids holds them."""
    active = min(active or args.accounts, args.accounts)
    account = f"hash(n, 3) % {active} * {args.accounts // active}"
    return events(args.events, args.events // DAYS, f"timestamp '{FIRST_RUN[:10]}'", 1, account)


def new_project(scratch: Path, models: dict[str, str]) -> Path:
    project = scratch / "project"
    shutil.rmtree(project, ignore_errors=True)
    (project / "models").mkdir(parents=True)
    (project / "dbt_project.yml").write_text("name: bench\nprofile: bench\n")
    (project / "profiles.yml").write_text(PROFILE)
    (project / "models/sources.yml").write_text(SOURCES)
    for name, sql in models.items():
        (project / f"models/{name}.sql").write_text(sql)
    return project


def execute(database: Path, sql: str) -> list[Any]:
    with duckdb.connect(str(database)) as connection:
        return connection.execute(sql).fetchall()


def printed(tool: Tool) -> Any:
    """The document that the last run printed among its logs."""
    lines = (tool.scratch / "output.log").read_text().splitlines()
    return json.loads(next(line for line in reversed(lines) if line.startswith("{")))


def fingerprints(project: Path, work: Upkeep) -> list[Any]:
    each = (f"select '{it}', count(*), sum(hash(hash(t))) from {it} as t" for it in work.models)
    return sorted(execute(project / DATABASE, " union all ".join(each)))


def upkeep(tool: Tool, args: argparse.Namespace, work: Upkeep) -> Result:
    project, pristine = new_project(tool.scratch, work.models), tool.scratch / "events.duckdb"
    if not pristine.exists():
        rows = history(args.events, args.accounts)
        execute(pristine, f"create schema raw; create table raw.events as {rows}")
    database, ready = project / DATABASE, tool.scratch / "ready.duckdb"
    shutil.copyfile(pristine, database)
    tool.run(project, "run", "--now", FIRST_RUN)
    execute(database, f"insert into raw.events {arrivals(args, work.active_accounts)}")
    database.replace(ready)

    def timed(*flags: str) -> tuple[Sample, list[Any]]:
        shutil.copyfile(ready, database)
        sample = tool.run(project, "run", "--now", NEXT_RUN, *flags)
        return sample, fingerprints(project, work)

    if args.debug:
        timed("--debug")
        print((tool.scratch / "output.log").read_text(), file=sys.stderr)
    result = Result(work.title, [], [], work.times_faster)
    for _ in range(tool.repeats):
        (ours, kept), (rebuild, rebuilt) = timed(), timed("--full-refresh")
        expect("rows and checksums after the incremental run", kept, rebuilt)
        result.ours.append(ours)
        result.baseline.append(rebuild)
    return result


def diff(tool: Tool, args: argparse.Namespace) -> Result:
    """One row in a thousand has changed, and one in five thousand is only on each side."""
    project = new_project(tool.scratch, {})
    execute(
        project / DATABASE,
        f"""create schema raw;
        create table raw.a as {history(args.diff_rows, args.accounts)};
        create table raw.b as
        select * replace (
            if(event_id % 5000 = 1, -event_id, event_id) as event_id,
            if(event_id % 1000 = 0, amount + 1, amount) as amount
        ) from raw.a""",
    )
    result = Result("`diff`, against a full outer join", [], [], 0.5)
    for _ in range(tool.repeats):
        result.baseline.append(tool.run(project, "show", "--inline", JOIN, "--format", "json"))
        [expected] = printed(tool)["rows"]
        command = ["diff", "raw.a", "raw.b", "--key", "event_id", "--format", "json"]
        result.ours.append(tool.run(project, *command, exits=1))
        found = printed(tool)
        changes = [column["changed"] for column in found["columns"][1:]]
        counts = [found["a"]["only_here"], found["b"]["only_here"], *changes]
        expect("the counts of `diff`", counts, expected)
    return result


def measured(args: argparse.Namespace, scratch: Path) -> Iterator[Result]:
    tool = Tool(args.weirline, None, args.libduckdb, args.repeats, scratch)
    for name in args.work or [*UPKEEPS, "diff"]:
        print(name, file=sys.stderr)
        yield diff(tool, args) if name == "diff" else upkeep(tool, args, UPKEEPS[name])


def main() -> int:
    args = parse_arguments()
    scratch = Path(tempfile.mkdtemp(prefix="weirline-bench-"))
    print("| Work | weirline | The rebuild or the join | Times faster | Target | Holds |")
    print("|---|--:|--:|--:|--:|---|")
    all_hold = True
    try:
        for result in measured(args, scratch):
            print(result.row(), flush=True)
            all_hold &= result.holds
    except WorkNotDoneError as error:
        print(f"{error}\nThe files are kept in {scratch}", file=sys.stderr)
        return 2
    shutil.rmtree(scratch)
    sizes = f"{args.events:,} events, {args.accounts:,} accounts, {args.diff_rows:,} rows to diff"
    print(f"\n{sizes}. Median wall time and highest peak memory, on {hardware()}.")
    return 0 if all_hold else 1


if __name__ == "__main__":
    sys.exit(main())
