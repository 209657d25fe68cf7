"""Checking incremental models."""

import weirline

TICKS = """
{{ config(materialized='incremental', blue_green=true) }}
select * from {{ ref('clock') }}
{% if is_incremental() %} where ts > (select max(ts) from {{ this }}) {% endif %}
"""
CLOCK = "select timestamp '2025-03-01' + to_days(range::int) as ts from range(8)"


def test_a_replay_finds_what_the_table_does_not_show_yet(folder):
    (folder / "models/clock.sql").write_text(CLOCK)
    (folder / "models/ticks.sql").write_text(TICKS)
    with weirline.Project(folder) as project:
        run = project.build(select="+ticks", test_before_publish=True)
        assert run.results[-1].twin_matches == 1
        assert project.verify(select="ticks").success
        [model] = project.verify(select="ticks", replay=4).models
    assert (model.verdict, model.diff.b.only_here) == ("drift", 4)
