"""The verbs that use an earlier command's artifacts, or check a deployment."""

import json
from datetime import UTC, datetime

from dbt_artifacts_parser.parser import parse_sources

import weirline


def test_a_run_is_retried_deferred_to_and_cloned(mill):
    with weirline.Project(mill, target="prod") as production:
        assert not production.snapshot(write_artifacts=True).success
        production.build(exclude="price_history")
        assert [node.status for node in production.retry().results] == ["success"]
        assert production.compat(state=mill / "target").success
    with weirline.Project(mill) as project:
        assert project.ls(select="state:modified", state="target") == []
        assert project.run(selector="keyed", state="target", defer=True, empty=True).success
        assert project.clone_state(select="prices", state="target").success
        counts = "select count(*) from dev.costs union all select count(*) from dev.prices"
        assert sorted(project.show(inline=counts).rows) == [[0], [2]]
        assert project.run_operation(macro="grams", args={"kilos": 2}).value == "2 * 1000"


def test_freshness_is_written_in_dbts_format(mill):
    (mill / "models/carts.sql").write_text("select timestamp '2025-03-01' as loaded_at")
    (mill / "profiles.yml").write_text((mill / "profiles.yml").read_text().replace("dev}", "farm}"))
    with weirline.Project(mill, now=datetime(2025, 3, 1, 2, tzinfo=UTC)) as project:
        project.run(select="carts")
        [age] = project.source_freshness(write_artifacts=True).sources
    assert (age.max_loaded_at, age.age_seconds) == (datetime(2025, 3, 1, tzinfo=UTC), 7200)
    written = parse_sources(json.loads((mill / "target/sources.json").read_text()))
    assert len(written.results) == 2
