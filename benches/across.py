#!/usr/bin/env python3
"""Time `diff` between PostgreSQL and DuckDB beside reladiff, and print a Markdown table.

Each time is that of a whole process. Both tools must find exactly the rows that were changed.
`make bench-across` sets everything up and calls this.

Exit status: 0 both targets hold; 1 one is missed; 2 a run failed or gave a wrong result.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from checks import expect
from incremental import DATABASE, execute, new_project, printed
from measure import Sample, Tool, WorkNotDoneError
from report import cost, hardware, median_seconds
from run import existing_file, positive

TIMES_FASTER = 2
MOST_FETCHED = 0.01
DIFFERING = 10
PEER_THREADS = [1, 2]  # for each database; 1 is reladiff's default

# Both warehouses take this SQL, and give it the same values.
ROWS = """\
select
    cast(n as bigint) as id,
    cast(n % 90001 as integer) as account_id,
    case n % 3 when 0 then 'open' when 1 then 'frozen' else 'closed' end as status,
    cast((n % 20000 - 10000) * 0.01 as decimal(12, 2)) as amount,
    timestamp '2025-01-01' + n * interval '1 second' as occurred_at
from generate_series(1, {count}) as numbers (n)"""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--weirline", type=existing_file, required=True, help="the weirline binary")
    add("--reladiff", type=existing_file, required=True, help="the reladiff command")
    add("--libduckdb", type=existing_file, required=True, help="libduckdb.so")
    add("--rows", type=positive, default=5_000_000, help="default: 5,000,000")
    add("--repeats", type=positive, default=3, help="default: 3")
    return parser.parse_args()


def prepare(tool: Tool, port: str, count: int, changed: list[int]) -> Path:
    project, rows = new_project(tool.scratch, {}), ROWS.format(count=count)
    server = {"type": "postgres", "host": "127.0.0.1", "port": port, "user": "postgres"}
    outputs = {
        "pg": server | {"dbname": "postgres", "schema": "raw", "sslmode": "disable"},
        "duck": {"type": "duckdb", "path": DATABASE},
    }
    profile = {"bench": {"target": "pg", "outputs": outputs}}
    (project / "profiles.yml").write_text(json.dumps(profile))
    creation = f"create schema raw; create table raw.orders as {rows}"
    statements = [f"{creation}; alter table raw.orders add primary key (id)"]
    statements.append("vacuum analyze raw.orders")
    calls = "".join(f"{{% do run_query({sql!r}) %}}" for sql in statements)
    (project / "macros").mkdir()
    (project / "macros/fill.sql").write_text(f"{{% macro fill() %}}{calls}{{% endmacro %}}")
    tool.run(project, "run-operation", "fill")
    change = f"update raw.orders set amount = amount + 0.01 where id in {tuple(changed)}"
    execute(project / DATABASE, f"{creation}; {change}")
    return project


def ours(tool: Tool, project: Path, changed: list[int]) -> tuple[Sample, int]:
    targets = ["--target-a", "pg", "--target-b", "duck"]
    flags = ["--key", "id", "--limit", "100", "--format", "json"]
    sample = tool.run(project, "diff", "raw.orders", *targets, *flags, exits=1)
    found = printed(tool)
    expect("the rows that weirline found", [int(it["a"]["id"]) for it in found["samples"]], changed)
    return sample, found["fetched_rows"]


def theirs(tool: Tool, project: Path, port: str, changed: list[int], threads: int) -> Sample:
    sides = [f"postgresql://postgres@127.0.0.1:{port}/postgres", "raw.orders"]
    sides += [f"duckdb://{project / DATABASE}", "raw.orders"]
    sample = tool.run(project, *sides, "-k", "id", "--columns", "%", "--threads", str(threads))
    lines = [line for line in tool.log.read_text().splitlines() if line.startswith("- ")]
    found = sorted(int(line[2:].split(",")[0]) for line in lines)
    expect("the rows that reladiff found", found, changed)
    return sample


def measure(args: argparse.Namespace, scratch: Path) -> bool:
    port = os.environ["WEIRLINE_TEST_POSTGRES_PORT"]
    weirline, reladiff = (
        Tool(program, None, args.libduckdb, args.repeats, scratch, has_loopback=True)
        for program in [args.weirline, args.reladiff]
    )
    changed = [(2 * it + 1) * args.rows // (2 * DIFFERING) for it in range(DIFFERING)]
    project = prepare(weirline, port, args.rows, changed)
    own: list[Sample] = []
    peers: dict[int, list[Sample]] = {threads: [] for threads in PEER_THREADS}
    for _ in range(args.repeats):
        sample, fetched = ours(weirline, project, changed)
        own.append(sample)
        for threads, samples in peers.items():
            samples.append(theirs(reladiff, project, port, changed, threads))
    ratios = {threads: median_seconds(it) / median_seconds(own) for threads, it in peers.items()}
    print("| reladiff's threads | weirline | reladiff | Times faster |\n|--:|--:|--:|--:|")
    for threads, samples in peers.items():
        print(f"| {threads} | {cost(own)} | {cost(samples)} | {ratios[threads]:.2f} |")
    print(f"\nweirline fetched {fetched:,} of {args.rows:,} rows.")
    print(f"Median wall time and highest peak memory, on {hardware()}.")
    return min(ratios.values()) >= TIMES_FASTER and fetched < MOST_FETCHED * args.rows


def main() -> int:
    args = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="weirline-bench-") as scratch:
        try:
            return 0 if measure(args, Path(scratch)) else 1
        except WorkNotDoneError as error:
            print(error, file=sys.stderr)
            return 2


if __name__ == "__main__":
    sys.exit(main())
