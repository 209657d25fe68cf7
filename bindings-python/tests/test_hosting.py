"""The host's own connections and credentials."""

import duckdb
import pytest

import weirline

OUTPUT = {"type": "duckdb", "path": ":memory:", "threads": 2}


class OneSession:
    """DuckDB's cursors are connections of their own, which would end a transaction."""

    def __init__(self, database, closed):
        self.session, self.closed_sessions = database.cursor(), closed

    def cursor(self):
        return Cursor(self.session)

    def close(self):
        self.session.close()
        self.closed_sessions.append(self)


class Cursor:
    def __init__(self, session):
        self.session = session

    def __getattr__(self, name):
        return getattr(self.session, name)

    def close(self):
        pass


def test_a_project_builds_over_the_hosts_connections_with_no_profile(folder):
    (folder / "profiles.yml").unlink()
    database, opened, closed = duckdb.connect(), [], []

    def connect():
        opened.append(OneSession(database, closed))
        return opened[-1]

    with weirline.Project(folder, output=OUTPUT, connect=connect) as project:
        for _ in range(2):
            result = project.build()
            assert result.success, result
        with pytest.raises(weirline.WeirlineError, match="nope") as refused:
            project.show(inline="select nope")
    assert refused.value.code == "warehouse"
    assert database.sql("select count(*) from orders").fetchall() == [(3,)]
    assert opened and set(opened) == set(closed)


def test_credentials_are_laid_over_the_profile(folder):
    def credentials():
        return {"settings": {"TimeZone": "Asia/Tokyo"}}

    with weirline.Project(folder, output=OUTPUT, credentials=credentials) as project:
        assert project.show(inline="select current_setting('TimeZone')").rows == [["Asia/Tokyo"]]


def test_a_factory_that_raises_fails_the_call(folder):
    def connect():
        raise RuntimeError("the pool is closed")

    with (
        weirline.Project(folder, output=OUTPUT, connect=connect) as project,
        pytest.raises(weirline.WeirlineError, match="the pool is closed"),
    ):
        project.build()
