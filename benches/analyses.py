"""Measures the verbs that read SQL: `lineage` beside sqlglot, `check` and `impact`."""

import json
import random
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import checks
from make_large_project import KEYS, MEASURES
from measure import Sample, Tool, WorkNotDoneError

SQLGLOT_LINEAGE = Path(__file__).resolve().with_name("sqlglot_lineage.py")
SAMPLED_MODELS = 100


def repeated(
    tool: Tool, project: Path, arguments: list[str], check: Callable[[Any], None]
) -> list[Sample]:
    """`check` gets the document that each run prints."""
    samples = []
    for _ in range(tool.repeats):
        samples.append(tool.run(project, *arguments, "--format", "json"))
        check(json.loads(tool.log.read_text().splitlines()[-1]))
    return samples


def lineage(tool: Tool, project: Path) -> list[Sample]:
    def check(result: Any) -> None:
        columns = (it for it in result["entries"] if it["resource_type"] == "model")
        traced = sum(bool(it["column"] and it["links"] and not it["unknown"]) for it in columns)
        expected = len(checks.model_names(project)) * len(KEYS + MEASURES)
        checks.expect("traced columns", traced, expected)

    samples = repeated(tool, project, ["lineage"], check)
    shutil.rmtree(project / "target", ignore_errors=True)
    tool.run(project, "compile", "--resource-type", "model")  # for sqlglot to read
    return samples


def lineage_with_sqlglot(tool: Tool, project: Path) -> list[Sample]:
    """The time of a sample of the models, scaled to all of them."""
    models = sorted((project / "target/compiled").rglob("*.sql"))
    checks.expect("compiled models", len(models), len(checks.model_names(project)))
    sample = random.Random(1).sample(models, min(SAMPLED_MODELS, len(models)))
    report = tool.scratch / "sqlglot.txt"
    arguments = [str(path) for path in [SQLGLOT_LINEAGE, report, *sample]]
    samples = []
    for _ in range(tool.repeats):
        process = tool.run(project, *arguments, program=Path(sys.executable))
        seconds = float(report.read_text()) * len(models) / len(sample)
        samples.append(Sample(seconds, process.peak_bytes))
    return samples


def check(tool: Tool, project: Path) -> list[Sample]:
    def is_clean(result: Any) -> None:
        checks.expect("findings", result["findings"], [])

    return repeated(tool, project, ["check"], is_clean)


def commit(project: Path) -> None:
    if (project / ".git").exists():
        return
    (project / ".gitignore").write_text("target\nlogs\n*.duckdb*\n")
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for command in [["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Start"]]:
        subprocess.run(["git", *identity, *command], cwd=project, check=True, capture_output=True)


def impact_of(pattern: str, old: str, new: str) -> Callable[[Tool, Path], list[Sample]]:
    """Replaces a text in the files that match, for the time of the measurement."""

    def check(result: Any) -> None:
        # An edit to a column that a model computes and does not return is cosmetic.
        kinds = {it["change"] for it in result["changed"]} - {"cosmetic"}
        checks.expect("kinds of change", kinds, {"breaking"})
        if not result["affected"] or any(it["unknown"] for it in result["affected"]):
            raise WorkNotDoneError("the change was not traced to the columns that it affects")

    def measure(tool: Tool, project: Path) -> list[Sample]:
        commit(project)
        texts = {path: path.read_text() for path in project.glob(pattern)}
        try:
            for path, text in texts.items():
                path.write_text(text.replace(old, new))
            return repeated(tool, project, ["impact", "--base", "HEAD"], check)
        finally:
            for path, text in texts.items():
                path.write_text(text)

    return measure
