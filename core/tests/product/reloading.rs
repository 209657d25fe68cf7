//! A project that stays loaded always equals a fresh one.

use std::fs::File;
use std::time::{Duration, SystemTime};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use weirline::{CompileOptions, ListOptions, Project};

use crate::sandbox::{PROJECT, Sandbox};

/// The texts that each file takes in turn. An empty one removes it.
const FILES: [(&str, &[&str]); 9] = [
    (
        "models/a.sql",
        &[
            "select 1",
            "select 2",
            "{{ config(enabled=false) }}",
            "{{ config(schema=var('s', 'x')) }} {{ m() }}",
            "{{ broken",
            "",
        ],
    ),
    (
        "models/b.sql",
        &[
            "{{ ref('a') }}",
            "{{ source('app', 't') }}",
            "{{ config(materialized='ephemeral') }} 1",
            "",
        ],
    ),
    (
        "models/sub/a.sql",
        &["{{ config(enabled=var('s', '') == 'y') }} 3", ""],
    ),
    (
        "models/c.sql",
        &[
            "{{ ref('b') }}",
            "{{ ref('c') }}",
            "{{ config(tags=target.schema) }} 4",
            "",
        ],
    ),
    (
        "models/p.yml",
        &[
            "models: [{name: a, description: \"{{ doc('d') }}\", config: {alias: aa}}]",
            "models: [{name: b, columns: [{name: id, tests: [unique]}]}]\nsources: [{name: app, tables: [{name: t}]}]",
            "",
        ],
    ),
    (
        "models/d.md",
        &[
            "{% docs d %}one{% enddocs %}",
            "{% docs d %}two{% enddocs %}",
            "",
        ],
    ),
    (
        "macros/m.sql",
        &[
            "{% macro m() %}{{ config(tags='m') }}{% endmacro %}",
            "{% macro generate_schema_name(c, n) %}fixed{% endmacro %}",
            "",
        ],
    ),
    (
        "dbt_project.yml",
        &[
            PROJECT,
            "name: shop\nprofile: shop\nvars: {s: 'y'}",
            "name: shop\nprofile: shop\nmodels: {+tags: all}",
            "name: shop\nmodel-paths: [models/sub]",
        ],
    ),
    (".dbtignore", &["c.sql", ""]),
];

fn everything(project: &Project) -> Value {
    let compiled = project
        .compile(CompileOptions::default())
        .map_err(|error| error.to_string());
    json!([project.ls(ListOptions::default()).unwrap(), compiled])
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn after_any_edits_a_reload_equals_a_fresh_parse(edits in prop::collection::vec((0..FILES.len(), 0..12_usize), 1..16)) {
        let sandbox = Sandbox::new(&[("models/a.sql", "select 1"), ("models/b.sql", "{{ ref('a') }}")]);
        let project = sandbox.open();
        for (file, choice) in edits {
            let (path, texts) = FILES[file];
            sandbox.write(path, texts[choice % texts.len()]);
            if sandbox.read(path).is_empty() {
                sandbox.remove(path);
            }
            let reloaded = project.reload().map(|()| everything(&project));
            prop_assert_eq!(reloaded, sandbox.try_open().map(|fresh| everything(&fresh)));
        }
    }
}

/// Texts for one model. Neighbours differ in one thing that the graph or its warnings depend on.
const VARIANTS: [&str; 12] = [
    "select 1 from {{ ref('a') }} {% if is_incremental() %} limit 1 {% endif %}",
    "select 1 from {{ ref('a') }}",
    "select 2 from {{ ref('a') }}",
    "\n\nselect 3 from {{ ref('a') }}",
    "select 1 from {{ ref('old') }}",
    "\nselect 1 from {{ ref('old') }}",
    "select 1 from {{ ref('c') }}",
    "{{ config(alias='a') }} select 1 from {{ ref('a') }}",
    "{{ config(tags='t') }} select 1 from {{ ref('a') }}",
    "{{ config(tag='t') }} select 1 from {{ ref('a') }}",
    "\n{{ config(tag='t') }} select 1 from {{ ref('a') }}",
    "select {{ run_started_at.year }} from {{ ref('a') }}",
];

#[test]
fn after_each_edit_of_one_model_the_graph_and_its_warnings_are_those_of_a_fresh_parse() {
    let strictly = |project: &Project| {
        let options = ListOptions {
            warn_error: Some(true),
            ..ListOptions::default()
        };
        (everything(project), project.ls(options).map(drop))
    };
    let unit_test = "unit_tests: [{name: u, model: b, given: [], expect: {rows: []}}]";
    let deprecation = "models: [{name: old, deprecation_date: 2020-01-01}]";
    for properties in ["", unit_test, deprecation] {
        let sandbox = Sandbox::new(&[
            ("models/a.sql", "select 1"),
            ("models/old.sql", "select 1"),
            ("models/b.sql", VARIANTS[1]),
            ("models/c.sql", "select 1 from {{ ref('b') }}"),
            ("models/p.yml", properties),
        ]);
        let project = sandbox.open();
        for text in VARIANTS.iter().chain(VARIANTS.iter().rev()) {
            sandbox.write("models/b.sql", text);
            let reloaded = project.reload().map(|()| strictly(&project));
            assert_eq!(
                reloaded,
                sandbox.try_open().map(|it| strictly(&it)),
                "{text}"
            );
        }
    }
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_of_a_file_is_seen() {
    let sandbox = Sandbox::new(&[]);
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    let write = |sql: &str| {
        sandbox.write("models/a.sql", sql);
        File::options()
            .write(true)
            .open(sandbox.path().join("models/a.sql"))
            .unwrap()
            .set_modified(long_ago)
            .unwrap();
    };
    write("select 1");
    let project = sandbox.open();
    write("select 2");
    project.reload().unwrap();
    assert_eq!(
        project.compile(CompileOptions::default()).unwrap()[0].sql,
        "select 2"
    );
}

#[test]
fn configs_that_read_the_clock_follow_each_calls_now() {
    let sandbox = Sandbox::new(&[
        (
            "dbt_project.yml",
            &format!(
                "{PROJECT}models: {{shop: {{c: {{+alias: 'c{{{{ run_started_at.year }}}}'}}}}}}"
            ),
        ),
        (
            "models/a.sql",
            "{{ config(alias='a' ~ run_started_at.year) }} select 1",
        ),
        (
            "models/b.sql",
            "{{ config(alias='b' ~ modules.datetime.datetime.utcnow().year) }} select 1",
        ),
        ("models/c.sql", "select 1"),
    ]);
    let project = sandbox.open();
    for year in [2030, 2031] {
        let now = Some(format!("{year}-06-01T00:00:00Z").parse().unwrap());
        let nodes = project
            .ls(ListOptions {
                now,
                ..ListOptions::default()
            })
            .unwrap();
        let aliases: Vec<&Value> = nodes.iter().map(|node| &node.config["alias"]).collect();
        assert_eq!(
            json!(aliases),
            json!(["a", "b", "c"].map(|name| format!("{name}{year}")))
        );
    }
}

#[test]
fn a_failed_reload_leaves_the_project_as_it_was() {
    let sandbox = Sandbox::new(&[("models/a.sql", "select 1")]);
    let project = sandbox.open();
    sandbox.write("models/a.sql", "{{ broken");
    assert!(project.reload().is_err());
    assert_eq!(
        project.compile(CompileOptions::default()).unwrap()[0].sql,
        "select 1"
    );
}
