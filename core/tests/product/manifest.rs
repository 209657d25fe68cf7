//! manifest.json, held to the values that dbt 1.11 gives.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use weirline::ParseOptions;

use crate::sandbox::{PROJECT, Sandbox};

/// dbt's values for the project beside it. It lacks times, absolute paths, the built-in macros, and
/// the fields that docs/differences-from-dbt.md lists.
const EXPECTED: &str = include_str!("../../../tests/fixtures/resources/manifest.json");

fn manifest(sandbox: &Sandbox) -> Value {
    let options = ParseOptions {
        write_artifacts: true,
        ..ParseOptions::default()
    };
    sandbox.open().parse(options).unwrap();
    serde_json::from_str(&sandbox.read("target/manifest.json")).unwrap()
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().unwrap().iter()
}

/// Notes each field of `expected` that `found` lacks or has another value for.
fn compare(place: &str, found: &Value, expected: &Value, differences: &mut Vec<String>) {
    match (found, expected) {
        (Value::Object(found), Value::Object(expected)) if expected.contains_key("unique_id") => {
            let differs = |(key, value): &(&String, &Value)| found.get(*key) != Some(*value);
            differences.extend(expected.iter().filter(differs).map(|(key, value)| {
                format!("{place}.{key} is {:?}, and not {value}", found.get(key))
            }));
        }
        (Value::Array(found), Value::Array(expected)) if found.len() == expected.len() => {
            for (found, expected) in found.iter().zip(expected) {
                compare(place, found, expected, differences);
            }
        }
        _ if found == expected => {}
        _ => differences.push(format!("{place} is {found}, and not {expected}")),
    }
}

#[test]
fn every_kind_of_resource_has_dbts_fields() {
    let found = manifest(&Sandbox::copy_of("tests/fixtures/resources/project"));
    let expected: Value = serde_json::from_str(EXPECTED).unwrap();
    let mut differences = Vec::new();
    for (section, members) in entries(&expected) {
        let ids = |of: &Value| BTreeSet::from_iter(entries(of).map(|(id, _)| id.clone()));
        if !matches!(section.as_str(), "metadata" | "macros") {
            assert_eq!(ids(&found[section]), ids(members), "{section}");
        }
        for (id, member) in entries(members) {
            compare(id, &found[section][id], member, &mut differences);
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn a_node_depends_on_the_macros_that_it_calls_itself() {
    let macros = "
{% macro net(x) %}{{ net_of_tax(x) }}{% endmacro %}
{% macro net_of_tax(x) %}{{ x }} * 0.8{% endmacro %}
{% macro default__label() %}'a'{% endmacro %}
{% macro audit() %}select {{ net_of_tax(1) }}{% endmacro %}
";
    let properties = r#"
models:
  - name: a
    config: {post_hook: "{{ audit() }}"}
    data_tests:
      - accepted_values: {name: is_known, arguments: {column_name: n, values: ["{{ net(1) }}"]}}
"#;
    let model = "select {{ net(1) }} as n, {{ adapter.dispatch('label')() }} as l";
    let found = manifest(&Sandbox::new(&[
        ("macros/m.sql", macros),
        ("models/a.sql", model),
        ("models/p.yml", properties),
    ]));
    let macros = entries(&found["nodes"]).map(|(_, node)| node["depends_on"]["macros"].clone());
    assert_eq!(
        Value::from_iter(macros),
        json!([
            [
                "macro.shop.net",
                "macro.shop.default__label",
                "macro.shop.audit"
            ],
            [
                "macro.dbt.test_accepted_values",
                "macro.dbt.get_where_subquery"
            ],
        ])
    );
}

#[test]
fn a_unit_test_need_not_answer_an_is_incremental_that_only_a_macro_calls() {
    let found = manifest(&Sandbox::new(&[
        (
            "macros/m.sql",
            "{% macro recent() %}{{ 'false' if is_incremental() else 'true' }}{% endmacro %}",
        ),
        ("models/a.sql", "select 1 as n where {{ recent() }}"),
        (
            "models/p.yml",
            "unit_tests: [{name: one, model: a, given: [], expect: {rows: [{n: 1}]}}]",
        ),
    ]));
    assert_eq!(found["unit_tests"]["unit_test.shop.a.one"]["model"], "a");
}

#[test]
fn the_projects_quoting_reaches_a_source_in_the_manifest_and_not_in_sql() {
    let sandbox = Sandbox::new(&[
        (
            "dbt_project.yml",
            &format!("{PROJECT}quoting: {{database: false, schema: false}}"),
        ),
        ("models/a.sql", "from {{ source('raw', 'orders') }}"),
        (
            "models/p.yml",
            "sources: [{name: raw, quoting: {schema: true}, tables: [{name: orders}]}]",
        ),
    ]);
    let source = &manifest(&sandbox)["sources"]["source.shop.raw.orders"];
    assert_eq!(source["relation_name"], r#"shop."raw"."orders""#);
    assert_eq!(sandbox.compile("a"), r#"from "shop"."raw"."orders""#);
}

#[test]
fn a_description_in_a_config_stays_as_written() {
    let found = manifest(&Sandbox::new(&[
        ("models/a.sql", "select 1"),
        (
            "models/p.yml",
            r#"models: [{name: a, config: {description: "In {{ units }}\n"}}]"#,
        ),
    ]));
    let config = &found["nodes"]["model.shop.a"]["config"];
    assert_eq!(config["description"], "In {{ units }}\n");
}

#[test]
fn a_tests_column_comes_after_its_loose_arguments_and_before_those_under_arguments() {
    let properties = "
models:
  - name: a
    columns:
      - name: n
        data_tests:
          - accepted_values: {name: loose, values: [1], column_name: other}
          - accepted_values: {name: nested, arguments: {values: [1], column_name: other}}
";
    let found = manifest(&Sandbox::new(&[
        ("models/a.sql", "select 1 as n"),
        ("models/p.yml", properties),
    ]));
    let arguments = entries(&found["nodes"]).skip(1).map(|(_, test)| {
        let arguments = entries(&test["test_metadata"]["kwargs"]).take(2);
        Value::from_iter(arguments.map(|argument| json!(argument)))
    });
    assert_eq!(
        Value::from_iter(arguments),
        json!([
            [["values", [1]], ["column_name", "n"]],
            [["column_name", "other"], ["values", [1]]],
        ])
    );
}
