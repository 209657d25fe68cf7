//! Building views, tables and seeds, and running tests.

use serde_json::json;
use weirline::Status::{Error, Fail, NoOp, Pass, Skipped, Success, Warn};
use weirline::{Event, RunOptions};

use crate::sandbox::{PROJECT, Sandbox, recorder, result, statuses, succeeded};

const KINDS: &str = "select table_name, table_type from information_schema.tables where table_schema = 'main' order by 1";

#[test]
fn the_example_builds_twice() {
    let sandbox = Sandbox::copy_of("docs/examples/bank");
    sandbox.build();
    let balances = "from {{ ref('account_balances') }} order by all";
    let first = sandbox.rows(balances);
    sandbox.build();
    assert_ne!(first, json!([]));
    assert_eq!(sandbox.rows(balances), first);
}

#[test]
fn a_model_changes_from_view_to_table_and_back() {
    let sandbox = Sandbox::new(&[]);
    for (materialized, kind) in [
        ("view", "VIEW"),
        ("table", "BASE TABLE"),
        ("table", "BASE TABLE"),
        ("view", "VIEW"),
        ("incremental", "BASE TABLE"),
    ] {
        sandbox.write(
            "models/a.sql",
            format!(
                "{{{{ config(materialized='{materialized}') }}}} select '{materialized}' -- end"
            ),
        );
        sandbox.build();
        assert_eq!(sandbox.rows(KINDS), json!([["a", kind]]));
        assert_eq!(sandbox.rows("from a"), json!([[materialized]]));
    }
}

#[test]
fn ephemeral_models_are_written_into_their_readers() {
    let ephemeral = |sql: &str| format!("{{{{ config(materialized='ephemeral') }}}} {sql}");
    let sandbox = Sandbox::new(&[
        ("models/base.sql", &ephemeral("select 2 as n")),
        (
            "models/doubled.sql",
            &ephemeral("with x as (from {{ ref('base') }}) select n * 2 as n from x"),
        ),
        (
            "models/plain.sql",
            "select b.n + d.n from {{ ref('doubled') }} d, {{ ref('base') }} b",
        ),
        (
            "models/counted.sql",
            "-- with a comment\nWITH RECURSIVE c(n) as (from {{ ref('base') }} union all select n + 1 from c where n < 3) from c",
        ),
        (
            "models/p.yml",
            "models: [{name: base, columns: [{name: n, tests: [not_null]}]}]",
        ),
    ]);
    assert_eq!(
        statuses(&sandbox.build()),
        [
            ("counted", Success),
            ("not_null_base_n", Pass),
            ("plain", Success)
        ]
    );
    assert_eq!(sandbox.rows("from plain"), json!([[6]]));
    assert_eq!(sandbox.rows("from counted order by 1"), json!([[2], [3]]));
}

#[test]
fn a_failure_keeps_the_previous_table_and_skips_only_what_is_downstream() {
    let sandbox = Sandbox::new(&[
        (
            "models/a.sql",
            "{{ config(materialized='table') }} select 1 as n",
        ),
        (
            "models/between.sql",
            "{{ config(materialized='ephemeral') }} from {{ ref('a') }}",
        ),
        ("models/child.sql", "from {{ ref('between') }}"),
        ("models/other.sql", "select 1"),
    ]);
    sandbox.build();
    for broken in [
        "{{ config(materialized='table') }} select error('boom') as n",
        "{{ config(materialized='view', post_hook='select error(1)') }} select 2 as n",
    ] {
        sandbox.write("models/a.sql", broken);
        let run = sandbox.try_build();
        assert!(!run.success && !run.cancelled);
        assert_eq!(
            statuses(&run),
            [("a", Error), ("child", Skipped), ("other", Success)]
        );
        assert_eq!(sandbox.rows("from child"), json!([[1]]));
        assert_eq!(
            sandbox.rows(KINDS),
            json!([["a", "BASE TABLE"], ["child", "VIEW"], ["other", "VIEW"]])
        );
    }
}

#[test]
fn tests_obey_severity_where_and_thresholds() {
    let properties = r#"
models:
  - name: a
    columns:
      - name: n
        data_tests:
          - unique: {name: fails}
          - unique: {name: warns, config: {severity: warn}}
          - unique: {name: filtered, config: {where: "n > 1"}}
          - not_null: {name: under_error, config: {error_if: "> 2", warn_if: "> 1"}}
          - not_null: {name: under_both, config: {error_if: "> 5", warn_if: "> 2"}}
          - unique: {name: summed, config: {fail_calc: "sum(n_records)"}}
          - relationships: {name: related, to: "ref('a')", field: n}
          - below: {name: custom, bound: "{{ var('bound', 2) }}"}
          - unique: {name: disabled, enabled: false}
      - name: word
        data_tests:
          - accepted_values: {name: quoted, arguments: {values: ["it's", "x''y"]}}
"#;
    let sandbox = Sandbox::new(&[
        (
            "models/a.sql",
            "from (values (1, 'it''s'), (1, 'x''y'), (1, null), (2, null), (null, null), (null, null)) t(n, word)",
        ),
        ("models/p.yml", properties),
        (
            "tests/generic/below.sql",
            "{% test below(model, column_name, bound) %}{{ config(severity='warn') }} from {{ model }} where {{ column_name }} >= {{ bound }}{% endtest %}",
        ),
        ("tests/singular.sql", "from {{ ref('a') }} where n > 2;"),
    ]);
    let run = sandbox.try_build();
    assert_eq!(
        statuses(&run),
        [
            ("a", Success),
            ("custom", Warn),
            ("fails", Fail),
            ("filtered", Pass),
            ("quoted", Pass),
            ("related", Pass),
            ("singular", Pass),
            ("summed", Fail),
            ("under_both", Pass),
            ("under_error", Warn),
            ("warns", Warn)
        ]
    );
    assert_eq!(result(&run, "summed").failures, Some(3));
}

#[test]
fn a_failed_test_stops_its_models_children_in_build_only() {
    let sandbox = Sandbox::new(&[
        ("models/a.sql", "select null as n"),
        ("models/b.sql", "from {{ ref('a') }}"),
        (
            "models/p.yml",
            "models: [{name: a, columns: [{name: n, tests: [not_null]}]}]",
        ),
    ]);
    assert_eq!(
        statuses(&sandbox.try_build()),
        [("a", Success), ("b", Skipped), ("not_null_a_n", Fail)]
    );
    let project = sandbox.open();
    assert_eq!(
        statuses(&project.run(RunOptions::default()).unwrap()),
        [("a", Success), ("b", Success)]
    );
    assert_eq!(
        statuses(&project.test(RunOptions::default()).unwrap()),
        [("not_null_a_n", Fail)]
    );
}

#[test]
fn a_seed_follows_its_file_when_types_and_columns_change() {
    let sandbox = Sandbox::new(&[("seeds/rates.csv", "\u{feff}zip;rate\r\n01234;1\r\n")]);
    sandbox.build();
    assert_eq!(
        sandbox.rows("select zip, rate from rates"),
        json!([["01234", 1]])
    );
    sandbox.write("seeds/rates.csv", "zip,rate\n00501,2\n");
    sandbox.build();
    assert_eq!(sandbox.rows("from rates"), json!([["00501", 2]]));
    sandbox.write(
        "seeds/rates.csv",
        "zip,rate,\"a \"\"b\"\"); --\"\n00501,2.5,\"x\ny\"\n",
    );
    sandbox.build();
    assert_eq!(sandbox.rows("from rates"), json!([["00501", 2.5, "x\ny"]]));

    sandbox.write(
        "dbt_project.yml",
        format!("{PROJECT}seeds: {{+column_types: {{rate: integer}}}}"),
    );
    sandbox.write("seeds/rates.csv", "zip,rate\n00501,many\n");
    assert_eq!(statuses(&sandbox.try_build()), [("rates", Error)]);
    assert_eq!(sandbox.rows("select rate from rates"), json!([[2.5]]));
}

#[test]
fn hooks_run_around_a_model_and_order_it_after_what_they_name() {
    let model = "{{ config(materialized='table', pre_hook=\"insert into {{ ref('log') }} values ('before')\", post_hook=after_commit(\"insert into main.log select 'after ' || count(*) from {{ this }}\")) }} select 1";
    let sandbox = Sandbox::new(&[
        ("models/a.sql", model),
        (
            "models/log.sql",
            "{{ config(materialized='table') }} select 'start' as line",
        ),
    ]);
    sandbox.build();
    assert_eq!(
        sandbox.rows("from log"),
        json!([["start"], ["before"], ["after 1"]])
    );
}

#[test]
fn a_project_can_replace_the_statement_that_creates_a_table() {
    let own = "{% macro duckdb__create_table_as(temporary, relation, sql) %}create table {{ relation }} as select *, 'stamped' from ({{ sql }}){% endmacro %}";
    let sandbox = Sandbox::new(&[
        ("macros/own.sql", own),
        (
            "models/a.sql",
            "{{ config(materialized='table') }} select 1",
        ),
    ]);
    sandbox.build();
    assert_eq!(sandbox.rows("from a"), json!([[1, "stamped"]]));
}

#[test]
fn failing_rows_are_stored_as_the_config_or_the_call_says() {
    let test = |config: &str| {
        format!("{{{{ config({config}) }}}} select * from {{{{ ref('a') }}}} where n > 0;")
    };
    let sandbox = Sandbox::new(&[
        ("models/a.sql", "select range as n from range(4)"),
        ("tests/kept.sql", &test("store_failures=true, limit=2")),
        ("tests/viewed.sql", &test("store_failures_as='view'")),
        ("tests/never.sql", &test("store_failures=false")),
        ("tests/plain.sql", &test("severity='error'")),
    ]);
    let stored = || {
        sandbox.rows("select table_name, table_type from information_schema.tables where table_schema = 'main_dbt_test__audit' order by 1")
    };
    let run = sandbox.try_build();
    assert_eq!(
        ["kept", "viewed"].map(|it| result(&run, it).failures),
        [Some(2), Some(3)]
    );
    assert_eq!(
        stored(),
        json!([["kept", "BASE TABLE"], ["viewed", "VIEW"]])
    );

    sandbox.write("models/a.sql", "select 7 as n");
    let options = RunOptions {
        store_failures: true,
        ..RunOptions::default()
    };
    sandbox.open().build(options).unwrap();
    assert_eq!(
        stored(),
        json!([
            ["kept", "BASE TABLE"],
            ["plain", "BASE TABLE"],
            ["viewed", "VIEW"]
        ])
    );
    assert_eq!(sandbox.rows("from main_dbt_test__audit.kept"), json!([[7]]));
}

#[test]
fn descriptions_become_comments_as_they_are_written() {
    let properties = r#"
models:
  - name: a
    description: "it's $$ '); drop table a; -- \\"
    columns:
      - {name: AMOUNT, description: "in 'cents'"}
      - {name: absent, description: nowhere}
"#;
    for materialized in ["table", "view", "incremental"] {
        let model = format!(
            "{{{{ config(materialized='{materialized}', persist_docs={{'relation': true, 'columns': true}}) }}}} select 1 as amount"
        );
        let sandbox = Sandbox::new(&[("models/a.sql", &model), ("models/a.yml", properties)]);
        sandbox.build();
        assert_eq!(
            warnings(&sandbox),
            ["a lacks columns that are described: absent"]
        );
        let comments = sandbox.rows(
            "select comment from duckdb_tables() where table_name = 'a' union all select comment from duckdb_views() where view_name = 'a'
             union all select comment from duckdb_columns() where table_name = 'a' order by 1",
        );
        assert_eq!(
            comments,
            json!([["in 'cents'"], ["it's $$ '); drop table a; -- \\"]])
        );
    }
}

/// Those of a build that succeeds.
fn warnings(sandbox: &Sandbox) -> Vec<String> {
    let (on_event, events) = recorder();
    succeeded(
        sandbox
            .open()
            .build(RunOptions {
                on_event,
                ..RunOptions::default()
            })
            .unwrap(),
    );
    let message = |event: &Event| match event {
        Event::Warning { diagnostic } => Some(diagnostic.message.clone()),
        _ => None,
    };
    events.lock().unwrap().iter().filter_map(message).collect()
}

#[test]
fn grants_are_one_warning_where_there_are_none() {
    let model = "{{ config(grants={'select': ['reader']}) }} select 1";
    let sandbox = Sandbox::new(&[("models/a.sql", model), ("models/b.sql", model)]);
    assert_eq!(
        warnings(&sandbox),
        ["duckdb has no grants, so the config 'grants' has no effect"]
    );
}

#[test]
fn an_index_is_made_once_and_a_broken_one_keeps_the_table() {
    let model = |materialized: &str, sql: &str| {
        format!(
            "{{{{ config(materialized='{materialized}', indexes=[{{'columns': ['n'], 'unique': true}}]) }}}} {sql}"
        )
    };
    let sandbox = Sandbox::new(&[
        ("models/a.sql", &model("table", "select 1 as n")),
        (
            "models/b.sql",
            &model("incremental", "select 1 as n where false"),
        ),
    ]);
    sandbox.build();
    sandbox.build();
    sandbox.write(
        "models/a.sql",
        model("table", "select 2 as n from range(2)"),
    );
    assert_eq!(result(&sandbox.try_build(), "a").status, Error);
    assert_eq!(sandbox.rows("from a"), json!([[1]]));
    assert_eq!(
        sandbox.rows("select table_name from duckdb_indexes() order by 1"),
        json!([["a"], ["b"]])
    );
}

#[test]
fn what_an_interrupted_dbt_left_behind_does_no_harm() {
    let leave = "{{ config(post_hook='create table a__dbt_tmp as select 8; create view a__dbt_backup as select 9') }} select 1";
    let sandbox = Sandbox::new(&[("models/a.sql", leave)]);
    sandbox.build();
    sandbox.write(
        "models/a.sql",
        "{{ config(materialized='table') }} select 2",
    );
    sandbox.build();
    assert_eq!(
        sandbox.rows("from a, a__dbt_tmp, a__dbt_backup"),
        json!([[2, 8, 9]])
    );
}

#[test]
fn an_exposure_is_a_result_with_nothing_to_do() {
    let exposure = "exposures: [{name: board, type: dashboard, owner: {name: sales}, depends_on: [\"ref('a')\"]}]";
    let sandbox = Sandbox::new(&[("models/a.sql", "select 1"), ("models/a.yml", exposure)]);
    assert_eq!(
        statuses(&sandbox.build()),
        [("a", Success), ("board", NoOp)]
    );
}

#[test]
fn events_tell_of_each_node_in_order() {
    let sandbox = Sandbox::new(&[
        ("models/a.sql", "{{ log('hello', info=execute) }} select 1"),
        ("models/b.sql", "from {{ ref('a') }}"),
    ]);
    let (on_event, events) = recorder();
    succeeded(
        sandbox
            .open()
            .build(RunOptions {
                on_event,
                ..RunOptions::default()
            })
            .unwrap(),
    );
    let describe = |event: &Event| match event {
        Event::RunStarted { total, .. } => format!("run of {total}"),
        Event::NodeStarted { name, .. } => format!("start {name}"),
        Event::NodeFinished { result } => format!("end {}", result.name),
        Event::Log { message, .. } => message.clone(),
        other => panic!("{other:?}"),
    };
    let told: Vec<String> = events.lock().unwrap().iter().map(describe).collect();
    assert_eq!(
        told,
        ["run of 2", "start a", "hello", "end a", "start b", "end b"]
    );
}
