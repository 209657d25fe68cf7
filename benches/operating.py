#!/usr/bin/env python3
"""Times what the history adds to a build, and Airflow's DAGs of a large project.

It runs in an environment that has both weirline and Airflow.

Exit status: 0 the history adds under 3%; 1 it does not.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from report import hardware

import weirline

MOST_ADDED = 0.03
REPEATS = 3


def large_project(folder: Path, models: int, *flags: str) -> Path:
    script = Path(__file__).with_name("make_large_project.py")
    command = [sys.executable, str(script), str(folder), f"--models={models}", *flags]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return folder


def history(scratch: Path) -> bool:
    """Two builds differ by more than 3% by chance. So one build is timed from its last node to its
    end, with the history and without, and that is set against the whole."""
    pristine = large_project(scratch / "pristine", 470)
    wholes: dict[str, list[float]] = {"on": [], "off": []}
    tails: dict[str, list[float]] = {"on": [], "off": []}
    heard: list[float] = []
    for number, mode in enumerate([*wholes] * REPEATS):
        folder = shutil.copytree(pristine, scratch / str(number))
        with weirline.Project(folder, env={"WEIRLINE_HISTORY": mode}) as project:
            started = time.perf_counter()
            run = project.build(on_event=lambda _: heard.append(time.perf_counter()))
            ended = time.perf_counter()
            assert run.success and len(project.history().runs) == (mode == "on")
        wholes[mode].append(ended - started)
        tails[mode].append(ended - heard[-1])
    added = statistics.median(tails["on"]) - statistics.median(tails["off"])
    on, off = (statistics.median(it) for it in wholes.values())
    print(f"A build of 470 models takes {on:.2f} s with the history, and {off:.2f} s without.")
    print(f"Recording {len(run.results):,} results adds {added * 1000:.0f} ms: {added / off:.1%}.")
    return added / off < MOST_ADDED


def airflow(scratch: Path) -> None:
    os.environ["AIRFLOW_HOME"] = str(scratch / "airflow")
    from weirline.airflow import load_dags

    folder = large_project(scratch / "large", 4700, "--no-data")
    # Each folder of models gets one of two schedules.
    for number, path in enumerate(sorted({it.parent for it in folder.glob("models/**/*.sql")})):
        for model in path.glob("*.sql"):
            config = f"{{{{ config(run_schedule='{['hourly', 'daily'][number % 2]}') }}}}\n"
            model.write_text(config + model.read_text())
    print(
        "\n| A task for each | Tasks | File | Open and export | Make the DAGs |\n"
        "|---|--:|--:|--:|--:|"
    )
    groupings: list[weirline.TaskGrouping] = ["group", "model"]
    for grouping in groupings:
        started = time.perf_counter()
        export = weirline.Project(folder).airflow_export(group_by=grouping)
        exported = time.perf_counter()
        tasks = sum(len(it.tasks) for it in load_dags(export.output_path).values())
        loading, size = time.perf_counter() - exported, os.path.getsize(export.output_path)
        print(
            f"| {grouping} | {tasks:,} | {size / 1000:.0f} KB "
            f"| {exported - started:.2f} s | {loading:.2f} s |"
        )


def main() -> int:
    with tempfile.TemporaryDirectory(prefix="weirline-bench-") as scratch:
        holds = history(Path(scratch))
        airflow(Path(scratch))
    print(f"\nOn {hardware()}.")
    return int(not holds)


if __name__ == "__main__":
    sys.exit(main())
