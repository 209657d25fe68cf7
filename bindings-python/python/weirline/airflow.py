"""Airflow 3 DAGs from the file of `weirline airflow export`. Making them reads no project.

globals().update(load_dags(Path(__file__).with_suffix(".json")))
"""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from airflow.sdk import DAG, BaseOperator, BaseSensorOperator

import weirline

_FORMAT = 1
_BEGIN, _FINISH = "weirline-begin", "weirline-finish"
# Airflow needs a start, and without `catchup` makes no run for the time since.
_START = datetime(2020, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class _Site:
    """How a task opens the project."""

    folder: str
    options: Mapping[str, Any]

    def open(self) -> weirline.Project:
        return weirline.Project(self.folder, **self.options)


def _now(context: Any) -> datetime:
    """A run that was triggered by hand may have no logical date."""
    now: datetime = context.get("logical_date") or context["dag_run"].run_after
    return now


def _check(results: Sequence[weirline.NodeResult]) -> None:
    failed = [it for it in results if it.status not in ("success", "pass", "warn", "no_op")]
    if failed:
        raise RuntimeError("\n".join(f"{it.name}: {it.status}: {it.message}" for it in failed))


class BeginOperator(BaseOperator):
    """Begins the run, and hands its ticket to the other tasks."""

    def __init__(self, *, site: _Site, selection: Mapping[str, Any], **arguments: Any) -> None:
        super().__init__(**arguments)
        self.site, self.selection = site, selection

    def execute(self, context: Any) -> str:
        with self.site.open() as project:
            begun = project.begin_run(now=_now(context), **self.selection)
        _check(begun.hooks)
        return begun.ticket


class BuildOperator(BaseOperator):
    """Builds some nodes with their tests, in the worker's own process."""

    def __init__(self, *, site: _Site, nodes: Sequence[str], **arguments: Any) -> None:
        super().__init__(do_xcom_push=False, **arguments)
        self.site, self.nodes = site, nodes
        self.cancel: weirline.Cancel | None = None

    def execute(self, context: Any) -> None:
        ticket, self.cancel = context["ti"].xcom_pull(task_ids=_BEGIN), weirline.Cancel()
        with self.site.open() as project:
            _check(project.run_nodes(ticket=ticket, nodes=self.nodes, cancel=self.cancel).results)

    def on_kill(self) -> None:
        if self.cancel:
            self.cancel.cancel()


class BuiltSensor(BaseSensorOperator):
    """Waits until a node of another schedule has been built since that schedule's last tick."""

    def __init__(self, *, site: _Site, nodes: Sequence[str], **arguments: Any) -> None:
        super().__init__(**arguments)
        self.site, self.nodes = site, nodes

    def poke(self, context: Any) -> bool:
        with self.site.open() as project:
            due = set(project.due(select="*", now=_now(context))).intersection(self.nodes)
        self.log.info("Waiting for: %s", ", ".join(sorted(due)) or "nothing")
        return not due


class FinishOperator(BaseOperator):
    """Ends the run, whatever has become of its tasks. It fails unless all have succeeded."""

    def __init__(self, *, site: _Site, **arguments: Any) -> None:
        super().__init__(do_xcom_push=False, **arguments)
        self.site = site

    def execute(self, context: Any) -> None:
        with self.site.open() as project:
            run = project.finish_run(ticket=context["ti"].xcom_pull(task_ids=_BEGIN))
        _check(run.results)
        if not run.success:
            raise RuntimeError("some tasks have not run")


def load_dags(
    path: str | os.PathLike[str],
    *,
    project_dir: str | os.PathLike[str] | None = None,
    project_options: Mapping[str, Any] | None = None,
    wait_timeout: timedelta = timedelta(hours=6),
    **dag_arguments: Any,
) -> dict[str, DAG]:
    """Makes a DAG for each schedule, and gives them by id.

    Args:
        path: The file that `weirline airflow export` wrote.
        project_dir: The project's folder on the workers. By default where it lay from that file.
        project_options: Keywords of `weirline.Project`, such as `profiles_dir`. The `target` is by
            default that of the export.
        wait_timeout: How long a task waits for a parent of another schedule.
        dag_arguments: Keywords of `DAG`, such as `default_args`.
    """
    export = json.loads(Path(path).read_text(encoding="utf-8"))
    if export.get("format") != _FORMAT:
        raise ValueError(f"this weirline cannot read {path}: run `weirline airflow export` again")
    folder = project_dir or os.path.normpath(Path(path).absolute().parent / export["project_dir"])
    site = _Site(os.fspath(folder), {"target": export["target"], **(project_options or {})})
    defaults = {"start_date": _START, "catchup": False, "max_active_runs": 1, "tags": {"weirline"}}
    # One process at a time can open a DuckDB file.
    defaults |= {"max_active_tasks": 1} if export["one_writer"] else {}
    dags = {}
    for exported in export["dags"]:
        with DAG(exported["id"], schedule=exported["cron"], **defaults | dag_arguments) as dag:
            _add_tasks(exported["tasks"], site, export["selection"], wait_timeout)
        dags[dag.dag_id] = dag
    return dags


def _add_tasks(
    tasks: Sequence[Any], site: _Site, selection: Mapping[str, Any], wait_timeout: timedelta
) -> None:
    nodes = [node for task in tasks for node in task["nodes"]]
    begin = BeginOperator(task_id=_BEGIN, site=site, selection={**selection, "tasks": nodes})
    builds = [BuildOperator(task_id=it["id"], site=site, nodes=it["nodes"]) for it in tasks]
    sensors: dict[tuple[str, ...], BuiltSensor] = {}
    for task, build in zip(tasks, builds, strict=True):
        build.set_upstream([builds[it] for it in task["parents"]] or begin)
        if waits := tuple(task["waits"]):
            if waits not in sensors:
                name = f"wait-{task['id']}"
                sensors[waits] = BuiltSensor(
                    task_id=name, site=site, nodes=waits, mode="reschedule", timeout=wait_timeout
                )
                begin.set_downstream(sensors[waits])
            build.set_upstream(sensors[waits])
    FinishOperator(task_id=_FINISH, site=site, trigger_rule="all_done").set_upstream(builds)
