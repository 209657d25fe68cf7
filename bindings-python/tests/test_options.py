"""Options arrive exactly or are refused, and errors carry their diagnostics."""

import inspect
import pickle
from datetime import date, datetime, timedelta, timezone

import pytest

import weirline


def render(project, template, **options):
    return project.compile(inline=template, **options)[0].sql


def test_options_are_documented_keywords():
    for project in (weirline.Project, weirline.AsyncProject):
        parameter = inspect.signature(project.build).parameters["full_refresh"]
        assert (parameter.kind, parameter.default) == (parameter.KEYWORD_ONLY, False)
        assert "full_refresh: Rebuilds" in project.build.__doc__


def test_an_unknown_option_is_refused(project):
    with pytest.raises(TypeError, match="selekt"):
        project.build(selekt="orders")


@pytest.mark.parametrize(
    ("name", "value"),
    [("threads", "many"), ("resource_types", ["table"]), ("now", datetime(2024, 1, 1))],
)
def test_a_wrong_value_names_its_option(project, name, value):
    with pytest.raises(weirline.WeirlineError, match=name) as raised:
        project.build(**{name: value})
    assert raised.value.code == "invalid_option"


def test_a_refused_variable_is_not_quoted(folder):
    with pytest.raises(weirline.WeirlineError, match="DB_PASSWORD") as raised:
        weirline.Project(folder, env={"DB_PASSWORD": 987654321})
    assert "987654321" not in str(raised.value)


@pytest.mark.parametrize(
    "now",
    [datetime(2024, 3, 1, 1, tzinfo=timezone(timedelta(hours=2))), "2024-02-29T23:00:00Z"],
)
def test_now_takes_a_datetime_or_text(project, now):
    template = "{{ run_started_at.strftime('%Y-%m-%d %H') }}"
    assert render(project, template, now=now) == "2024-02-29 23"


def test_paths_are_path_like(folder, tmp_path):
    (folder / "profiles.yml").rename(tmp_path / "profiles.yml")
    with weirline.Project(folder, profiles_dir=tmp_path, target_path=tmp_path / "out") as project:
        result = project.parse(write_artifacts=True)
    assert (result.target, result.manifest_path) == ("dev", str(tmp_path / "out/manifest.json"))


@pytest.mark.parametrize("value", [2**53 + 1, 2**64 - 1, -(2**63), 0.1 + 0.2, date(2024, 2, 29)])
def test_a_var_arrives_exactly(project, value):
    assert render(project, "{{ var('a').b[0] }}", vars={"a": {"b": (value,)}}) == str(value)


@pytest.mark.parametrize("value", [2**64, -(2**63) - 1, float("nan"), {1: 2}, b"x", object()])
def test_a_var_that_would_change_is_refused(project, value):
    with pytest.raises((TypeError, ValueError), match=r"vars\['a'\]"):
        project.ls(vars={"a": value})


def test_large_integers_come_back_exactly(project):
    [[value]] = project.show(inline="select 9007199254740993::bigint").rows
    assert int(value) == 2**53 + 1


def test_a_broken_project_raises_every_diagnostic(folder):
    (folder / "models/a.sql").write_text("select *\nfrom {{ ref('order') }}")
    (folder / "models/b.sql").write_text("select {{ 1 +")
    with pytest.raises(weirline.WeirlineError) as raised:
        weirline.Project(folder)

    unknown, syntax = raised.value.diagnostics
    assert (unknown.code, unknown.path, unknown.line) == ("unknown_reference", "models/a.sql", 2)
    assert "orders" in unknown.hint
    assert syntax.code == "template_syntax"
    assert "models/a.sql:2" in str(raised.value)

    copy = pickle.loads(pickle.dumps(raised.value))
    assert (str(copy), copy.diagnostics) == (str(raised.value), raised.value.diagnostics)


def test_a_closed_project_refuses_calls(folder):
    with weirline.Project(folder) as project:
        pass
    project.close()
    with pytest.raises(weirline.WeirlineError) as raised:
        project.ls()
    assert raised.value.code == "closed"
