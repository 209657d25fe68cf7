//! Local packages, the folder that packages go to, and mistakes in the list.

use std::thread;

use serde_json::json;

use super::Shop;
use crate::sandbox::{PROFILE, PROJECT};

fn with_local_package() -> Shop {
    let shop = Shop::new();
    shop.write("shared/dbt_project.yml", "name: shared");
    shop.list(&["local: shared"]);
    shop
}

#[test]
fn a_local_package_is_linked_and_the_project_then_loads() {
    let shop = with_local_package();
    shop.write("profiles.yml", PROFILE);
    shop.write("models/a.sql", "select {{ shared.answer() }}");
    let error = shop.try_open().unwrap_err();
    assert!(error.to_string().contains("run `weirline deps`"), "{error}");
    shop.deps();
    shop.write(
        "shared/macros/a.sql",
        "{% macro answer() %}42{% endmacro %}",
    );
    assert_eq!(shop.compile("a"), "select 42");
}

#[test]
fn dependencies_yml_and_vars_serve_too() {
    let shop = with_local_package();
    shop.remove("packages.yml");
    shop.write(
        "dependencies.yml",
        "packages: [local: \"{{ var('from') }}\"]",
    );
    shop.deps_with(|options| options.vars.extend([("from".into(), json!("shared"))]))
        .unwrap();
    assert_eq!(shop.installed(), ["shared"]);
    shop.list(&["local: shared"]);
    shop.assert_refused("both packages.yml and dependencies.yml");
}

#[test]
fn the_hash_is_dbts() {
    let shop = with_local_package();
    shop.write("café/dbt_project.yml", "name: cafe");
    shop.list(&["local: shared", "{local: café, name: cafe}"]);
    shop.deps();
    assert!(
        shop.read("package-lock.yml")
            .ends_with("sha1_hash: 430c1b6292e3e26655cc2cdcb0499e77e977e97c\n")
    );
}

#[test]
fn the_projects_own_files_are_never_wiped() {
    let shop = with_local_package();
    shop.write("models/a.sql", "select 1");
    for path in [".", "''", "models", "models/vendor", "models/.."] {
        shop.write(
            "dbt_project.yml",
            format!("{PROJECT}packages-install-path: {path}"),
        );
        let error = shop.assert_refused("holds the project's own files");
        assert_eq!(error.diagnostics()[0].line, Some(3));
    }
    shop.write("dbt_project.yml", PROJECT);
    shop.write("dbt_packages/notes/mine.txt", "kept");
    shop.write("dbt_packages/vendored/dbt_project.yml", "name: vendored");
    shop.list(&["local: dbt_packages/vendored"]);
    shop.assert_refused("lies in the folder that deps replaces");

    shop.list(&["local: shared"]);
    shop.deps();
    assert_eq!(shop.installed(), ["notes", "shared"]);
    shop.list(&[]);
    shop.deps();
    assert_eq!(shop.read("shared/dbt_project.yml"), "name: shared");
    assert_eq!(shop.read("models/a.sql"), "select 1");
}

#[test]
fn a_swap_that_fails_half_way_is_undone() {
    let shop = with_local_package();
    shop.write("dbt_packages/old/dbt_project.yml", "name: old");
    shop.write("dbt_packages/shared/mine.txt", "in the way");
    shop.assert_refused("cannot replace");
    assert_eq!(shop.installed(), ["old", "shared"]);
    assert!(!shop.path().join("package-lock.yml").exists());
}

#[test]
fn calls_at_once_take_turns() {
    let shop = with_local_package();
    let (path, options) = (shop.path(), shop.options());
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| weirline::Project::deps(path, options.clone()).unwrap());
        }
    });
    assert_eq!(shop.installed(), ["shared"]);
}

#[test]
fn each_mistake_is_named_at_its_line() {
    let shop = with_local_package();
    shop.write("twin/dbt_project.yml", "name: shared");
    for (entry, expected) in [
        ("private: acme/dates", "'acme/dates' is a `private` package"),
        ("acme/dates", "needs one of package, git"),
        ("package: acme/dates", "has no 'version'"),
        (
            "{package: dates, version: 1.0.0}",
            "not an owner and a name",
        ),
        (
            "{package: acme/../x, version: 1.0.0}",
            "not an owner and a name",
        ),
        ("{package: acme/dates, version: 1.3}", "'1.3' is no version"),
        ("{git: origin, revison: v1}", "did you mean 'revision'?"),
        ("tarball: SERVER/dates.tar.gz", "has no 'name'"),
        (
            "{tarball: 'file:///dates.tar.gz', name: dates}",
            "not an http or https URL",
        ),
        ("local: nowhere", "no dbt_project.yml in nowhere"),
        (
            "local: \"{{ env_var('WEIRLINE_TEST_UNSET') }}\"",
            "is not set",
        ),
        ("local: twin", "two packages are named 'shared'"),
        ("local: .", "as the project itself is"),
    ] {
        shop.list(&["local: shared", entry]);
        let problem = shop.assert_refused(expected).diagnostics()[0].clone();
        assert_eq!(
            (problem.path.as_deref(), problem.line),
            (Some("packages.yml"), Some(3))
        );
    }
}
