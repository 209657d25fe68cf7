"""The works that are measured, and their targets. To add one, add a function and a `Work`."""

import json
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import analyses
import checks
import edit_loop
import make_large_project
import raw_build
from measure import Sample, Tool, WorkNotDoneError

Measurement = Callable[[Tool, Path], list[Sample]]

DBT_FASTEST_MODE = ["--partial-parse", "--partial-load", "--no-write-json"]
SOURCES_PER_MODEL = dict(make_large_project.LAYERS)["base"]
EDITS_PER_REPEAT = 3  # edits are quick, so they are noisier and more of them are affordable


@dataclass(frozen=True)
class Faster:
    times: float
    under_megabytes: int | None = None


@dataclass(frozen=True)
class Within:
    times: float
    also_in_memory: bool = False


@dataclass(frozen=True)
class Work:
    title: str
    ours: Measurement
    theirs: Measurement | None  # None: the peer is weirline itself, with a tenth of the models
    target: Faster | Within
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


def listing(verb: str, nodes_per_model: float) -> Measurement:
    """Run a verb that prints an entry for each node."""

    def measure(tool: Tool, project: Path) -> list[Sample]:
        expected, samples = round(len(checks.model_names(project)) * nodes_per_model), []
        for _ in range(tool.repeats):
            forget(project)
            restore_data(project)
            samples.append(tool.run(project, verb, "--quiet", "--format", "json"))
            checks.expect(f"nodes of `{verb}`", len(json.loads(tool.log.read_text())), expected)
        return samples

    return measure


def straight_to_duckdb(tool: Tool, project: Path) -> list[Sample]:
    """It follows weirline's `build`, whose manifest holds the SQL."""
    report, samples = tool.scratch / "seconds.txt", []
    arguments = ["target/manifest.json", str(make_large_project.THREADS), str(report)]
    for _ in range(tool.repeats):
        restore_data(project)
        process = tool.run(project, raw_build.__file__, *arguments, program=Path(sys.executable))
        checks.filled(project)
        samples.append(Sample(float(report.read_text()), process.peak_bytes))
    return samples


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


def edit_and_compile(*flags: str) -> Measurement:
    """Each edit is compiled by a new process."""

    def measure(tool: Tool, project: Path) -> list[Sample]:
        forget(project)
        restore_data(project)
        model = edited_model(project)
        output = project / "target/compiled/bank" / model.relative_to(project)
        samples = []
        for condition in edit_loop.edits(model, 1 + tool.repeats * EDITS_PER_REPEAT):
            samples.append(tool.run(project, "compile", "-s", model.stem, *flags))
            if not output.exists() or condition not in output.read_text():
                raise WorkNotDoneError(f"the compiled SQL of {model.stem} lacks `{condition}`")
        return samples[1:]  # the first run fills dbt's cache

    return measure


def at_scale(verb: str, measurement: Measurement) -> Work:
    title = f"`{verb}`, against a tenth of the models"
    return Work(title, measurement, None, Within(12, also_in_memory=True), share_of_models=10)


WORKS = {
    "parse": Work(
        "Cold `parse`, manifest.json written",
        ours=cold("parse", checks.parsed),
        theirs=cold("parse", checks.parsed),
        target=Faster(25, under_megabytes=250),
    ),
    "compile": Work(
        "Cold `compile`, files written",
        ours=cold("compile", checks.compiled),
        theirs=cold("compile", checks.compiled),
        target=Faster(15),
    ),
    "edit-anew": Work(
        "Edit a model, `compile -s` it in a new process",
        ours=edit_and_compile(),
        theirs=edit_and_compile(*DBT_FASTEST_MODE),
        target=Faster(3),
    ),
    "edit": Work(
        "Edit a model, `reload()`, `compile` it",
        ours=edit_in_loaded_project,
        theirs=edit_and_compile(*DBT_FASTEST_MODE),
        target=Faster(50),
    ),
    "build": Work(
        "`build`",
        ours=cold("build", checks.built),
        theirs=cold("build", checks.built),
        target=Faster(2),
        share_of_models=0.1,
    ),
    "build-raw": Work(
        "`build`, against its SQL sent straight to DuckDB",
        ours=cold("build", checks.built),
        theirs=straight_to_duckdb,
        target=Within(1.2),
        share_of_models=0.1,
    ),
    "lineage": Work(
        "`lineage` of every column, against sqlglot",
        ours=analyses.lineage,
        theirs=analyses.lineage_with_sqlglot,
        target=Faster(20),
    ),
    "check": Work(
        "`check`, against `parse`",
        ours=analyses.check,
        theirs=cold("parse", checks.parsed),
        target=Faster(2),
    ),
    "impact": Work(
        "`impact` of an edit to one base model, against `parse`",
        ours=analyses.impact_of("models/base/*/*/base_00000.sql", "'m00'", "'m01'"),
        theirs=cold("parse", checks.parsed),
        target=Faster(2),
    ),
    "impact-wide": Work(
        "`impact` of an edit to a macro, against `parse`",
        ours=analyses.impact_of("macros/*.sql", "/ 100", "/ 1000"),
        theirs=cold("parse", checks.parsed),
        target=Faster(2),
    ),
    "scale-parse": at_scale("parse", cold("parse", checks.parsed)),
    "scale-compile": at_scale("compile", cold("compile", checks.compiled)),
    "scale-ls": at_scale("ls", listing("ls", 1 + checks.TESTS_PER_MODEL + SOURCES_PER_MODEL)),
    "scale-plan": at_scale("plan", listing("plan", 1 + checks.TESTS_PER_MODEL)),
    "scale-build": Work(
        "`build`, against a tenth of the models",
        ours=cold("build", checks.built),
        theirs=None,
        target=Within(12),
    ),
}
