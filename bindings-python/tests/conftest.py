"""Gives each test its own copy of a small project."""

import os
import shutil
import signal
import tomllib
from pathlib import Path

import pytest

import weirline

ROOT = Path(__file__).resolve().parents[2]
BUILT = shutil.ignore_patterns("target", "*.duckdb", "*.wal")


@pytest.fixture(autouse=True)
def duckdb_from_the_wheel(monkeypatch):
    monkeypatch.delenv("WEIRLINE_DUCKDB_LIB", raising=False)


@pytest.fixture(autouse=True, scope="session")
def ctrl_c_is_heard():
    """A shell starts a background job with it ignored, and Python leaves that as it is."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ROOT / "tests/embedding", tmp_path / "shop", ignore=BUILT)


@pytest.fixture
def bank(tmp_path):
    return shutil.copytree(ROOT / "docs/examples/bank", tmp_path / "bank", ignore=BUILT)


@pytest.fixture
def mill(tmp_path):
    return shutil.copytree(ROOT / "core/tests/product/state/mill", tmp_path / "mill", ignore=BUILT)


@pytest.fixture
def project(folder):
    with weirline.Project(folder) as project:
        yield project


@pytest.fixture
def entry_points(tmp_path, monkeypatch):
    """Shows child processes the entry points that pyproject.toml declares."""
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]
    metadata = tmp_path / "site/weirline-0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Name: weirline\nVersion: 0\n")
    points = "".join(f"{name} = {module}\n" for name, module in declared["sqlfluff"].items())
    (metadata / "entry_points.txt").write_text("[sqlfluff]\n" + points)
    paths = [str(metadata.parent), str(ROOT / "bindings-python/python")]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(paths))


@pytest.fixture
def endless_sql():
    """A query that ends only by being cancelled."""
    return "select max(hash(range)) as endless_hash from range(1000000000000000)"


@pytest.fixture
def endless(folder, endless_sql):
    """The project, with a model `endless` and its child."""
    (folder / "models/endless.sql").write_text("{{ config(materialized='table') }}" + endless_sql)
    (folder / "models/after.sql").write_text("select * from {{ ref('endless') }}")
    with weirline.Project(folder) as project:
        yield project


@pytest.fixture
def when_running():
    """Makes the options of a call that does `action` as the endless statement is sent."""

    def options(action):
        def on_event(event):
            if event.kind == "log" and "endless_hash" in event.message:
                action()

        return {"debug": True, "on_event": on_event}

    return options
