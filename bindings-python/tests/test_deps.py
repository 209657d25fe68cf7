"""`deps`, which needs no loaded project."""

import asyncio

import pytest

import weirline


def test_a_package_is_installed_before_the_project_loads(folder):
    (folder / "shared").mkdir()
    (folder / "shared/dbt_project.yml").write_text("name: shared")
    (folder / "packages.yml").write_text("packages: [local: \"{{ env_var('FROM') }}\"]")
    with pytest.raises(weirline.WeirlineError, match="weirline deps"):
        weirline.Project(folder)
    result = weirline.Project.deps(folder, env={"FROM": "shared"})
    assert [package.name for package in result.packages] == ["shared"]
    weirline.Project(folder).close()


def test_deps_is_heard_and_can_be_cancelled(folder):
    (folder / "shared").mkdir()
    (folder / "shared/dbt_project.yml").write_text("name: shared")
    (folder / "packages.yml").write_text("packages: [local: shared]")
    cancel = weirline.Cancel()
    cancel.cancel()
    with pytest.raises(weirline.WeirlineError) as raised:
        weirline.Project.deps(folder, cancel=cancel)
    assert raised.value.code == "cancelled"
    assert not (folder / "dbt_packages/shared").exists()

    events = []
    asyncio.run(weirline.AsyncProject.deps(folder, on_event=events.append))
    assert "shared" in events[0].message
