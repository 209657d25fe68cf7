"""Each verb gives typed results, from a real DuckDB."""

import dataclasses
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from threading import Barrier

import pytest
from dbt_artifacts_parser.parser import parse_manifest, parse_run_results

import weirline


def rows(project, sql):
    return project.show(inline=sql, limit=-1).rows


def test_ls_gives_nodes(project):
    [node] = project.ls(select="tag:daily", resource_types=["model"])
    assert isinstance(node, weirline.Node)
    assert (node.id, node.type, node.path) == ("model.shop.orders", "model", "models/orders.sql")
    assert node.config["meta"] == {"owning_team": "sales"}
    assert node.columns == [weirline.Column(name="id", data_type="integer", description="")]
    assert node.depends_on == ["seed.shop.raw_orders"]


def test_graph_can_be_walked(project):
    graph = project.graph(select=["+revenue"], exclude_resource_types=["test"])
    seed, orders, revenue = "seed.shop.raw_orders", "model.shop.orders", "model.shop.revenue"
    assert graph.order == [seed, orders, revenue]
    assert set(graph.edges) == {(seed, orders), (orders, revenue)}
    assert (graph.parents[orders], graph.children[orders]) == ([seed], [revenue])
    assert graph.nodes[revenue].name == "revenue"


def test_build_gives_a_result_and_events_for_each_node(project):
    events = []
    result = project.build(on_event=events.append)

    assert result.success
    assert [node.status for node in result.results].count("success") == 4
    assert result.results[0].name == "raw_orders"
    assert result.results[0].started_at.tzinfo == UTC
    assert rows(project, "select * from {{ ref('revenue') }}") == [["north", 60]]

    [started] = [event for event in events if isinstance(event, weirline.RunStartedEvent)]
    assert (started.kind, started.total) == ("run_started", 5)
    finished = [event.result for event in events if isinstance(event, weirline.NodeFinishedEvent)]
    assert finished == result.results


def test_seed_run_and_test_each_do_their_part(project):
    assert [node.type for node in project.seed().results] == ["seed"]
    assert [node.type for node in project.run().results] == ["model"] * 3
    assert [(node.status, node.failures) for node in project.test().results] == [("pass", 0)]


def test_results_are_frozen_picklable_and_readable(project):
    result = project.build()
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.success = False
    assert pickle.loads(pickle.dumps(result)) == result
    assert repr(result).startswith("RunResult(success=True, cancelled=False")
    assert "name='raw_orders', type='seed', status='success'" in repr(result.results[0])


def test_a_failed_node_is_a_result(folder):
    (folder / "models/orders.sql").write_text("select no_such_column")
    with weirline.Project(folder) as project:
        result = project.run(select="orders revenue")
    assert not result.success
    assert [node.status for node in result.results] == ["error", "skipped"]
    assert result.results[0].error.code == "warehouse"


def test_unsaved_files_hold_for_one_call(project):
    files = {"models/draft.sql": "select range as n from range(10)"}
    preview = project.show(select="draft", files=files, limit=2)
    assert ([column.name for column in preview.columns], preview.rows) == (["n"], [[0], [1]])

    [edited] = project.compile(select="revenue", files={"models/revenue.sql": "select 1"})
    assert edited.sql == "select 1"
    assert "sum(amount)" in project.compile(select="revenue")[0].sql
    assert "draft" not in [node.name for node in project.ls()]


@pytest.mark.parametrize("incremental", [True, False])
def test_either_incremental_branch_compiles_without_a_warehouse(project, folder, incremental):
    [node] = project.compile(select="order_log", incremental=incremental)
    assert ("max(id)" in node.sql) == incremental
    assert not (folder / "shop.duckdb").exists()


def test_reload_sees_edits(project, folder):
    (folder / "models/revenue.sql").write_text("select 2")
    assert "sum(amount)" in project.compile(select="revenue")[0].sql
    project.reload()
    assert project.compile(select="revenue")[0].sql == "select 2"


def test_two_projects_build_at_once_with_their_own_env_and_vars(folder):
    both_started = Barrier(2, timeout=120)

    def meet(event):
        if event.kind == "run_started":
            both_started.wait()

    def build(region, min_amount):
        env = {"SHOP_DB": folder / f"{region}.duckdb", "SHOP_REGION": region}
        with weirline.Project(folder, env=env, vars={"min_amount": min_amount}) as project:
            assert project.build(on_event=meet).success
            return rows(project, "select * from {{ ref('revenue') }}")

    with ThreadPoolExecutor(2) as threads:
        totals = list(threads.map(build, ["east", "west"], [20, 30]))
    assert totals == [[["east", 50]], [["west", 30]]]


def test_artifacts_are_written_on_request_in_dbts_format(project, folder):
    project.build()
    assert not (folder / "target").exists()

    result = project.build(write_artifacts=True)
    manifest = parse_manifest(json.loads((folder / "target/manifest.json").read_text()))
    results = parse_run_results(json.loads((folder / "target/run_results.json").read_text()))
    assert {node.unique_id for node in results.results} == {node.id for node in result.results}
    assert manifest.nodes.keys() == {node.id for node in result.results}


def test_the_example_builds(bank):
    well = ("success", "pass", "no_op")
    now = datetime(2030, 1, 1, tzinfo=UTC)
    with weirline.Project(bank, now=now) as project:
        result = project.build(write_artifacts=True)
        assert [node for node in result.results if node.status not in well] == []
        assert len(project.show(select="account_balances", limit=3).rows) == 3
    manifest = parse_manifest(json.loads((bank / "target/manifest.json").read_text()))
    assert "model.bank.account_balances" in manifest.nodes


def test_init_debug_and_clean_need_no_loaded_project(tmp_path):
    folder = tmp_path / "fresh"
    assert "dbt_project.yml" in weirline.Project.init(folder).paths
    assert weirline.Project.debug(folder).success
    with weirline.Project(folder) as project:
        assert project.parse(write_artifacts=True).counts["model"] > 0
    assert weirline.Project.clean(folder).paths == ["target"]
    assert not (folder / "target").exists()


def test_diff_gives_counts_and_samples(project):
    project.build(vars={"min_amount": 20})
    diff = project.diff(a="raw_orders", b="orders", key=["id"], exclude_columns=["region"])
    assert (diff.equal, diff.matching, diff.a.only_here) == (False, 2, 1)
    [row] = diff.samples
    assert (row.kind, row.a, row.b) == ("only_a", {"id": "1", "amount": "10"}, None)


def test_new_base_event_writes_a_model_that_builds(project):
    event = """select 1 as id, date '2020-01-01' as loaded_at, '{"x": 7}' as payload"""
    project.query(f"create table clicks as {event}")
    made = project.new_base_event(table="main.clicks")
    project.reload()
    assert project.build(select=made.name).success
    assert rows(project, "select x from base_clicks") == [[7]]


def test_check_gives_findings_and_a_report(folder, project):
    assert project.check().findings == []
    (folder / "models/wrong.sql").write_text("select gone from {{ ref('orders') }}")
    project.reload()
    result = project.check(format="gitlab")
    [finding] = result.findings
    assert (result.success, finding.rule, finding.severity) == (False, "missing_column", "error")
    assert json.loads(result.report)[0]["fingerprint"] == finding.fingerprint
