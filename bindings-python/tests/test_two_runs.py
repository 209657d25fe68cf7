"""Two runs of the same nodes on one DuckDB file give the rows of one."""

import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import ledger
import weirline


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    contents = {}
    with weirline.Project(ledger.copy(tmp_path_factory.mktemp("alone") / "ledger")) as project:
        for day in (1, 2):
            ledger.build(project, day)
            contents[day] = ledger.contents(project)
    return contents


def test_two_processes_take_turns(undisturbed, tmp_path):
    folder = ledger.copy(tmp_path / "ledger")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with weirline.Project(folder) as project:
        for day in (1, 2):
            both = [subprocess.Popen(ledger.command(day), cwd=folder, **pipes) for _ in "12"]
            said = [it.communicate()[0] for it in both]
            assert [it.returncode for it in both] == [0, 0], said
            assert ledger.contents(project) == undisturbed[day]
            assert ledger.tables(project) == sorted(ledger.NODES)
            results = json.loads((folder / "target/run_results.json").read_text())["results"]
            assert [it["status"] for it in results] == ["success"] * len(ledger.NODES)


def test_of_two_threads_one_writes_each_node_and_the_other_may_be_refused(undisturbed, tmp_path):
    together = threading.Barrier(2)

    def build(day):
        together.wait()
        return ledger.errors(project.build(**ledger.on(day)))

    with weirline.Project(ledger.copy(tmp_path / "ledger")) as project:
        for day in (1, 2):
            with ThreadPoolExecutor(2) as threads:
                first, second = threads.map(build, [day, day])
            assert not first.keys() & second.keys(), (first, second)
            assert ledger.contents(project) == undisturbed[day]
            assert ledger.tables(project) == sorted(ledger.NODES)


READS_ITS_WATERMARK = """
{{ config(materialized='incremental', incremental_strategy='append') }}
{% set last = 0 %}
{% if execute and is_incremental() %}
    {% set last = run_query('select max(id) from ' ~ this)[0][0] %}
    {% do log('has read its watermark', info=true) %}
    {% for _ in range(1000000 if var('gate', none) else 0) %}
        {% if run_query("from glob('" ~ var('gate') ~ "')") | length %}{% break %}{% endif %}
    {% endfor %}
{% endif %}
select range as id from range({{ last }} + 1, 10 * {{ var('day') }} + 1)
"""


def test_a_watermark_that_a_template_has_read_is_not_used_after_another_call_wrote(tmp_path):
    folder, gate = ledger.copy(tmp_path / "ledger"), tmp_path / "gate"
    (folder / "models/marked.sql").write_text(READS_ITS_WATERMARK)

    def overtake(event):
        if event.kind == "log" and "has read its watermark" in event.message:
            try:
                project.run(select="marked", **ledger.on(2))
            finally:
                gate.touch()

    with weirline.Project(folder) as project:
        assert project.run(select="marked", **ledger.on(1)).success
        project.run(select="marked", on_event=overtake, **ledger.on(2, gate=str(gate)))
        assert gate.exists()
        assert project.show(inline="select count(*), max(id) from marked").rows == [[20, 20]]
