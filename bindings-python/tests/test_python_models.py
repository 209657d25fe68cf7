"""Python models: what they are given, what they may return, and how they fail and stop."""

import subprocess
import sys
import textwrap
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import pyarrow
import pytest

import weirline

NUMBERS = "select range::int as n, if(n > 0, n / 2, null) as half from range(3)"
ALL_NUMBERS = [(0, None), (1, 0.5), (2, 1.0)]


@pytest.fixture
def write(folder):
    """Writes a model from the body of its function, which starts on line 2."""
    (folder / "models/three.sql").write_text(NUMBERS)

    def write(body, name="scores"):
        body = textwrap.indent(textwrap.dedent(body).strip(), "    ")
        (folder / f"models/{name}.py").write_text(f"def model(dbt, session):\n{body}\n")

    return write


def run(folder, select="+scores", **options):
    with weirline.Project(folder) as project:
        results = project.run(select=select, **options).results
    return next(result for result in results if result.name == "scores")


def rows(folder, name="scores"):
    with weirline.Project(folder) as project:
        table = pyarrow.table(project.query(f"select * from {{{{ ref('{name}') }}}} order by 1"))
    return [tuple(row.values()) for row in table.to_pylist()]


def built(folder, **options):
    result = run(folder, **options)
    assert result.status == "success", result.error
    return rows(folder)


@pytest.mark.parametrize(
    "returned",
    [
        "three",
        "session.sql('select * from three')",
        "three.filter('n < 1').union(three.filter('n >= 1'))",
        "three.df().set_axis([7, 8, 9])",
        "three.pl()",
        "three.pl().lazy()",
        "three.arrow()",
        "three.to_arrow_table()",
    ],
)
def test_a_model_may_return_any_kind_of_table(folder, write, returned):
    write(f"three = dbt.ref('three')\nreturn {returned}")
    assert built(folder) == ALL_NUMBERS


def test_an_empty_result_keeps_its_columns(folder, write):
    write("return dbt.ref('three').filter('false')")
    (folder / "models/after.sql").write_text("select count(half) from {{ ref('scores') }}")
    assert built(folder, select="+after") == []
    assert rows(folder, "after") == [(0,)]


def test_sources_ephemeral_parents_and_configs_are_read(folder, write):
    (folder / "models/brief.sql").write_text("{{ config(materialized='ephemeral') }} select 5 as n")
    (folder / "models/raw.yml").write_text(
        "sources: [{name: raw, schema: main, tables: [{name: three}]}]\n"
        "models: [{name: scores, config: {factor: 10, meta: {owner: ann}}}]"
    )
    write("""
        dbt.ref('three')
        total = dbt.ref('brief').fetchall()[0][0] + len(dbt.source('raw', 'three'))
        values = [total * dbt.config.get('factor'), dbt.config.get('absent', 1)]
        values += [dbt.config.meta_get('owner'), dbt.this.identifier, dbt.is_incremental]
        return session.sql('select ? a, ? b, ? c, ? d, ? e', params=values)
    """)
    assert built(folder) == [(80, 1, "ann", "scores", False)]


def test_an_incremental_model_reads_its_own_table(folder, write):
    write("""
        dbt.config(materialized='incremental', unique_key='n')
        three = dbt.ref('three')
        if dbt.is_incremental:
            [(latest,)] = session.sql(f'select max(n) from {dbt.this}').fetchall()
            three = three.filter(f'n >= {latest}')
        return three
    """)
    assert built(folder) == ALL_NUMBERS
    (folder / "models/three.sql").write_text(
        "select range::int as n, 9::double as half from range(4)"
    )
    assert built(folder) == [(0, None), (1, 0.5), (2, 9), (3, 9)]
    assert built(folder, full_refresh=True) == [(0, 9), (1, 9), (2, 9), (3, 9)]


def test_the_session_is_not_the_warehouse(folder, write):
    write("return session.sql('select count(path) as files from duckdb_databases()')")
    assert built(folder) == [(0,)]


@pytest.mark.parametrize(
    ("body", "message", "line"),
    [
        ("def share():\n    return 1 / 0\nreturn share()", "ZeroDivisionError", 3),
        ("import json\njson.loads('')\nreturn 1", "JSONDecodeError", 3),
        ("x = = 1\nreturn x", "SyntaxError", 2),
        ("raise SystemExit(3)\nreturn 1", "SystemExit: 3", 2),
        ("read = dbt.ref\nreturn read('three')", "is not called while the project is parsed", 3),
        ("return None", "not NoneType", None),
        ("return session.sql(\"select error('late')\")", "late", None),
        ("raise OSError('postgres://ann:hunter2@db')\nreturn 1", "ann:*****@db", 2),
    ],
)
def test_a_failure_is_placed_and_leaves_the_table_whole(folder, write, body, message, line):
    write("return dbt.ref('three')")
    built(folder)
    write(body)
    error = run(folder).error
    assert message in error.message
    assert (error.code, error.path, error.line) == ("python_model", "models/scores.py", line)
    assert rows(folder) == ALL_NUMBERS


@pytest.fixture
def signals(monkeypatch):
    """A module through which a model and its test can wait for each other."""
    module = types.ModuleType("signals")
    module.started, module.released = threading.Event(), threading.Event()
    module.both = threading.Barrier(2)
    monkeypatch.setitem(sys.modules, "signals", module)
    yield module
    module.released.set()


def test_models_run_side_by_side(folder, write, signals):
    for name in ["scores", "twin"]:
        write("import signals\nsignals.both.wait(60)\nreturn dbt.ref('three')", name)
    assert built(folder, select="+scores twin", threads=2) == ALL_NUMBERS


@pytest.mark.parametrize("how", ["cancel", "close"])
@pytest.mark.parametrize(
    ("work", "ends"),
    [
        ("while True: pass", True),
        ("session.execute('select max(hash(range)) from range(1000000000000000)')", True),
        ("signals.released.wait()", False),
    ],
)
def test_a_model_that_never_ends_is_stopped(folder, write, signals, how, work, ends):
    write(f"""
        import signals, threading
        signals.thread = threading.current_thread()
        signals.started.set()
        {work}
        return session.sql('select 1')
    """)
    cancel = weirline.Cancel()
    with weirline.Project(folder) as project, ThreadPoolExecutor() as pool:
        call = pool.submit(project.run, select="scores", cancel=cancel)
        signals.started.wait()
        cancel.cancel() if how == "cancel" else project.close()
        assert call.result().results[0].status == "cancelled"
    if ends:
        signals.thread.join()


def test_the_command_runs_python_models(folder, write):
    write("return dbt.ref('three').df()")
    subprocess.run(
        [sys.executable, "-m", "weirline", "run", "-s", "+scores"], cwd=folder, check=True
    )
    assert rows(folder) == ALL_NUMBERS
