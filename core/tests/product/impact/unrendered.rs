//! Changes that the SQL of a model, on the caller's target, does not show.

use weirline::{CheckOptions, ListOptions};

use super::{commit, edit, impact, try_impact};
use crate::sandbox::{PROFILE, PROJECT, Sandbox, model};

const MACROS: &str = "
{% macro is_prod() %}{{ return(target.name == 'prod') }}{% endmacro %}
{% macro rule() %}id > 11{% endmacro %}";

fn project(has_production: bool, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new(files);
    sandbox.write("models/a.sql", "select 1 as id, 2 as x");
    sandbox.write("macros/all.sql", MACROS);
    sandbox.write("dbt_project.yml", format!("{PROJECT}vars: {{least: 11}}\n"));
    if has_production {
        let production = "    prod: {type: duckdb, path: prod.duckdb}\n";
        sandbox.write("profiles.yml", format!("{PROFILE}{production}"));
    }
    commit(&sandbox);
    sandbox
}

#[test]
fn a_change_that_only_production_sees_is_breaking() {
    let only_there = |it| format!("{{% if is_prod() %}} where {it} {{% endif %}}");
    for has_production in [true, false] {
        for (ending, file) in [
            (
                "limit {{ 11 if target.name == 'prod' else 1 }}".to_owned(),
                "models/b.sql",
            ),
            (only_there("id > 11"), "models/b.sql"),
            (only_there("id > {{ var('least') }}"), "dbt_project.yml"),
            (only_there("{{ rule() }}"), "macros/all.sql"),
        ] {
            let sql = format!("select id from {{{{ ref('a') }}}} {ending}");
            let sandbox = project(has_production, &[("models/b.sql", &sql)]);
            edit(&sandbox, file, "11", "99");
            let found = impact(&sandbox);
            assert!(
                found.len() == 1 && found[0].starts_with("breaking: model b"),
                "{sql}: {found:?}"
            );
            assert!(!sandbox.path().join("prod.duckdb").exists());
        }
    }
}

#[test]
fn a_hooks_var_and_a_materialization_are_changes() {
    let hooked = model(
        "post_hook='delete from {{ this }} where id = {{ var(\"least\") }}'",
        "select 1 as id",
    );
    let own =
        "{% materialization own, default %}{% do run_query('select 11') %}{% endmaterialization %}";
    let files = [
        ("models/b.sql", &*hooked),
        (
            "models/c.sql",
            &model("materialized='own'", "select 1 as id"),
        ),
        ("macros/own.sql", own),
    ];
    let sandbox = project(false, &files);
    edit(&sandbox, "dbt_project.yml", "11", "99");
    edit(&sandbox, "macros/own.sql", "11", "99");
    let changed = try_impact(&sandbox, "main").unwrap().changed;
    assert_eq!(
        Vec::from_iter(changed.iter().map(|it| &it.name)),
        ["b", "c"]
    );
}

#[test]
fn a_union_a_contract_and_a_key_break_with_a_column_that_they_pass_on() {
    let contract =
        "models: [{name: c, columns: [{name: id, data_type: int}, {name: x, data_type: int}]}]";
    let all = "select * from {{ ref('a') }}";
    let files = [
        ("models/b.sql", &*format!("{all} union all select 1, 2")),
        ("models/c.sql", &model("contract={'enforced': true}", all)),
        ("models/c.yml", contract),
        (
            "models/d.sql",
            &model("materialized='incremental', unique_key='x'", all),
        ),
    ];
    let sandbox = project(true, &files);
    edit(&sandbox, "models/a.sql", ", 2 as x", "");
    let broken = try_impact(&sandbox, "main").unwrap().broken;
    assert_eq!(
        Vec::from_iter(broken.iter().map(|it| &it.name)),
        ["b", "c", "d"]
    );
    let findings = sandbox
        .open()
        .check(CheckOptions::default())
        .unwrap()
        .findings;
    assert!(
        findings.iter().any(|it| it.rule == "invalid_query"),
        "{findings:?}"
    );
}

#[test]
fn an_edited_test_is_selected() {
    let test = "select * from {{ ref('a') }} where id = 11";
    let sandbox = project(false, &[("tests/t.sql", test), ("tests/u.sql", test)]);
    edit(&sandbox, "tests/t.sql", "11", "99");
    let options = ListOptions {
        select: "changed:main".into(),
        ..ListOptions::default()
    };
    let nodes = sandbox.open().ls(options).unwrap();
    assert_eq!(Vec::from_iter(nodes.iter().map(|it| &it.name)), ["t"]);
}
