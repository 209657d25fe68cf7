"""`deps`, which needs no loaded project."""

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
