"""After a killed server, or two processes at once, the rows are those of undisturbed runs."""

import importlib
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

import ledger
import weirline

SERVICES = Path(__file__).resolve().parents[3] / "tests/services"


@pytest.fixture(scope="module")
def server():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(SERVICES)
        postgres = importlib.import_module("postgres")
    with postgres.killable() as server:
        yield server


def new_schema(server):
    return {"LEDGER_PORT": server.port, "LEDGER_SCHEMA": f"s{uuid.uuid4().hex}"}


@pytest.fixture(scope="module")
def undisturbed(server):
    contents = {}
    with weirline.Project(ledger.PROJECT, target="postgres", env=new_schema(server)) as project:
        for day in (1, 2):
            ledger.build(project, day)
            contents[day] = ledger.contents(project)
    return contents


@pytest.fixture
def project(server, monkeypatch):
    for name, value in new_schema(server).items():
        monkeypatch.setenv(name, value)
    with weirline.Project(ledger.PROJECT, target="postgres") as project:
        yield project


@contextmanager
def pausing(server):
    """Holds the lock that the project's macro `pause` waits for."""
    address = f"host=127.0.0.1 port={server.port} user=postgres dbname=postgres"
    command = [server.programs / "psql", "--no-psqlrc", "--no-align", "--tuples-only", address]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as psql:
        print("select 'held' from pg_advisory_lock(7);", file=psql.stdin, flush=True)
        assert psql.stdout.readline() == "held\n"
        yield


def until_waiting(project, sessions):
    """PostgreSQL announces no wait for a lock, so this asks."""
    waiting = "select count(*) from pg_stat_activity where wait_event_type = 'Lock'"
    deadline = time.monotonic() + 60
    while (found := project.show(inline=waiting).rows[0][0]) < sessions:
        assert time.monotonic() < deadline, f"only {found} sessions wait"
        time.sleep(0.02)


@pytest.mark.parametrize("moment", ["within", "after"])
def test_a_killed_server_fails_the_nodes_and_the_next_run_is_exact(
    server, project, undisturbed, moment
):
    """The kill comes within each node's query, or after its writes and before its commit."""
    for day in (1, 2):
        with ThreadPoolExecutor(1) as thread, pausing(server):
            run = thread.submit(project.build, **ledger.on(day, pause=moment))
            until_waiting(project, len(ledger.NODES))
            server.kill()
        try:
            errors = ledger.errors(run.result())
            with pytest.raises(weirline.WeirlineError, match=f"127.0.0.1:{server.port}"):
                project.show(inline="select 1")
        finally:
            server.start()
        assert errors.keys() == set(ledger.NODES)
        assert all("connection to PostgreSQL was lost" in it for it in errors.values()), errors
        if day == 1:
            assert ledger.tables(project) == []
        else:
            assert ledger.contents(project) == undisturbed[1]

        ledger.build(project, day)
        assert ledger.contents(project) == undisturbed[day]
        assert ledger.tables(project) == sorted(ledger.NODES)


def test_a_run_that_ended_just_before_the_kill_is_not_repeated(server, project, undisturbed):
    for day in (1, 2):
        ledger.build(project, day)
    server.kill()
    server.start()
    ledger.build(project, 2)
    assert ledger.contents(project) == undisturbed[2]


@pytest.mark.parametrize("node", ledger.NODES)
def test_two_processes_that_overlap_take_turns(server, project, undisturbed, tmp_path, node):
    """The node is written and not yet committed by one process when the other comes to it."""
    folder = ledger.copy(tmp_path / "ledger")
    for day in (1, 2):
        command = [*ledger.command(day, pause="after"), "--target", "postgres", "-s", node]
        with ExitStack() as running, pausing(server):
            both = [running.enter_context(subprocess.Popen(command, cwd=folder)) for _ in "12"]
            until_waiting(project, 2)
        assert [it.returncode for it in both] == [0, 0]
        assert ledger.contents(project, [node])[node] == undisturbed[day][node]
        assert ledger.tables(project) == [node]
