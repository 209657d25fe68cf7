//! What the native steps cannot honour is refused, and replaced built-in macros are never ignored.

use serde_json::json;
use weirline::Status::{Error, Success};
use weirline::{CloneOptions, Code, Event, RunOptions};

use crate::sandbox::{Sandbox, recorder, result, statuses, succeeded};

#[test]
fn a_macro_that_would_not_be_called_fails_only_the_nodes_that_it_is_for() {
    let sandbox = Sandbox::new(&[
        (
            "macros/own.sql",
            "\n{% macro duckdb__load_csv_rows(model, table) %}{% endmacro %}",
        ),
        ("dbt_packages/zoo/dbt_project.yml", "name: zoo"),
        (
            "dbt_packages/zoo/macros/own.sql",
            "{% macro rename_relation(a, b) %}{% endmacro %}",
        ),
        ("dbt_packages/zoo/models/theirs.sql", "select 1"),
        ("seeds/people.csv", "id\n1\n"),
        ("models/ours.sql", "select 1"),
    ]);
    let run = sandbox.try_build();
    assert_eq!(
        statuses(&run),
        [("ours", Success), ("people", Error), ("theirs", Error)]
    );
    let error = result(&run, "people").error.as_ref().unwrap();
    assert_eq!(
        (error.code, error.path.as_deref(), error.line),
        (Code::Unsupported, Some("macros/own.sql"), Some(2))
    );
}

#[test]
fn the_macros_of_each_part_of_a_step_are_called() {
    let macros = [
        ("create_schema", "relation"),
        ("get_columns_in_relation", "relation"),
        ("apply_grants", "relation, config, should_revoke"),
        ("copy_grants", ""),
        ("persist_docs", "relation, model, for_relation, for_columns"),
        ("alter_relation_comment", "relation, comment"),
        ("alter_column_comment", "relation, columns"),
        ("get_create_index_sql", "relation, index"),
        ("process_schema_changes", "policy, new, old"),
        ("check_for_schema_changes", "new, old"),
        ("sync_column_schemas", "policy, relation, changes"),
        ("alter_relation_add_remove_columns", "relation, add, remove"),
        ("alter_column_type", "relation, name, type"),
    ];
    let config = "{{ config(materialized='incremental', schema='new', on_schema_change='sync_all_columns', grants={'select': ['x']},
        persist_docs={'relation': true, 'columns': true}) }}";
    for (name, parameters) in macros {
        let own = format!(
            "{{% macro duckdb__{name}({parameters}) %}}{{% do log('called', info=true) %}}
             {{{{ return(dbt.default__{name}({parameters})) }}}}{{% endmacro %}}"
        );
        let sandbox = Sandbox::new(&[
            ("macros/own.sql", &own),
            (
                "models/a.yml",
                "models: [{name: a, description: all, columns: [{name: n, description: one}]}]",
            ),
        ]);
        // DuckDB lets no macro alter a table that has an index.
        let indexes = match name {
            "get_create_index_sql" => "{{ config(indexes=[{'columns': ['n']}]) }}",
            _ => "",
        };
        let (on_event, events) = recorder();
        for (full_refresh, sql) in [
            (false, "1 as n, 1 as m"),
            (false, "2 as n, 2::bigint as m, 3 as k"),
            (true, "4 as n"),
        ] {
            sandbox.write("models/a.sql", format!("{config}{indexes} select {sql}"));
            let options = RunOptions {
                on_event: on_event.clone(),
                full_refresh,
                ..RunOptions::default()
            };
            succeeded(sandbox.open().build(options).unwrap());
        }
        let is_call =
            |event: &Event| matches!(event, Event::Log { message, .. } if message == "called");
        assert!(events.lock().unwrap().iter().any(is_call), "{name}");
    }
}

#[test]
fn a_project_decides_for_itself_about_full_refreshes_and_hooks() {
    let own = "
{% macro should_full_refresh() %}{{ return(false) }}{% endmacro %}
{% macro run_hooks(hooks, inside_transaction=true) %}
  {% for hook in hooks if inside_transaction %}{% do run_query(render(hook.sql) ~ ' + 1') %}{% endfor %}
{% endmacro %}";
    let model = "{{ config(materialized='incremental', post_hook='update {{ this }} set n = n') }} select 0 as n";
    let sandbox = Sandbox::new(&[("macros/own.sql", own), ("models/a.sql", model)]);
    sandbox.build();
    let options = RunOptions {
        full_refresh: true,
        ..RunOptions::default()
    };
    succeeded(sandbox.open().build(options).unwrap());
    assert_eq!(sandbox.rows("from a order by n"), json!([[1], [2]]));
}

#[test]
fn a_config_that_cannot_be_honoured_is_named() {
    let cases = [
        (
            "materialized='materialized_view'",
            "duckdb has no materialized views",
        ),
        (
            "materialized='table_function'",
            "the materialization 'table_function' is not supported",
        ),
        (
            "materialized='external', plugin='excel'",
            "the config 'plugin' is not supported",
        ),
        (
            "materialized='table', table_properties='with (a = 1)'",
            "the config 'table_properties' is not supported",
        ),
        (
            "materialized='incremental', incremental_strategy='insert_overwrite'",
            "there is no incremental_strategy 'insert_overwrite'",
        ),
    ];
    for (config, expected) in cases {
        let sandbox = Sandbox::new(&[(
            "models/a.sql",
            &format!("{{{{ config({config}) }}}} select 1"),
        )]);
        assert_eq!(sandbox.try_build().results[0].message, expected);
    }
}

#[test]
fn a_clone_refuses_a_macro_that_it_would_not_call() {
    let sandbox = Sandbox::new(&[("models/a.sql", "select 1")]);
    let options = RunOptions {
        write_artifacts: true,
        ..RunOptions::default()
    };
    succeeded(sandbox.open().build(options).unwrap());
    sandbox.write("before/manifest.json", sandbox.read("target/manifest.json"));
    sandbox.write("models/a.sql", "{{ config(schema='copy') }} select 1");
    let clone = || {
        let options = CloneOptions {
            state: Some(sandbox.path().join("before")),
            full_refresh: true,
            ..CloneOptions::default()
        };
        sandbox.open().clone_state(options).unwrap()
    };
    succeeded(clone());
    sandbox.write(
        "macros/own.sql",
        "{% macro duckdb__can_clone_table() %}{{ return(true) }}{% endmacro %}",
    );
    let error = clone().results[0].error.clone().unwrap();
    assert_eq!(
        (error.code, error.path.as_deref()),
        (Code::Unsupported, Some("macros/own.sql"))
    );
}
