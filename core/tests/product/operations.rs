//! `run-operation`: one macro, called by name.

use serde_json::{Value, json};
use weirline::{OperationOptions, OperationResult, RetryOptions};

use crate::sandbox::Sandbox;

const MACROS: &str = "
{% macro note(n) %}
  {% do run_query('create table noted as select ' ~ n ~ ' as n from ' ~ ref('one')) %}
  {{ return({'which': flags.WHICH, 'twice': n * 2}) }}
{% endmacro %}
{% macro loose() %}{% call statement('x') %}create table loose as select 1{% endcall %}{% endmacro %}
";

fn shop() -> Sandbox {
    Sandbox::new(&[("macros/own.sql", MACROS), ("models/one.sql", "select 1")])
}

fn call(sandbox: &Sandbox, name: &str, args: Value) -> OperationResult {
    let options = OperationOptions {
        r#macro: name.into(),
        args: serde_json::from_value(args).unwrap(),
        write_artifacts: true,
        ..OperationOptions::default()
    };
    sandbox.open().run_operation(options).unwrap()
}

#[test]
fn a_macro_gets_its_arguments_and_gives_its_value() {
    let sandbox = shop();
    sandbox.build();
    let result = call(&sandbox, "shop.note", json!({"n": 4}));
    assert_eq!(result.value, json!({"which": "run-operation", "twice": 8}));
    assert_eq!(sandbox.rows("from noted"), json!([[4]]));
    let recorded: Value = serde_json::from_str(&sandbox.read("target/run_results.json")).unwrap();
    assert_eq!(recorded["results"][0]["unique_id"], "macro.shop.note");
}

#[test]
fn an_unknown_macro_is_an_error_with_a_near_match() {
    let options = OperationOptions {
        r#macro: "notte".into(),
        ..OperationOptions::default()
    };
    let error = shop().open().run_operation(options).unwrap_err();
    assert!(
        error.to_string().contains("did you mean 'note'?"),
        "{error}"
    );
}

#[test]
fn a_transaction_that_the_macro_leaves_open_is_rolled_back() {
    let sandbox = shop();
    assert!(call(&sandbox, "loose", json!({})).success);
    assert_eq!(
        sandbox.rows("from information_schema.tables where table_schema = 'main'"),
        json!([])
    );
}

#[test]
fn a_failure_is_a_result_that_can_be_retried() {
    let sandbox = shop();
    assert!(!call(&sandbox, "note", json!({"m": 4})).success);

    assert!(!call(&sandbox, "note", json!({"n": 4})).success);
    sandbox.build();
    assert!(
        sandbox
            .open()
            .retry(RetryOptions::default())
            .unwrap()
            .success
    );
    assert_eq!(sandbox.rows("from noted"), json!([[4]]));
}
