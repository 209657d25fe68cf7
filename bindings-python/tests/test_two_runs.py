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
