"""`query` gives exact Arrow data, and shares a DuckDB file safely with Python's `duckdb`."""

from decimal import Decimal

import duckdb
import pyarrow
import pytest

import weirline


def test_rows_reach_pyarrow(project):
    project.build()
    rows = project.query("select * from {{ ref('revenue') }}")
    assert rows.columns == ["region", "total"]
    assert pyarrow.table(rows).to_pylist() == [{"region": "north", "total": 60}]


def test_values_are_exact(project):
    sql = "select 9223372036854775807 as n, 0.10::decimal(9, 2) as d, [1, null] as l"
    expected = {"n": 2**63 - 1, "d": Decimal("0.10"), "l": [1, None]}
    assert pyarrow.table(project.query(sql)).to_pylist() == [expected]


def test_rows_are_streamed(project):
    rows = project.query("select * from range(1000000000000000)")
    with pyarrow.RecordBatchReader.from_stream(rows) as reader:
        assert reader.read_next_batch()[0][0].as_py() == 0


def test_rows_are_read_once(project):
    rows = project.query("select 1 as n")
    assert pyarrow.table(rows).num_rows == 1
    with pytest.raises(weirline.WeirlineError, match="already been read"):
        pyarrow.table(rows)


def test_a_refused_query_raises(project):
    with pytest.raises(weirline.WeirlineError, match="no_such_column") as raised:
        project.query("select no_such_column")
    assert raised.value.code == "warehouse"


def test_an_error_among_the_rows_reaches_the_reader(project):
    sql = "select if(range < 5000000, range, error('bad row')) from range(6000000)"
    with pytest.raises((pyarrow.ArrowException, weirline.WeirlineError), match="bad row"):
        pyarrow.table(project.query(sql))


def test_a_block_raises_a_late_error_as_the_engines(project):
    cancel = weirline.Cancel()
    rows = project.query("select * from range(1000000000000000)", cancel=cancel)
    cancel.cancel()
    with pytest.raises(weirline.WeirlineError) as raised, rows:
        pyarrow.table(rows)
    assert raised.value.code == "cancelled"


def test_a_loaded_project_leaves_its_file_to_others(project, folder):
    project.build()
    with duckdb.connect(folder / "shop.duckdb") as connection:
        connection.execute("update orders set amount = 1")
    assert project.show(inline="select total from {{ ref('revenue') }}").rows == [[3]]


def test_a_file_that_duckdb_holds_is_refused(project, folder):
    with duckdb.connect(folder / "shop.duckdb") as connection:
        connection.execute("create table mine as select 1 as n")
        with pytest.raises(weirline.WeirlineError, match=r"shop\.duckdb") as raised:
            project.build()
        assert raised.value.code == "connection"
        connection.execute("insert into mine values (2)")

    assert project.build().success
    assert project.show(inline="select count(*) from mine").rows == [[2]]


def test_duckdb_is_refused_a_file_that_weirline_holds(project, folder):
    project.build()
    with project.query("select * from range(1000000000000000)"), pytest.raises(duckdb.IOException):
        duckdb.connect(folder / "shop.duckdb")

    with duckdb.connect(folder / "shop.duckdb") as connection:
        assert connection.execute("select total from revenue").fetchall() == [(60,)]
