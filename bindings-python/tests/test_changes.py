"""Column lineage, and what a change reaches."""

import subprocess

import weirline


def test_a_column_is_traced_to_its_source(bank):
    with weirline.Project(bank) as project:
        traced = project.lineage(column="account_balances.account_id")
    assert traced.entries[0].column == "account_id"
    assert any(it.name == "account_opened" and it.column == "payload" for it in traced.entries)


def test_a_changed_macro_reaches_the_marts(bank):
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in ["init", "add .", "commit --no-gpg-sign -m Start"]:
        subprocess.run([*git, *step.split()], cwd=bank, check=True, capture_output=True)
    macro = bank / "macros/to_pounds.sql"
    macro.write_text(macro.read_text().replace("0.01", "0.001"))
    with weirline.Project(bank) as project:
        impact = project.impact(base="HEAD")
    assert {it.name: it.change for it in impact.changed}["account_balances"] == "breaking"
    assert [it.name for it in impact.affected] == ["segment_balances", "looker_accounts"]
