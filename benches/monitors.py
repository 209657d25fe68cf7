#!/usr/bin/env python3
"""Sets `monitor` beside two z-scores on seeded series, and prints a Markdown table.

Each series is the daily volume of a table, which weirline counts itself. An incident is caught if
any of its first three days is flagged. A false alarm is a flagged day in no incident, and not in
the 30 days after a level shift, when the peers' windows still hold the old level.

Exit status: 0 both targets hold; 1 one is missed.
"""

import argparse
import json
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import duckdb
from series import DAYS, QUIET_DAYS, Series, generate

import weirline

START = datetime(2030, 1, 1, tzinfo=UTC)
DAYS_TO_CATCH = 3
#: The detector was tuned on seeds below this one.
FIRST_UNSEEN_SEED = 1000

Flags = list[set[int]]


def mean_z(earlier: Sequence[int], value: int) -> bool:
    window = earlier[-14:]
    return abs(value - statistics.fmean(window)) > 3 * statistics.stdev(window)


def median_z(earlier: Sequence[int], value: int) -> bool:
    window = earlier[-30:]
    middle = statistics.median(window)
    spread = 1.4826 * statistics.median(abs(it - middle) for it in window)
    # With no spread it has no score, and is given the benefit of the doubt.
    return spread > 0 and abs(value - middle) > 3 * spread


def flags_of(peer: Callable[[Sequence[int], int], bool], all_series: list[Series]) -> Flags:
    days = range(QUIET_DAYS, DAYS)
    return [{day for day in days if peer(it.counts[:day], it.counts[day])} for it in all_series]


def flags_of_weirline(all_series: list[Series], folder: Path) -> Flags:
    with duckdb.connect(folder / "bench.duckdb") as database:
        for number, series in enumerate(all_series):
            database.execute(
                f"""create view s{number} as
                select timestamp '{START:%Y-%m-%d}' + to_days(day::int - 1) as t,
                    unnest(range(rows))
                from unnest({series.counts}) with ordinality as days (rows, day)"""
            )
    tables = [{"name": f"s{it}"} for it in range(len(all_series))]
    config = {"event_time": "t", "monitors": ["volume"]}
    source = {"name": "series", "schema": "main", "config": config, "tables": tables}
    (folder / "models").mkdir()
    (folder / "models/sources.yml").write_text(json.dumps({"sources": [source]}))
    (folder / "dbt_project.yml").write_text("name: bench\n")
    flags: Flags = [set() for _ in all_series]
    output = {"type": "duckdb", "path": "bench.duckdb", "threads": 2}
    with weirline.Project(folder, output=output) as project:
        project.monitor(now=START + timedelta(QUIET_DAYS))
        for point in project.monitor(now=START + timedelta(DAYS)).points:
            day = (point.bucket_start - START).days
            if point.verdict == "anomaly" and day >= QUIET_DAYS:
                flags[int(point.node_id.rpartition(".s")[2])].add(day)
    return flags


def score(all_series: list[Series], flags: Flags) -> tuple[Counter[str], int]:
    caught: Counter[str] = Counter()
    false_alarms = 0
    for series, flagged in zip(all_series, flags, strict=True):
        caught.update(it.kind for it in series.incidents if flagged & set(it.days[:DAYS_TO_CATCH]))
        false_alarms += len(flagged.difference(*(it.days for it in series.incidents)))
    return caught, false_alarms


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=FIRST_UNSEEN_SEED)
    parser.add_argument("--series", type=int, default=400, help="600 at most")
    args = parser.parse_args()
    all_series = [generate(args.first_seed + it) for it in range(args.series)]
    with tempfile.TemporaryDirectory(prefix="weirline-bench-") as scratch:
        detectors = {"weirline": flags_of_weirline(all_series, Path(scratch))}
    detectors["z-score of 3, 14 days"] = flags_of(mean_z, all_series)
    detectors["Median z-score of 3, 30 days"] = flags_of(median_z, all_series)
    scores = {name: score(all_series, flags) for name, flags in detectors.items()}

    kinds = Counter(sorted(it.kind for series in all_series for it in series.incidents))
    heads = [f"{kind.capitalize()}s, of {count}" for kind, count in kinds.items()]
    print(f"| Detector | Caught, of {kinds.total()} | {' | '.join(heads)} | False alarms |")
    print("|---|" + "--:|" * (len(kinds) + 2))
    for name, (caught, false_alarms) in scores.items():
        cells = [caught.total(), *(caught[it] for it in kinds), false_alarms]
        print(f"| {name} | {' | '.join(map(str, cells))} |")
    (caught, false_alarms), *peers = scores.values()
    return int(
        not all(caught.total() > it[0].total() and 2 * false_alarms <= it[1] for it in peers)
    )


if __name__ == "__main__":
    sys.exit(main())
