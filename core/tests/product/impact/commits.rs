//! How a commit is read, and what is said when it cannot be.

use std::fs;

use weirline::Project;

use super::{against, commit, edit, git, impact, items, shop, try_impact};
use crate::sandbox::{PROFILE, PROJECT, Sandbox};

#[test]
fn deleted_renamed_and_untracked_files_count_and_the_repository_is_untouched() {
    let sandbox = shop();
    sandbox.write("seeds/old/rates.csv", "rate\n1\n");
    sandbox.write(
        "models/old/rated.sql",
        "select rate from {{ ref('rates') }}",
    );
    commit(&sandbox);
    git(sandbox.path(), "rm -r seeds/old models/old");
    fs::create_dir(sandbox.path().join("models/marts")).unwrap();
    git(sandbox.path(), "mv models/notes.sql models/marts");
    sandbox.write("models/é new.sql", "select 1 as one");
    sandbox.write("models/staged.sql", sandbox.read("models/staged.sql"));

    let index = || fs::read(sandbox.path().join(".git/index")).unwrap();
    let before = index();
    assert_eq!(
        impact(&sandbox),
        [
            "additive: model é new: it is new; gains one",
            "breaking: model rated: it is deleted or disabled",
            "breaking: seed rates: it is deleted or disabled",
        ]
    );
    assert_eq!(index(), before);
    assert!(!sandbox.path().join("models/old").exists());
    assert!(!sandbox.path().join("shop.duckdb").exists());
}

#[cfg(unix)]
#[test]
fn a_project_in_a_subfolder_keeps_installed_packages_and_follows_local_ones() {
    let sandbox = Sandbox::new(&[
        ("inner/dbt_project.yml", PROJECT),
        ("inner/profiles.yml", PROFILE),
        (
            "inner/models/sums.sql",
            "select {{ own.one() }} as a, {{ hub.two() }} as b",
        ),
        ("own/dbt_project.yml", "name: own"),
        ("own/macros/one.sql", "{% macro one() %}1{% endmacro %}"),
    ]);
    commit(&sandbox);
    sandbox.write("inner/dbt_packages/hub/dbt_project.yml", "name: hub");
    sandbox.write(
        "inner/dbt_packages/hub/macros/two.sql",
        "{% macro two() %}2{% endmacro %}",
    );
    let inner = sandbox.path().join("inner");
    std::os::unix::fs::symlink("../../own", inner.join("dbt_packages/own")).unwrap();
    edit(&sandbox, "own/macros/one.sql", "1", "11");

    let project = Project::open(inner, sandbox.options()).unwrap();
    assert_eq!(
        items(&project.impact(against("main")).unwrap()),
        ["breaking: model sums: a macro or a var; changes a"]
    );
}

#[test]
fn each_reason_that_a_commit_cannot_be_read_is_named() {
    let refusal = |sandbox: &Sandbox, base| try_impact(sandbox, base).unwrap_err().to_string();
    assert!(refusal(&Sandbox::new(&[]), "main").contains("no repository"));

    let sandbox = shop();
    assert!(refusal(&sandbox, "").contains("no commit is given"));
    assert!(refusal(&sandbox, "mian").contains("no branch, tag or commit 'mian'"));
    assert!(refusal(&sandbox, "--all").contains("no branch, tag or commit '--all'"));

    sandbox.write("models/bad.sql", "{{ ref('nothing') }}");
    commit(&sandbox);
    sandbox.remove("models/bad.sql");
    assert!(refusal(&sandbox, "main").contains("as of 'main'"));

    commit(&sandbox);
    git(sandbox.path(), "clone --no-local --depth 1 . shallow");
    let shallow = Project::open(sandbox.path().join("shallow"), sandbox.options()).unwrap();
    let error = shallow.impact(against("HEAD~1")).unwrap_err();
    assert!(error.to_string().contains("shallow"), "{error}");
}
