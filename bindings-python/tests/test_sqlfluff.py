"""The real `sqlfluff` command, with `templater = weirline`."""

import json
import subprocess
import sys

import pytest

import weirline

CONFIG = "[sqlfluff]\ntemplater = weirline\ndialect = ansi\nrules = CP01,LT01,CV03,JJ01,AL04,LT12\n"

UNTIDY = """\

{{ config(materialized='incremental') }}
{# SELECT  é #}
{%- set names = ['A  B', 'C'] %}
select
    {% for name in names -%}
    '{{ name }}'  AS n{{ loop.index }},
    {% endfor -%}
    {{ shout("SELECT  1") }} as "é"
FROM {{ref('inlined')}}
{% if is_incremental() %}
WHERE 1 >  (select count(*) from {{ this }})
{% endif %}
"""
TIDY = (
    UNTIDY.replace("'  AS", "' as")
    .replace("FROM {{ref('inlined')}}", "from {{ ref('inlined') }}")
    .replace("WHERE 1 >  ", "where 1 > ")
)

ASKING = """\
select
    1  as one,
{% for row in (run_query('select 2 as n') if execute else []) %}
    {{ row.n }} as two
{% endfor %}
from {{ ref('orders') }}, {{ ref('revenue') }}
"""


@pytest.fixture
def sqlfluff(folder, entry_points):
    """Runs the command in the project."""
    (folder / ".sqlfluff").write_text(CONFIG)
    (folder / "macros").mkdir()
    (folder / "macros/shout.sql").write_text("{% macro shout(q) %}(  {{ q }}){% endmacro %}")
    (folder / "models/inlined.sql").write_text("{{ config(materialized='ephemeral') }}\nSELECT 1\n")

    def run(*arguments, stdin=None):
        command = [sys.executable, "-m", "sqlfluff", *arguments]
        return subprocess.run(command, cwd=folder, input=stdin, capture_output=True, text=True)

    return run


def findings(sqlfluff, *arguments, stdin=None):
    done = sqlfluff("lint", "--format", "json", *arguments, stdin=stdin)
    files = json.loads(done.stdout)
    return [(it["code"], it["start_line_no"]) for file in files for it in file["violations"]]


def test_lint_points_into_the_template_and_needs_no_warehouse(sqlfluff, folder):
    (folder / "models/untidy.sql").write_text(UNTIDY)
    assert sorted(findings(sqlfluff, "models/untidy.sql")) == [
        ("CP01", 7),
        ("CP01", 10),
        ("CP01", 12),
        ("JJ01", 10),
        ("LT01", 7),
        ("LT01", 12),
    ]
    assert not list(folder.glob("*.duckdb"))


def test_fix_changes_the_sql_of_every_branch_and_none_of_the_jinja(sqlfluff, folder):
    snapshot = (
        "{% snapshot kept %}\n{{ config(unique_key='id', strategy='check', check_cols='all') }}\n"
        "select 1  as id\n{% endsnapshot %}\n"
    )
    (folder / "snapshots").mkdir()
    (folder / "snapshots/kept.sql").write_text(snapshot)
    (folder / "models/untidy.sql").write_text(UNTIDY)
    macro = (folder / "macros/shout.sql").read_text()
    done = sqlfluff("fix", "--processes", "2", "models/untidy.sql", "snapshots", "macros")
    assert done.returncode == 0, done.stdout + done.stderr
    assert (folder / "models/untidy.sql").read_text() == TIDY
    assert (folder / "snapshots/kept.sql").read_text() == snapshot.replace("1  as", "1 as")
    assert (folder / "macros/shout.sql").read_text() == macro


@pytest.mark.parametrize("name", ["models/revenue.sql", "models/new.sql", None])
def test_unsaved_text_is_fixed_in_place_of_the_file(sqlfluff, folder, name):
    saved = (folder / "models/revenue.sql").read_text()
    naming = ["--stdin-filename", name] if name else []
    assert sqlfluff("fix", "-", *naming, stdin=UNTIDY).stdout == TIDY
    assert (folder / "models/revenue.sql").read_text() == saved


def test_ansi_refuses_what_only_one_warehouse_reads(sqlfluff):
    text = "select * exclude (a) from {{ ref('orders') }}\n"
    assert ("PRS", 1) in findings(sqlfluff, "-", stdin=text)
    assert findings(sqlfluff, "-", "--dialect", "duckdb", stdin=text) == []


def test_a_template_that_asks_the_warehouse_is_fixed_only_with_the_answers(sqlfluff, folder):
    model = folder / "models/asking.sql"
    model.write_text(ASKING)
    found = findings(sqlfluff, "models/asking.sql")
    assert sorted(found) == [("CV03", 2), ("LT01", 2), ("TMP", 1)]
    sqlfluff("fix", "models/asking.sql")
    assert model.read_text() == ASKING
    assert sqlfluff("fix", "-", stdin=ASKING).stdout == ASKING

    (folder / ".sqlfluff").write_text(CONFIG + "[sqlfluff:templater:weirline]\nconnect = True\n")
    sqlfluff("fix", "models/asking.sql")
    assert model.read_text() == ASKING.replace("1  as", "1 as")


def test_a_template_that_cannot_be_traced_is_left_alone(sqlfluff):
    text = "{% filter upper %}\nselect  1 as a\n{% endfilter %}\n"
    assert findings(sqlfluff, "-", stdin=text) == [("TMP", 1)]
    assert sqlfluff("fix", "-", stdin=text).stdout == text


def test_mistakes_are_named_and_placed(sqlfluff, folder):
    text = "select 1\nfrom {{ ref('ordres') }}\n"
    done = sqlfluff("lint", "-", "--stdin-filename", "models/new.sql", stdin=text)
    assert done.returncode == 1
    assert "L:   2" in done.stdout and "ordres" in done.stdout

    (folder / ".sqlfluff").write_text(CONFIG + "[sqlfluff:templater:weirline]\ntraget = dev\n")
    done = sqlfluff("lint", "models")
    assert done.returncode == 2
    assert "traget" in done.stdout + done.stderr


def test_many_files_share_one_load_with_its_vars(folder, monkeypatch):
    from sqlfluff.core import FluffConfig

    import weirline.sqlfluff as plugin

    loads = []

    def counting(*arguments, **options):
        loads.append(arguments)
        return weirline.Project(*arguments, **options)

    monkeypatch.setattr(plugin, "Project", counting)
    (folder / "models/needs.sql").write_text("select {{ var('needed') }} as n\n")
    settings = {"templater": {"weirline": {"context": {"needed": 7}}}}
    config = FluffConfig(settings, overrides={"dialect": "duckdb"})
    templater = plugin.WeirlineTemplater()
    rendered = {
        path.stem: templater.process(in_str=path.read_text(), fname=str(path), config=config)[
            0
        ].templated_str
        for path in (folder / "models").glob("*.sql")
    }
    assert len(rendered) > 3 and len(loads) == 1
    assert rendered["needs"] == "select 7 as n\n"
