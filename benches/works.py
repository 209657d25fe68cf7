"""The works that are measured, and their targets. To add one, add a function and a `Work`."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import analyses
import checks
import edit_loop
from measure import Sample, Tool, WorkNotDoneError

Measurement = Callable[[Tool, Path], list[Sample]]

DBT_FASTEST_MODE = ["--partial-parse", "--partial-load", "--no-write-json"]
EDITS_PER_REPEAT = 3  # edits are quick, so they are noisier and more of them are affordable


@dataclass(frozen=True)
class Work:
    title: str
    ours: Measurement
    theirs: Measurement
    times_faster: float
    under_megabytes: int | None = None
    share_of_models: float = 1


def forget(project: Path) -> None:
    """Remove all that an earlier run left, apart from the database."""
    if (project / "target").exists():
        shutil.rmtree(project / "target")


def cold(verb: str, check: Callable[[Path], None]) -> Measurement:
    """Run `verb` with no cache, on a fresh copy of the data each time."""

    def measure(tool: Tool, project: Path) -> list[Sample]:
        samples = []
        for _ in range(tool.repeats):
            forget(project)
            restore_data(project)
            samples.append(tool.run(project, verb))
            check(project)
        return samples

    return measure


def pristine_data(project: Path) -> Path:
    return project.with_suffix(".duckdb")


def restore_data(project: Path) -> None:
    (project / "bank.duckdb.wal").unlink(missing_ok=True)
    shutil.copyfile(pristine_data(project), project / "bank.duckdb")


def edited_model(project: Path) -> Path:
    return next(project.glob("models/mart/*/*/mart_00000.sql"))


def edit_in_loaded_project(tool: Tool, project: Path) -> list[Sample]:
    forget(project)
    restore_data(project)
    report = tool.scratch / "edits.json"
    count = 1 + tool.repeats * EDITS_PER_REPEAT
    arguments = [edit_loop.__file__, str(edited_model(project)), str(count), str(report)]
    process = tool.run(project, *arguments, program=tool.python)
    _warm_up, *times = json.loads(report.read_text())
    return [Sample(seconds, process.peak_bytes) for seconds in times]


def edit_with_dbt(tool: Tool, project: Path) -> list[Sample]:
    forget(project)
    restore_data(project)
    model = edited_model(project)
    output = project / "target/compiled/bank" / model.relative_to(project)
    samples = []
    for condition in edit_loop.edits(model, 1 + tool.repeats * EDITS_PER_REPEAT):
        samples.append(tool.run(project, "compile", "-s", model.stem, *DBT_FASTEST_MODE))
        if not output.exists() or condition not in output.read_text():
            raise WorkNotDoneError(f"the compiled SQL of {model.stem} lacks `{condition}`")
    return samples[1:]  # the first run fills dbt's cache


WORKS = {
    "parse": Work(
        "Cold `parse`, manifest.json written",
        ours=cold("parse", checks.parsed),
        theirs=cold("parse", checks.parsed),
        times_faster=12,
        under_megabytes=350,
    ),
    "compile": Work(
        "Cold `compile`, files written",
        ours=cold("compile", checks.compiled),
        theirs=cold("compile", checks.compiled),
        times_faster=10,
    ),
    "edit": Work(
        "Edit a model, `reload()`, `compile` it",
        ours=edit_in_loaded_project,
        theirs=edit_with_dbt,
        times_faster=20,
    ),
    "build": Work(
        "`build`",
        ours=cold("build", checks.built),
        theirs=cold("build", checks.built),
        times_faster=2,
        share_of_models=0.1,
    ),
    "lineage": Work(
        "`lineage` of every column, against sqlglot",
        ours=analyses.lineage,
        theirs=analyses.lineage_with_sqlglot,
        times_faster=20,
    ),
    "check": Work(
        "`check`, against `parse`",
        ours=analyses.check,
        theirs=cold("parse", checks.parsed),
        times_faster=2,
    ),
    "impact": Work(
        "`impact` of an edit to one base model, against `parse`",
        ours=analyses.impact_of("models/base/*/*/base_00000.sql", "'m00'", "'m01'"),
        theirs=cold("parse", checks.parsed),
        times_faster=2,
    ),
    "impact-wide": Work(
        "`impact` of an edit to a macro, against `parse`",
        ours=analyses.impact_of("macros/*.sql", "/ 100", "/ 1000"),
        theirs=cold("parse", checks.parsed),
        times_faster=2,
    ),
}
