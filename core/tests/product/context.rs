//! What templates can use. The expected texts are what dbt 1.11 renders.

use serde_json::json;
use weirline::{CompileOptions, RunOptions, Status};

use crate::sandbox::{PROJECT, Sandbox, result, succeeded};

/// Each case is a template on one line, and what it renders on the next.
const CASES: &str = include_str!("context_cases.txt");

#[test]
fn the_context_answers_as_dbts_does() {
    let sandbox = Sandbox::new(&[
        (
            "dbt_project.yml",
            &format!(
                "{PROJECT}version: '1.2.0'\nvars: {{days: 3, templated: '{{{{ target.name }}}}!'}}"
            ),
        ),
        (
            "macros/greet.sql",
            "{% macro default__greet() %}hello{% endmacro %}{% macro duckdb__greet() %}quack{% endmacro %}",
        ),
        (
            "macros/stack.sql",
            "{% macro stack() %}{{ inner() }}{% endmacro %}{% macro inner() %}{{ context_macro_stack.call_stack }}{% endmacro %}",
        ),
        (
            "models/numbers.sql",
            "{{ config(materialized='table') }} from (values (1, 'one'), (2, 'two')) t(n, word)",
        ),
    ]);
    sandbox.build();
    let project = sandbox.open();
    for case in CASES.split("\n\n") {
        let (template, expected) = case.split_once('\n').unwrap();
        let files = [("models/probe.sql".to_owned(), template.to_owned())].into();
        let compiled = project.compile(CompileOptions {
            select: "probe".into(),
            files,
            ..CompileOptions::default()
        });
        assert_eq!(
            compiled.unwrap_or_else(|error| panic!("{template}: {error}"))[0]
                .sql
                .trim_end(),
            expected.trim_end(),
            "{template}"
        );
    }
}

#[test]
fn a_project_can_replace_ref() {
    let own = "{% macro ref() %}{{ return(builtins.ref(*varargs, **kwargs).include(database=false)) }}{% endmacro %}";
    let sandbox = Sandbox::new(&[
        ("macros/ref.sql", own),
        ("models/a.sql", "select 1"),
        ("models/b.sql", "from {{ ref('a') }}"),
    ]);
    assert_eq!(sandbox.compile("b"), r#"from "main"."a""#);
}

#[test]
fn a_table_that_a_template_makes_is_seen_by_later_ones() {
    let sandbox = Sandbox::new(&[
        (
            "models/a.sql",
            "{% do run_query('create table main.made as select 1') %} select 1",
        ),
        (
            "models/b.sql",
            "select '{{ adapter.get_relation(this.database, 'main', 'made').type }}' from {{ ref('a') }}",
        ),
    ]);
    sandbox.build();
    assert_eq!(sandbox.rows("from b"), json!([["table"]]));
}

#[test]
fn dispatch_follows_the_search_order_before_the_prefix() {
    let define = |name: &str, text: &str| format!("{{% macro {name}() %}}{text}{{% endmacro %}}");
    let sandbox = Sandbox::new(&[
        ("dbt_packages/kit/dbt_project.yml", "name: kit"),
        (
            "dbt_packages/kit/macros/m.sql",
            &define("duckdb__who", "kit"),
        ),
        ("dbt_packages/shim/dbt_project.yml", "name: shim"),
        (
            "dbt_packages/shim/macros/m.sql",
            &define("default__who", "shim"),
        ),
        ("models/a.sql", "{{ adapter.dispatch('who', 'kit')() }}"),
    ]);
    assert_eq!(sandbox.compile("a"), "kit");
    sandbox.write("macros/m.sql", define("default__who", "root"));
    assert_eq!(sandbox.compile("a"), "root");
    let order = "dispatch: [{macro_namespace: kit, search_order: [shim, kit]}]";
    sandbox.write("dbt_project.yml", format!("{PROJECT}{order}"));
    assert_eq!(sandbox.compile("a"), "shim");
}

#[test]
fn the_adapter_calls_a_projects_own_macros() {
    let own = "{% macro list_schemas(database) %}{{ return(run_query(\"select 'only'\")) }}{% endmacro %}
        {% macro duckdb__get_columns_in_relation(relation) %}
            {{ return([api.Column('first', 'int')] + dbt.default__get_columns_in_relation(relation)) }}
        {% endmacro %}";
    let model = "{{ adapter.list_schemas('shop') }} {{ adapter.get_columns_in_relation(this) | map(attribute='name') | list }}";
    let sandbox = Sandbox::new(&[("macros/own.sql", own), ("models/a.sql", model)]);
    assert_eq!(sandbox.compile("a"), "['only'] ['first']");
}

#[test]
fn a_source_can_be_a_file() {
    let sources = "sources:
      - name: raw
        meta: {external_location: 'data/{name}.csv'}
        tables:
          - name: orders
          - {name: other, config: {external_location: \"read_csv('data/orders.csv')\"}}";
    let model = "from {{ source('raw', 'orders') }} union all from {{ source('raw', 'other') }}";
    let sandbox = Sandbox::new(&[
        ("data/orders.csv", "id\n7\n"),
        ("models/sources.yml", sources),
        ("models/a.sql", model),
    ]);
    sandbox.build();
    assert_eq!(sandbox.rows("from a"), json!([[7], [7]]));
    let listed =
        "select $${{ graph.sources['source.shop.raw.orders'].relation_name if execute }}$$";
    assert_eq!(sandbox.rows(listed), json!([["'data/orders.csv'"]]));
}

#[test]
fn a_hook_at_the_end_is_told_the_results() {
    let note = "{% macro note() %}{% if execute %}{% set first = results[0] %}
        create table notes as select '{{ first.status }}', '{{ first.node.compiled_code }}',
            '{{ first.timing[0].to_dict().name }}', '{{ schemas | join }}', '{{ database_schemas[0] | join(\".\") }}'
        {% endif %}{% endmacro %}";
    let sandbox = Sandbox::new(&[
        (
            "dbt_project.yml",
            &format!("{PROJECT}on-run-end: '{{{{ note() }}}}'"),
        ),
        ("macros/note.sql", note),
        ("models/a.sql", "{{ config(schema='x') }}select {{ 1 + 1 }}"),
    ]);
    sandbox.build();
    assert_eq!(
        sandbox.rows("from notes"),
        json!([["success", "select 2", "compile", "main_x", "shop.main_x"]])
    );
}

#[test]
fn a_result_can_be_saved_in_the_projects_folder() {
    let model = "{% if execute %}{% set t = run_query(\"select 1 as n, 'a,b' as s, null as x\") %}
        {% do t.to_csv('out/t.csv') %}{% do t.to_json('out/t.json') %}{% endif %}";
    let sandbox = Sandbox::new(&[("models/a.sql", model)]);
    sandbox.compile("a");
    assert_eq!(sandbox.read("out/t.csv"), "n,s,x\n1,\"a,b\",\n");
    assert_eq!(
        sandbox.read("out/t.json"),
        r#"[{"n": 1, "s": "a,b", "x": null}]"#
    );
}

#[test]
fn a_flag_makes_duckdbs_floats_doubles() {
    for (is_on, expected) in [(false, "FLOAT"), (true, "DOUBLE")] {
        let project = format!(
            "{PROJECT}flags: {{duckdb_float_as_double: {is_on}}}\nseeds: {{+column_types: {{price: float}}}}"
        );
        let sandbox = Sandbox::new(&[
            ("dbt_project.yml", &project),
            ("seeds/prices.csv", "price\n19.99\n"),
        ]);
        sandbox.build();
        assert_eq!(
            sandbox.rows("select typeof(price), typeof(1::{{ type_float() }}) from prices"),
            json!([[expected, expected]])
        );
    }
}

#[test]
fn external_models_of_an_earlier_call_can_be_registered() {
    let project = format!("{PROJECT}on-run-start: '{{{{ register_upstream_external_models() }}}}'");
    for (location, rows) in [("parquet", 2), ("parquet", 0), ("csv", 1), ("csv", 0)] {
        let files = format!(
            "{{{{ config(materialized='external', schema='x', location='{{{{ this.name }}}}.{location}') }}}}
             select range as n, 'a' as s from range({rows})"
        );
        let sandbox = Sandbox::new(&[
            ("dbt_project.yml", &project),
            ("models/files.sql", &files),
            ("models/a.sql", "select count(*) from {{ ref('files') }}"),
        ]);
        sandbox.build();
        sandbox.remove("shop.duckdb");
        for _ in 0..2 {
            let options = RunOptions {
                select: "a".into(),
                ..RunOptions::default()
            };
            succeeded(sandbox.open().build(options).unwrap());
            assert_eq!(sandbox.rows("from a"), json!([[rows]]), "{files}");
        }
    }
}

#[test]
fn the_graph_lists_only_the_macros_that_a_node_calls_itself() {
    let macros = "{% macro outer() %}{{ inner() }}{% endmacro %}{% macro inner() %}{% endmacro %}
        {% macro unused() %}{% endmacro %}{% test odd(model) %}{{ outer() }}{% endtest %}";
    let sandbox = Sandbox::new(&[
        ("macros/m.sql", macros),
        ("models/a.yml", "models: [{name: a, data_tests: [odd]}]"),
        (
            "models/a.sql",
            "{{ outer() }} {{ is_incremental() }} {{ unused is defined }}",
        ),
        (
            "models/b.sql",
            "{% for node in graph.get('nodes', {}).values() | sort(attribute='name') %}{{ node.depends_on.macros | join(' ') }};{% endfor %}",
        ),
    ]);
    assert_eq!(
        sandbox.compile("b"),
        "macro.shop.outer macro.dbt.is_incremental;;macro.shop.test_odd macro.dbt.get_where_subquery;"
    );
}

#[test]
fn a_failed_test_does_not_skip_an_exposure() {
    let properties = "models: [{name: a, columns: [{name: n, data_tests: [not_null]}]}]
exposures: [{name: report, type: dashboard, owner: {name: x}, depends_on: [\"ref('a')\"]}]";
    let sandbox = Sandbox::new(&[
        ("models/a.yml", properties),
        ("models/a.sql", "select null as n"),
    ]);
    let run = sandbox.try_build();
    assert!(!run.success);
    assert_eq!(result(&run, "report").status, Status::NoOp);
}
