"""A write that finds no room is reported and loses nothing, and works once there is room.

A limit on the size of files stands in for the disk. Python ignores SIGXFSZ, so the write fails.
"""

import json
import multiprocessing
import resource
import shutil
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

import pytest

import ledger
import weirline

NODES = [*ledger.NODES, "rates"]
KB = 1024
PLENTY = 64 * KB * KB


@pytest.fixture(scope="module")
def in_a_child():
    """The limit holds for a whole process, and would break pytest's own files."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        yield lambda *call: child.submit(*call).result()


@contextmanager
def files_of_at_most(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def complaint(size, call):
    """What `call` raises when it has so little room, if anything."""
    try:
        with files_of_at_most(size):
            call()
    except weirline.WeirlineError as error:
        return str(error)
    return None


def write_seed(folder, day):
    (folder / "seeds").mkdir(exist_ok=True)
    rates = "".join(f"{n},{n * day}\n" for n in range(500 * day))
    (folder / "seeds/rates.csv").write_text("id,rate\n" + rates)


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    """The project on the eve of day 2, and its contents after each of two undisturbed days."""
    folder = ledger.copy(tmp_path_factory.mktemp("days") / "ledger")
    eve, contents = folder.with_name("eve"), []
    for day in (1, 2):
        write_seed(folder, day)
        if day == 2:
            shutil.copytree(folder, eve)
        with weirline.Project(folder) as project:
            ledger.build(project, day)
            contents.append(ledger.contents(project, NODES))
    return eve, *contents


def build_and_recover(folder, size, before, after):
    with weirline.Project(folder) as project:
        with files_of_at_most(size):
            try:
                errors = ledger.errors(project.build(**ledger.on(2)))
            except weirline.WeirlineError as error:
                errors = dict.fromkeys(NODES, str(error))
        expected = {name: (before if name in errors else after)[name] for name in NODES}
        assert ledger.contents(project, NODES) == expected, errors
        ledger.build(project, 2)
        assert ledger.contents(project, NODES) == after
        assert ledger.tables(project) == sorted(NODES)
    return errors


# The smaller limits stop the log before or within a commit, and the larger stop the checkpoint.
@pytest.mark.parametrize(
    ("size", "fails"),
    [(0, True), (KB, True), (40 * KB, True), (100 * KB, True), (512 * KB, False), (PLENTY, False)],
)
def test_a_node_is_stored_whole_or_reported_and_left_as_it_was(
    in_a_child, days, tmp_path, size, fails
):
    eve, before, after = days
    folder = shutil.copytree(eve, tmp_path / "ledger")
    errors = in_a_child(build_and_recover, folder, size, before, after)
    assert bool(errors) == fails, errors
    assert all("File too large" in it for it in errors.values()), errors


def begin_and_recover(folder, size, expected):
    with weirline.Project(folder) as project:
        complaint(size, lambda: project.build(**ledger.on(1)))
        ledger.build(project, 1)
        assert ledger.contents(project, NODES) == expected


@pytest.mark.parametrize("size", [0, 6 * KB, 20 * KB])
def test_a_database_that_found_no_room_to_begin_is_begun_again(in_a_child, days, tmp_path, size):
    folder = ledger.copy(tmp_path / "ledger")
    write_seed(folder, 1)
    in_a_child(begin_and_recover, folder, size, days[1])


def attach_and_recover(folder):
    output = {"type": "duckdb", "attach": [{"path": "other.duckdb"}]}
    with weirline.Project(folder, output=output) as project:
        assert complaint(6 * KB, lambda: project.show(inline="select 1 as n"))
        assert project.show(inline="select 1 as n").rows == [[1]]


def test_so_is_an_attached_one(in_a_child, tmp_path):
    in_a_child(attach_and_recover, ledger.copy(tmp_path / "ledger"))


def write_artifacts_and_recover(folder, size):
    def artifacts():
        return {it.name: it.read_bytes() for it in (folder / "target").iterdir() if it.is_file()}

    with weirline.Project(folder, target="memory") as project:
        assert project.build(write_artifacts=True).success
        before = artifacts()
        said = complaint(size, lambda: project.build(write_artifacts=True))
        assert said and "File too large" in said and "target/" in said, said
        after = artifacts()
        assert after.keys() == before.keys()
        assert after["manifest.json"] == before["manifest.json"]
        assert json.loads(after["run_results.json"])["results"]
        assert project.build(write_artifacts=True).success
        assert artifacts()["manifest.json"] != before["manifest.json"]


@pytest.mark.parametrize("size", [0, 100, 8 * KB])
def test_the_last_artifacts_stay_whole(in_a_child, folder, size):
    in_a_child(write_artifacts_and_recover, folder, size)


def ship_and_recover(folder, size):
    events = [
        {"id": n, "type": "ab"[n % 2], "timestamp": "2030-01-01T00:00:00Z", "payload": {"n": n}}
        for n in range(1000)
    ]
    with weirline.Project(folder) as project:
        project.ship(events[:100])
        said = complaint(size, lambda: project.ship(events[100:]))
        assert said and "File too large" in said, said
        project.ship(events[100:])
        for schema in ("main_events", "main_events_restricted"):
            both = f"(from {schema}.a union all from {schema}.b)"
            counts = project.show(inline=f"select count(*), count(distinct event_id) from {both}")
            assert counts.rows == [[1000, 1000]]


@pytest.mark.parametrize("size", [0, 10 * KB, 50 * KB])
def test_a_batch_that_is_sent_again_is_stored_once(in_a_child, folder, size):
    in_a_child(ship_and_recover, folder, size)


def sync_and_recover(folder, size):
    """The warehouse is in memory, so that it is the store that runs out of room."""
    (folder / "weirline.yml").write_text(f"online: {{url: 'sqlite://{folder}/metrics.sqlite'}}")
    (folder / "models/served.sql").write_text("""
        {{ config(materialized='table', online={'mart': 'm', 'entity': 'e', 'key': 'id'}) }}
        select range as id, {{ var('day', 1) }} as day from range(1000)""")

    def served_days():
        served = store.get_metrics("m", "e", list(range(1000)))
        assert len(served) == 1000
        return {it["day"] for it in served.values()}

    with weirline.Project(folder, target="memory") as project:
        assert project.build(select="served").success and project.sync().success
        assert project.build(select="served", vars={"day": 2}).success
        with files_of_at_most(size):
            try:
                said = repr(project.sync())
            except weirline.WeirlineError as error:
                said = str(error)
        assert "cannot use the metric store" in said, said
        with weirline.MetricStore(folder) as store:
            assert served_days() <= {1, 2}
            assert project.sync().success
            assert served_days() == {2}


@pytest.mark.parametrize("size", [0, 40 * KB])
def test_the_store_serves_on_and_the_next_sync_sends_what_is_missing(in_a_child, folder, size):
    in_a_child(sync_and_recover, folder, size)


def publish_and_recover(url):
    note, stored = {"note": "x" * 2000}, []
    with weirline.MetricStore(url) as store:
        with files_of_at_most(200 * KB), pytest.raises(weirline.WeirlineError, match="disk"):
            for entity in range(1000):
                store.publish_metrics("m", "e", entity, note)
                stored.append(entity)
        assert stored
        store.publish_metrics("m", "e", 999, note)
    with weirline.MetricStore(url) as store:
        assert store.get_metrics("m", "e", list(range(1000))) == dict.fromkeys([*stored, 999], note)


def test_every_value_that_the_store_accepted_is_kept(in_a_child, tmp_path):
    in_a_child(publish_and_recover, f"sqlite://{tmp_path}/metrics.sqlite")
