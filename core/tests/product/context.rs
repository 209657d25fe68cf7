//! What templates can use. The expected texts are what dbt 1.11 renders.

use serde_json::json;
use weirline::CompileOptions;

use crate::sandbox::{PROJECT, Sandbox};

const CASES: &[(&str, &str)] = &[
    (
        "{{ this }} {{ this.schema }} {{ this.include(database=false) }}",
        r#""shop"."main"."probe" main "main"."probe""#,
    ),
    (
        "{{ this is mapping }} {{ this == this.incorporate() }} {{ this.quote(identifier=false).name }}",
        "True True probe",
    ),
    (
        "{{ api.Relation.create(schema='s', identifier='t', type='table').is_table }}",
        "True",
    ),
    (
        "{{ target.name }} {{ target.type }} {{ target.database }} {{ project_name }}",
        "dev duckdb shop shop",
    ),
    (
        "{{ var('days') + 1 }} {{ var('none', none) }} {{ var('templated') }} {{ var.has_var('x') }}",
        "4 None dev! False",
    ),
    (
        "{{ config(materialized='table', meta={'a': 1}) }}{{ config.get('materialized') }} {{ config.get('x', 2) }} {{ config.meta_get('a') }}",
        "table 2 1",
    ),
    (
        "{{ model.name }} {{ model.config.materialized }} {{ model.get('unique_id') }}",
        "probe view model.shop.probe",
    ),
    (
        "{% if execute %}{{ graph.nodes.values() | selectattr('config.materialized', 'eq', 'table') | map(attribute='name') | list }}{% endif %}",
        "['numbers']",
    ),
    (
        "{% set rows = run_query('from ' ~ ref('numbers')) %}{% if execute %}{{ rows.columns[0].values() }} {{ rows[0]['word'] }}{% endif %}",
        "(1, 2) one",
    ),
    (
        "{% call statement('s', fetch_result=true) %}select 1, 'a'{% endcall %}{% if execute %}{{ load_result('s')['data'] }}{% endif %}",
        "[(1, 'a')]",
    ),
    (
        "{% for column in adapter.get_columns_in_relation(ref('numbers')) %}{{ column.quoted }} {{ column.dtype }};{% endfor %}",
        r#""n" INTEGER;"word" VARCHAR;"#,
    ),
    (
        "{{ load_relation(ref('numbers')).type }} {{ adapter.get_relation('shop', 'main', 'nothing') }}",
        "table None",
    ),
    (
        "{{ adapter.dispatch('greet')() }} {{ shop.default__greet() }} {{ context['duckdb__greet']() }}",
        "quack hello quack",
    ),
    (
        "{{ render('{{ 1 + 1 }}') }} {{ flags.WHICH }} {{ fromjson('[1]') }} {{ builtins.ref('numbers').name }}",
        "2 compile [1] numbers",
    ),
];

#[test]
fn the_context_answers_as_dbts_does() {
    let sandbox = Sandbox::new(&[
        (
            "dbt_project.yml",
            &format!("{PROJECT}vars: {{days: 3, templated: '{{{{ target.name }}}}!'}}"),
        ),
        (
            "macros/greet.sql",
            "{% macro default__greet() %}hello{% endmacro %}{% macro duckdb__greet() %}quack{% endmacro %}",
        ),
        (
            "models/numbers.sql",
            "{{ config(materialized='table') }} from (values (1, 'one'), (2, 'two')) t(n, word)",
        ),
    ]);
    sandbox.build();
    let project = sandbox.open();
    for (template, expected) in CASES {
        let files = [("models/probe.sql".to_owned(), template.to_string())].into();
        let compiled = project.compile(CompileOptions {
            select: "probe".into(),
            files,
            ..CompileOptions::default()
        });
        assert_eq!(
            compiled.unwrap_or_else(|error| panic!("{error}"))[0].sql,
            *expected,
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
