#!/usr/bin/env python3
"""Measure weirline beside dbt on a generated project, and print a Markdown table.

With --project, it measures `parse` of that project beside dbt 1.x. Its profiles.yml must lie
beside dbt_project.yml, and its packages must be installed. No run can reach the network.

Exit status: 0 every target holds; 1 one is missed; 2 a run failed or left work undone.
Needs Linux and the `duckdb` package. `make bench` sets everything up and calls this.
"""

import argparse
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import checks
import given_project
import make_large_project
from measure import Tool, WorkNotDoneError
from report import Comparison, markdown, row
from works import WORKS, Faster, Work, pristine_data

FEWEST_MODELS = 20  # the generator's smallest project


def existing_file(text: str) -> Path:
    path = Path(text).absolute()  # not resolved: a virtual environment's python is a link
    if not path.is_file():
        raise argparse.ArgumentTypeError(f"no such file: {text}")
    return path


def project_folder(text: str) -> Path:
    return existing_file(f"{text}/dbt_project.yml").parent.resolve()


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
    add("--dbt", type=existing_file, required=True, help="dbt 2.0, or 1.x with --project")
    add("--libduckdb", type=existing_file, required=True, help="libduckdb.so, for both tools")
    what = parser.add_mutually_exclusive_group().add_argument
    what("--work", choices=WORKS, action="append", help="repeatable; default: all")
    what("--project", type=project_folder, help="time `parse` of this project instead")
    add("--models", type=positive, default=4700, help="default: 4700; some works scale it by 10")
    add("--repeats", type=positive, default=5, help="runs of weirline; default: 5")
    add(
        "--dbt-repeats",
        type=positive,
        default=3,
        help="of dbt, and long runs; default: 3",
    )
    return parser.parse_args()


def generate(scratch: Path, models: int) -> Path:
    """The project of that size, written on first use."""
    project = scratch / f"bank-{models}"
    if not project.exists():
        sources = make_large_project.write_project(project, models, random.Random(1))
        make_large_project.write_data(project, sources, checks.ROWS)
        (project / "bank.duckdb").rename(pristine_data(project))
    return project


def compare(work: Work, models: int, weirline: Tool, dbt: Tool) -> Comparison:
    def project_of(share: float) -> Path:
        return generate(weirline.scratch, max(FEWEST_MODELS, round(models * share)))

    project = project_of(work.share_of_models)
    if work.theirs and isinstance(work.target, Faster):
        ours, theirs = work.ours(weirline, project), work.theirs(dbt, project)
    else:
        # The two sides are close, so they take turns: a machine's speed drifts.
        once, ours, theirs = replace(weirline, repeats=1), [], []
        for _ in range(dbt.repeats):
            ours += work.ours(once, project)
            if work.theirs:
                theirs += work.theirs(once, project)
            else:
                theirs += work.ours(weirline, project_of(work.share_of_models / 10))
    return Comparison(work, len(checks.model_names(project)), ours, theirs)


def measured(args: argparse.Namespace, scratch: Path) -> Iterator[Comparison]:
    weirline = Tool(args.weirline, args.python, args.libduckdb, args.repeats, scratch)
    dbt = Tool(args.dbt, None, args.libduckdb, args.dbt_repeats, scratch)
    if args.project:
        yield given_project.compare(args.project, weirline, dbt)
        return
    for name in args.work or WORKS:
        yield compare(WORKS[name], args.models, weirline, dbt)


def main() -> int:
    args = parse_arguments()
    scratch = Path(tempfile.mkdtemp(prefix="weirline-bench-"))

    comparisons = []
    try:
        for comparison in measured(args, scratch):
            print(row(comparison), file=sys.stderr)
            comparisons.append(comparison)
    except WorkNotDoneError as error:
        print(markdown(comparisons))
        print(f"{error}\nThe files are kept in {scratch}", file=sys.stderr)
        return 2

    shutil.rmtree(scratch)
    print(markdown(comparisons))
    return 0 if all(comparison.holds for comparison in comparisons) else 1


if __name__ == "__main__":
    sys.exit(main())
