//! `compat` says what would block or differ, and touches nothing.

use weirline::FindingKind::{Behaviour, Blocked, Graph, NotCompared, Sql};
use weirline::{CompatOptions, CompatResult, FindingKind};

use super::{edit, mill_after_dbt, production};
use crate::sandbox::Sandbox;

fn beside_dbt(mill: &Sandbox) -> CompatResult {
    let options = CompatOptions {
        state: Some("dbt".into()),
        ..CompatOptions::default()
    };
    production(mill).compat(options).unwrap()
}

/// The last part of the id of each subject of the finding whose summary holds `words`.
#[track_caller]
fn subjects<'a>(result: &'a CompatResult, kind: FindingKind, words: &str) -> Vec<&'a str> {
    let mut findings = result.findings.iter();
    let finding = findings.find(|it| it.kind == kind && it.summary.contains(words));
    let ids = &finding
        .unwrap_or_else(|| panic!("{words}: {result:#?}"))
        .subjects;
    ids.iter().filter_map(|id| id.rsplit('.').next()).collect()
}

#[test]
fn a_project_that_dbt_compiled_does_not_differ() {
    let result = beside_dbt(&mill_after_dbt());
    assert!(result.success, "{result:#?}");
    assert_eq!(result.compared, 9, "{result:#?}");
}

#[test]
fn a_difference_in_the_graph_or_the_sql_is_shown() {
    let mill = mill_after_dbt();
    edit(&mill, "macros/weights.sql", "1000", "1024");
    edit(&mill, "models/costs.sql", "ref('weighed')", "ref('sacks')");
    edit(
        &mill,
        "models/report_v1.sql",
        "select",
        "{{ config(alias='r') }} select -- same\n",
    );
    edit(
        &mill,
        "models/report_v2.sql",
        "select",
        "{{ config(materialized='view') }} select",
    );
    mill.write("models/added.sql", "select 1");
    mill.remove("models/arrivals.sql");
    let result = beside_dbt(&mill);
    assert!(!result.success);
    assert_eq!(subjects(&result, Graph, "dbt does not have it"), ["added"]);
    assert_eq!(subjects(&result, Graph, "only dbt has it"), ["arrivals"]);
    assert_eq!(subjects(&result, Graph, "parents"), ["costs"]);
    assert_eq!(subjects(&result, Graph, "relation"), ["v1"]);
    assert_eq!(subjects(&result, Graph, "'materialized'"), ["v2"]);
    assert_eq!(subjects(&result, Sql, ""), ["costs", "weighed"]);
    let sql = result.findings.iter().find(|it| it.kind == Sql).unwrap();
    let (theirs, ours) = sql.details["model.mill.weighed"].split_once('\n').unwrap();
    assert!(theirs.contains("1000") && ours.contains("1024"));
}

#[test]
fn all_that_blocks_or_behaves_differently_is_listed_and_nothing_is_written() {
    let incremental =
        |more: &str| format!("{{{{ config(materialized='incremental', {more}) }}}} select 1 as id");
    let merge = "unique_key='id', incremental_strategy='merge', on_schema_change='fail'";
    let sandbox = Sandbox::new(&[
        (
            "models/odd.sql",
            "{{ config(materialized='dynamic_table') }} select 1",
        ),
        ("models/scores.py", "def model(dbt, session):\n    return 1"),
        (
            "models/asks.sql",
            "{% do run_query('create table made as select 1') %} select 1",
        ),
        ("models/loose.sql", &incremental("")),
        ("models/keyed.sql", &incremental(merge)),
        ("models/tested.sql", &incremental(merge)),
        (
            "models/tested.yml",
            "models: [{name: tested, columns: [{name: id, data_tests: [unique, not_null]}]}]",
        ),
        ("seeds/codes.csv", "code,town\n01234,Ely\n"),
        ("seeds/plain.csv", "n,town\n1234,Ely\n"),
        ("seeds/ragged.csv", "a,b\n1,2\n1,2,3\n"),
    ]);
    let files = || sandbox.path().read_dir().unwrap().count();
    let before = files();
    let result = sandbox.open().compat(CompatOptions::default()).unwrap();
    assert_eq!(subjects(&result, Blocked, "dynamic_table"), ["odd"]);
    assert_eq!(subjects(&result, Blocked, "Python"), ["scores"]);
    assert_eq!(subjects(&result, Blocked, "cells"), ["ragged"]);
    assert_eq!(subjects(&result, Behaviour, "on_schema_change"), ["loose"]);
    assert_eq!(subjects(&result, Behaviour, "is NULL"), ["keyed"]);
    assert_eq!(subjects(&result, Behaviour, "twice"), ["keyed"]);
    assert_eq!(subjects(&result, Behaviour, "stays text"), ["codes"]);
    assert_eq!(
        subjects(&result, NotCompared, "asks the warehouse"),
        ["asks"]
    );
    assert_eq!(files(), before);
}
