"""Times `parse` of an existing project where it lies, with the artifacts in a scratch folder."""

import json
import shutil
from pathlib import Path

from measure import Sample, Tool, WorkNotDoneError
from report import Comparison
from works import Faster, Work

TIMES_FASTER_THAN_DBT_1 = 30


def target_folder(tool: Tool) -> Path:
    return tool.scratch / "target"


def parse(tool: Tool, project: Path) -> list[Sample]:
    samples = []
    for _ in range(tool.repeats):
        shutil.rmtree(target_folder(tool), ignore_errors=True)  # it holds dbt's cache
        samples.append(tool.run(project, "parse", "--target-path", str(target_folder(tool))))
    return samples


def parsed_ids(tool: Tool) -> set[str]:
    """What the last run put in its manifest."""
    path = target_folder(tool) / "manifest.json"
    if not path.exists():
        raise WorkNotDoneError("manifest.json was not written")
    manifest = json.loads(path.read_bytes())
    return {*manifest["nodes"], *manifest["sources"]}


def compare(project: Path, weirline: Tool, dbt: Tool) -> Comparison:
    ours, our_ids = parse(weirline, project), parsed_ids(weirline)
    theirs, their_ids = parse(dbt, project), parsed_ids(dbt)
    if odd := sorted(our_ids ^ their_ids):
        raise WorkNotDoneError(f"{len(odd)} nodes are in only one manifest, such as {odd[0]}")
    work = Work(f"Cold `parse` of {project.name}", parse, parse, Faster(TIMES_FASTER_THAN_DBT_1))
    models = sum(unique_id.startswith("model.") for unique_id in our_ids)
    return Comparison(work, models, ours, theirs)
