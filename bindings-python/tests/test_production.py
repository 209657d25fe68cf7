"""Reading production's tables from another target."""

import weirline


def test_a_mart_is_built_on_productions_tables(bank):
    with weirline.Project(bank, target="prod") as production:
        assert production.build().success
        expected = production.show(inline="from {{ ref('segment_balances') }} order by all").rows

    with weirline.Project(bank) as project:
        [planned, _test] = project.plan(select="segment_balances", upstream_prod=True)
        assert {parent.name: parent.origin for parent in planned.parents} == {
            "account_balances": "production",
            "holder_segments": "production",
        }
        run = project.run(select="segment_balances", upstream_prod=True)
        assert [(it.name, it.status) for it in run.results] == [("segment_balances", "success")]
        assert (
            project.show(inline="from {{ ref('segment_balances') }} order by all").rows == expected
        )
        assert len(expected) == 4
