//! Indexes, unlogged tables, grants, materialized views, contracts and names.

use serde_json::{Value, json};
use weirline::{Code, Status};

use super::{project, relations};
use crate::sandbox::{Sandbox, model, result, selecting, succeeded};

fn indexes(sandbox: &Sandbox) -> Value {
    sandbox.rows(
        "select indexdef like '%UNIQUE%', split_part(indexdef, ' USING ', 2)
        from pg_indexes where tablename = 'a' order by 2",
    )
}

#[test]
fn an_unlogged_table_has_each_index_once_after_any_number_of_builds() {
    for kind in ["table", "incremental"] {
        let config = format!(
            "materialized='{kind}', unique_key='n', unlogged=true, indexes=[
            {{'columns': ['n', 'lower(s)'], 'unique': true}}, {{'columns': ['s'], 'type': 'hash'}}]"
        );
        let sandbox = project(&[("models/a.sql", &model(&config, "select 1 as n, 'x' as s"))]);
        sandbox.build();
        sandbox.build();
        assert_eq!(
            indexes(&sandbox),
            json!([[true, "btree (n, lower(s))"], [false, "hash (s)"]])
        );
        let persistence = "select relpersistence from pg_class where oid = 'a'::regclass";
        assert_eq!(sandbox.rows(persistence), json!([["u"]]));
    }
}

#[test]
fn grants_follow_the_config() {
    let held = "select coalesce(string_agg(grantee || ' ' || privilege_type, ', ' order by grantee, privilege_type), '')
        from (select grantee::regrole::text, privilege_type from pg_class, aclexplode(relacl)
              where oid = 'a'::regclass and grantee <> relowner) as held";
    for kind in ["view", "table", "incremental", "materialized_view"] {
        let sandbox = project(&[]);
        for (grants, expected) in [
            (
                r#"{'select': ['Analyst', '"Auditor"']}"#,
                r#""Auditor" SELECT, analyst SELECT"#,
            ),
            (
                "{'select': 'builder', 'insert': ['analyst']}",
                "analyst INSERT, builder SELECT",
            ),
            ("{'select': []}", ""),
        ] {
            let config = format!("materialized='{kind}', grants={grants}");
            sandbox.write("models/a.sql", model(&config, "select 1 as n"));
            sandbox.build();
            assert_eq!(sandbox.rows(held), json!([[expected]]), "{kind}");
        }
    }
}

#[test]
fn a_materialized_view_is_refreshed_until_its_query_or_indexes_change() {
    let sandbox = project(&[]);
    sandbox.execute("create schema main; create table raw as select 1 as n");
    let build = |config: &str, sql: &str| {
        let config = format!("materialized='materialized_view', {config}");
        sandbox.write("models/a.sql", model(&config, sql));
        let run = sandbox.try_build();
        (
            run.results[0].status,
            run.results[0].message.contains("refreshed"),
        )
    };
    let (plain, doubled) = ("select n from raw", "select n * 2 as n from raw -- twice");
    let indexed = "indexes=[{'columns': ['n']}]";
    assert_eq!(build(indexed, plain), (Status::Success, false));
    sandbox.execute("update raw set n = 2");
    assert_eq!(
        build(indexed, "SELECT n\nFROM main.raw;"),
        (Status::Success, true)
    );
    assert_eq!(sandbox.rows("table a"), json!([[2]]));

    assert_eq!(
        build("on_configuration_change='fail'", plain).0,
        Status::Error
    );
    assert_eq!(
        build("on_configuration_change='continue'", doubled).0,
        Status::Success
    );
    assert_eq!(sandbox.rows("table a"), json!([[2]]));
    assert_eq!(build(indexed, doubled), (Status::Success, false));
    assert_eq!(sandbox.rows("table a"), json!([[4]]));
    assert_eq!(indexes(&sandbox), json!([[false, "btree (n)"]]));
    assert_eq!(build("", doubled), (Status::Success, false));
    assert_eq!(indexes(&sandbox), json!([]));
    assert_eq!(relations(&sandbox), "a raw");
}

#[test]
fn a_materialized_view_follows_a_column_that_its_parent_renames() {
    let sandbox = project(&[]);
    for (column, n) in [("before", 1), ("after", 2)] {
        let (parent, child) = (
            format!("select {n} as {column}"),
            format!("select {column} from {{{{ ref('a') }}}}"),
        );
        sandbox.write("models/a.sql", model("materialized='table'", &parent));
        sandbox.write(
            "models/b.sql",
            model("materialized='materialized_view'", &child),
        );
        sandbox.build();
        assert_eq!(sandbox.rows("table b"), json!([[n]]));
    }
    assert_eq!(relations(&sandbox), "a b");
}

#[test]
fn a_contract_sets_the_sizes_and_an_incremental_table_grows_with_it() {
    let sandbox = project(&[]);
    let build = |size: u8, text: &str| {
        let contract = format!(
            "models: [{{name: a, config: {{contract: {{enforced: true}}}}, columns: [
            {{name: s, data_type: varchar({size})}}, {{name: n, data_type: 'numeric(4, 1)'}}]}}]"
        );
        sandbox.write("models/a.yml", contract);
        let config = "materialized='incremental', on_schema_change='fail'";
        sandbox.write(
            "models/a.sql",
            model(config, &format!("select '{text}' as s, 1.5 as n")),
        );
        sandbox.try_build().success
    };
    assert!(build(2, "a") && build(2, "bb"));
    assert!(!build(2, "ccc"));
    assert!(build(4, "dddd"));
    assert_eq!(
        sandbox.rows("select s from a order by s"),
        json!([["a"], ["bb"], ["dddd"]])
    );
}

#[test]
fn a_name_that_would_be_cut_short_or_lie_in_another_database_is_refused() {
    let longest = format!("materialized='table', alias='{}'", "n".repeat(63));
    let sandbox = project(&[("models/a.sql", &model(&longest, "select 1 as n"))]);
    sandbox.build();
    succeeded(sandbox.open().run(selecting("a")).unwrap());
    sandbox.write(
        "models/a.sql",
        model(&longest.replace("nn'", "nnn'"), "select 2 as n"),
    );
    let error = result(&sandbox.try_build(), "a").error.clone().unwrap();
    assert!(error.message.contains("63"), "{error}");

    sandbox.write("models/a.sql", model("database='other'", "select 2 as n"));
    let error = sandbox.open().run(selecting("a")).unwrap_err();
    assert_eq!(error.code(), Code::InvalidConfig, "{error}");
    assert_eq!(
        sandbox.rows(&format!("table {}", "n".repeat(63))),
        json!([[1]])
    );
}
