"""Real Airflow loads the example's DAGs and runs them."""

import os
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest

import weirline


@pytest.fixture
def airflow(bank, tmp_path):
    programs = Path(os.environ["WEIRLINE_TEST_AIRFLOW"])
    env = {
        "PATH": f"{programs}:{os.environ['PATH']}",
        "HOME": str(tmp_path),
        "PYTHONPATH": str(Path(weirline.__file__).parents[1]),
        "AIRFLOW__CORE__DAGS_FOLDER": str(bank / "dags"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "SCARF_ANALYTICS": "false",
    }

    def run(*arguments):
        command = [programs / "airflow", *arguments]
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=280)

    assert run("db", "migrate").returncode == 0
    return run


def test_the_example_runs_and_a_failure_fails_its_dag(bank, airflow):
    with weirline.Project(bank, target="prod") as project:
        hourly = {dag.id: dag for dag in project.airflow_export().dags}["bank_hourly"]
        assert "base_payments" in [task.id for task in hourly.tasks]
        project.airflow_export(output_path=bank / "dags/bank.json", group_by="group")
        for dag in ["bank_hourly", "bank_daily"]:
            done = airflow("dags", "test", dag, "2026-01-20")
            assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
        assert "wait-models.marts" in done.stdout + done.stderr
        runs = project.history().runs
        logical = datetime(2026, 1, 20, tzinfo=UTC)
        assert [(it.status, it.logical_time) for it in runs] == [("success", logical)] * 2
        # An exposure has nothing to run, and so no task.
        ran = [
            it.node_id
            for run in runs
            for it in project.history(invocation=run.invocation_id).results
        ]
        assert sorted(ran) == sorted(it.id for it in project.plan() if it.type != "exposure")
        assert project.verify().success

        (bank / "tests/closed_accounts_are_empty.sql").write_text(
            "select * from {{ ref('account_balances') }}"
        )
        assert airflow("dags", "test", "bank_daily", "2026-01-20T00:30:00").returncode == 1
        assert project.history().runs[0].status == "failure"
