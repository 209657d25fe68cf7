#!/usr/bin/env python3
"""Measure weirline beside dbt on a generated project, and print a Markdown table.

Exit status: 0 every target holds; 1 one is missed; 2 a run failed or left work undone.
Needs Linux and the `duckdb` package. `make bench` sets everything up and calls this.
"""

import argparse
import random
import shutil
import sys
import tempfile
from pathlib import Path

import checks
import make_large_project
from measure import Tool, WorkNotDoneError
from report import Comparison, markdown
from works import WORKS, Work, pristine_data

FEWEST_MODELS = 20  # the generator's smallest project


def existing_file(text: str) -> Path:
    path = Path(text).absolute()  # not resolved: a virtual environment's python is a link
    if not path.is_file():
        raise argparse.ArgumentTypeError(f"no such file: {text}")
    return path


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--weirline", type=existing_file, required=True, help="the weirline binary")
    add("--python", type=existing_file, default=sys.executable, help="one that has weirline")
    add("--dbt", type=existing_file, required=True, help="the dbt 2.0 binary")
    add("--libduckdb", type=existing_file, required=True, help="libduckdb.so, for both tools")
    add("--work", choices=WORKS, action="append", help="repeatable; default: all")
    add("--models", type=positive, default=4700, help="default: 4700; `build` takes a tenth")
    add("--repeats", type=positive, default=5, help="runs of weirline; default: 5")
    add("--dbt-repeats", type=positive, default=3, help="runs of dbt; default: 3")
    return parser.parse_args()


def generate(scratch: Path, models: int) -> Path:
    """The project of that size, written on first use."""
    project = scratch / f"bank-{models}"
    if not project.exists():
        sources = make_large_project.write_project(project, models, random.Random(1))
        make_large_project.write_data(project, sources, checks.ROWS)
        (project / "bank.duckdb").rename(pristine_data(project))
    return project


def compare(work: Work, project: Path, weirline: Tool, dbt: Tool) -> Comparison:
    print(f"{work.title}: weirline", file=sys.stderr)
    ours = work.ours(weirline, project)
    print(f"{work.title}: dbt", file=sys.stderr)
    theirs = work.theirs(dbt, project)
    return Comparison(work, len(checks.model_names(project)), ours, theirs)


def main() -> int:
    args = parse_arguments()
    weirline = Tool(args.weirline, args.python, args.libduckdb, args.repeats)
    dbt = Tool(args.dbt, None, args.libduckdb, args.dbt_repeats)
    scratch = Path(tempfile.mkdtemp(prefix="weirline-bench-"))

    comparisons = []
    for name in args.work or WORKS:
        work = WORKS[name]
        project = generate(scratch, max(FEWEST_MODELS, round(args.models * work.share_of_models)))
        try:
            comparisons.append(compare(work, project, weirline, dbt))
        except WorkNotDoneError as error:
            print(markdown(comparisons))
            print(f"{name}: {error}\nThe project is kept in {project}", file=sys.stderr)
            return 2

    shutil.rmtree(scratch)
    print(markdown(comparisons))
    return 0 if all(comparison.holds for comparison in comparisons) else 1


if __name__ == "__main__":
    sys.exit(main())
