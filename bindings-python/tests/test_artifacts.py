"""Other tools read the artifacts of a project that has every kind of resource."""

import json
import shutil
from pathlib import Path

import duckdb
from dbt_artifacts_parser.parser import parse_manifest, parse_run_results

import weirline

PROJECT = Path(__file__).resolve().parents[2] / "tests/fixtures/resources/project"


def test_dbt_artifacts_parser_accepts_every_kind_of_resource_and_result(tmp_path):
    folder = shutil.copytree(PROJECT, tmp_path / "shop")
    with duckdb.connect(folder / "shop.duckdb") as database:
        # The source `billing` stays missing, so that some nodes fail and some are skipped.
        database.execute("create schema raw; create table raw.orders as select 1 id, 5 amount")
    with weirline.Project(folder) as project:
        built = project.build(write_artifacts=True)

    manifest = parse_manifest(json.loads((folder / "target/manifest.json").read_text()))
    kinds = {unique_id.split(".")[0] for unique_id in manifest.nodes}
    assert kinds == {"analysis", "model", "operation", "seed", "snapshot", "test"}
    assert manifest.exposures.keys() == {"exposure.shop.weekly"}
    assert manifest.saved_queries.keys() == {"saved_query.shop.daily"}
    assert (len(manifest.metrics), len(manifest.unit_tests)) == (6, 3)

    results = parse_run_results(json.loads((folder / "target/run_results.json").read_text()))
    assert {node.unique_id for node in results.results} == {node.id for node in built.results}
    statuses = {node.status.value for node in results.results}
    assert statuses == {"success", "pass", "error", "skipped", "no-op"}
