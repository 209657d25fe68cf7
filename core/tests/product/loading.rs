//! What a project's files mean: configs, names, properties, packages and profiles.

use serde_json::{Value, json};
use weirline::{Event, ListOptions, Node, OpenOptions, ParseOptions, Project, RunOptions};

use crate::sandbox::{PROJECT, Sandbox, recorder, rows, succeeded};

fn nodes(sandbox: &Sandbox) -> Vec<Node> {
    sandbox.open().ls(ListOptions::default()).unwrap()
}

#[track_caller]
fn node(sandbox: &Sandbox, name: &str) -> Node {
    nodes(sandbox)
        .into_iter()
        .find(|node| node.name == name)
        .unwrap()
}

#[test]
fn the_nearest_config_wins_and_tags_and_meta_add_up() {
    let project = "
models:
  +materialized: view
  shop:
    +tags: all
    +meta: {owner: data, tier: 3}
    marts:
      materialized: table
      +schema: marts
      +tags: [mart]
";
    let properties = "models: [{name: a, config: {materialized: incremental, meta: {tier: 1}, alias: from_yaml}}]";
    let sandbox = Sandbox::new(&[
        ("dbt_project.yml", &format!("{PROJECT}{project}")),
        ("models/marts/_marts.yml", properties),
        (
            "models/marts/a.sql",
            "{{ config(alias='from_sql', tags='own') }} select 1",
        ),
        ("models/marts/b.sql", "select 1"),
        ("models/c.sql", "select 1"),
    ]);
    let a = node(&sandbox, "a");
    assert_eq!(a.config["materialized"], "incremental");
    assert_eq!(a.config["meta"], json!({"owner": "data", "tier": 1}));
    assert_eq!(a.tags, ["all", "mart", "own"]);
    assert_eq!(a.relation.unwrap(), r#""shop"."main_marts"."from_sql""#);
    assert_eq!(node(&sandbox, "b").config["materialized"], "table");
    assert_eq!(node(&sandbox, "c").config["materialized"], "view");
}

#[test]
fn a_project_can_replace_the_naming_macros() {
    let macros = "
{% macro generate_schema_name(custom, node) %} {{ custom or node.fqn[1] }} {% endmacro %}
{% macro default__generate_alias_name(custom, node) %}{{ node.config.meta.prefix }}_{{ node.name }}{% endmacro %}
";
    let sandbox = Sandbox::new(&[
        ("macros/names.sql", macros),
        (
            "models/sales/a.sql",
            "{{ config(meta={'prefix': 'x'}) }} select 1 as n",
        ),
    ]);
    sandbox.build();
    assert_eq!(sandbox.rows("select n from sales.x_a"), json!([[1]]));
}

#[test]
fn the_root_project_has_the_last_word_on_a_package() {
    let root = "vars: {audit: {rate: 2}}\nmodels: {audit: {+materialized: table}}";
    let sandbox = Sandbox::new(&[
        ("dbt_project.yml", &format!("{PROJECT}{root}")),
        (
            "dbt_packages/audit/dbt_project.yml",
            "name: audit\nvars: {rate: 1, floor: 5}",
        ),
        (
            "dbt_packages/audit/macros/m.sql",
            "{% macro twice(x) %}{{ adapter.dispatch('twice', 'audit')(x) }}{% endmacro %}{% macro default__twice(x) %}2 * {{ x }}{% endmacro %}",
        ),
        (
            "dbt_packages/audit/models/rates.sql",
            "{{ config(materialized='view') }} select {{ twice(var('rate')) }} as r, {{ var('floor') }} as f",
        ),
        (
            "macros/m.sql",
            "{% macro duckdb__twice(x) %}{{ x }} + {{ x }} + 100{% endmacro %}",
        ),
        (
            "models/a.sql",
            "select r, f, {{ audit.twice(1) }} as t from {{ ref('audit', 'rates') }}",
        ),
    ]);
    sandbox.build();
    assert_eq!(node(&sandbox, "rates").config["materialized"], "table");
    assert_eq!(sandbox.rows("from a"), json!([[104, 5, 102]]));
}

#[test]
fn generic_tests_have_dbts_ids() {
    let sources = r#"
sources:
  - name: s
    tables:
      - name: t
        columns:
          - name: id
            tests: [{relationships: {to: "ref('orders')", field: order_id, severity: warn}}]
models:
  - name: orders
    columns:
      - name: status
        data_tests:
          - accepted_values:
              arguments: {values: [placed, shipped, completed, return_pending, returned]}
"#;
    let sandbox = Sandbox::new(&[("models/orders.sql", "select 1"), ("models/p.yml", sources)]);
    let ids: Vec<String> = nodes(&sandbox).into_iter().map(|node| node.id).collect();
    assert_eq!(
        ids[2..],
        [
            "test.shop.accepted_values_orders_status__placed__shipped__completed__return_pending__returned.be6b5b5ec3",
            "test.shop.source_relationships_s_t_id__order_id__ref_orders_.f8e4aa8ff4",
        ]
    );
}

#[test]
fn descriptions_take_doc_blocks_and_sources_take_env_vars() {
    let properties = r#"
sources:
  - name: app
    schema: "{{ env_var('WEIRLINE_TEST_SCHEMA', 'raw') }}"
    tables: [{name: users, identifier: Users, description: "{{ doc('users') }}"}]
"#;
    let sandbox = Sandbox::new(&[
        ("models/p.yml", properties),
        (
            "models/docs.md",
            "# Notes {{ not jinja! }}\n{% docs users %}\nOne row for each {% raw %}{{ user }}{% endraw %}.\n{% enddocs %}",
        ),
    ]);
    let users = node(&sandbox, "users");
    assert_eq!(users.description, "One row for each {{ user }}.");
    assert_eq!(users.relation.unwrap(), r#""shop"."raw"."Users""#);
}

#[test]
fn a_disabled_model_takes_its_tests_with_it() {
    let sandbox = Sandbox::new(&[
        (
            "models/a.sql",
            "{{ config(enabled=false) }} select * from {{ ref('missing') }}",
        ),
        ("models/new/b.sql", "select 1"),
        ("models/old/b.sql", "{{ config(enabled=false) }} select 2"),
        (
            "models/p.yml",
            "models: [{name: a, columns: [{name: id, tests: [unique]}]}]",
        ),
        ("models/scratch/c.sql", "{{ broken"),
        (".dbtignore", "scratch/\n"),
    ]);
    let paths: Vec<String> = nodes(&sandbox).into_iter().map(|node| node.path).collect();
    assert_eq!(paths, ["models/new/b.sql"]);
    assert_eq!(
        sandbox
            .open()
            .parse(ParseOptions::default())
            .unwrap()
            .warnings,
        []
    );
}

#[test]
fn files_saved_on_windows_mean_the_same() {
    let sandbox = Sandbox::new(&[(
        "models/a.sql",
        "\u{feff}{{ config(tags='t') }}\r\nselect 'é' as x\r\n",
    )]);
    let utf16: Vec<u8> = "\u{feff}models:\r\n  - name: a\r\n    description: é\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    sandbox.write("models/p.yml", utf16);
    sandbox.build();
    assert_eq!(node(&sandbox, "a").description, "é");
    assert_eq!(sandbox.rows("from a"), json!([["é"]]));
}

#[test]
fn with_no_profile_it_uses_a_file_in_the_project_and_says_so() {
    let sandbox = Sandbox::new(&[("models/a.sql", "select 1")]);
    sandbox.remove("profiles.yml");
    let (on_event, events) = recorder();
    let project = Project::open(
        sandbox.path(),
        OpenOptions {
            on_event,
            ..sandbox.options()
        },
    )
    .unwrap();
    succeeded(project.build(RunOptions::default()).unwrap());
    assert!(sandbox.path().join("shop.duckdb").exists());
    let events = events.lock().unwrap();
    assert!(
        matches!(&events[..], [Event::Log { message, .. }] if message.contains("shop.duckdb")),
        "{events:?}"
    );

    let in_production = OpenOptions {
        target: Some("prod".into()),
        ..sandbox.options()
    };
    assert!(
        Project::open(sandbox.path(), in_production)
            .unwrap_err()
            .to_string()
            .contains("no profile was found")
    );
}

#[test]
fn a_database_in_memory_lasts_across_calls_and_reloads() {
    let profile = "shop: {target: dev, outputs: {dev: {type: duckdb, path: ':memory:', settings: {default_order: desc}}}}";
    let sandbox = Sandbox::new(&[
        ("profiles.yml", profile),
        ("models/a.sql", "select * from range(2) as t(n)"),
    ]);
    let project = sandbox.open();
    succeeded(project.build(RunOptions::default()).unwrap());
    sandbox.write("dbt_project.yml", format!("{PROJECT}vars: {{x: 1}}"));
    project.reload().unwrap();
    assert_eq!(
        rows(&project, "from {{ ref('a') }} order by n"),
        json!([[1], [0]])
    );
}

#[test]
fn debug_names_the_step_that_fails() {
    let steps = |sandbox: &Sandbox| -> Value {
        let report = Project::debug(sandbox.path(), sandbox.options());
        report
            .steps
            .iter()
            .map(|step| json!([step.name, step.errors.is_empty()]))
            .collect()
    };
    let sandbox = Sandbox::new(&[("models/a.sql", "{{ broken")]);
    assert_eq!(
        steps(&sandbox),
        json!([["project", true], ["profile", true], ["connection", true]])
    );
    sandbox.write("shop.duckdb", "not a database");
    assert_eq!(
        steps(&sandbox),
        json!([["project", true], ["profile", true], ["connection", false]])
    );
    sandbox.write("profiles.yml", "other: {}");
    assert_eq!(steps(&sandbox), json!([["profile", false]]));
}

#[test]
fn clean_removes_its_targets_and_nothing_of_the_projects_own() {
    let sandbox = Sandbox::new(&[("models/a.sql", "select 1"), ("target/x", "")]);
    for unsafe_target in ["models", ".", "..", "models/a.sql"] {
        sandbox.write(
            "dbt_project.yml",
            format!("{PROJECT}clean-targets: [target, '{unsafe_target}']"),
        );
        assert!(
            Project::clean(sandbox.path(), sandbox.options()).is_err(),
            "{unsafe_target}"
        );
        assert!(sandbox.path().join("target/x").exists());
    }
    sandbox.write("dbt_project.yml", PROJECT);
    assert_eq!(
        Project::clean(sandbox.path(), sandbox.options())
            .unwrap()
            .paths,
        ["target"]
    );
    assert!(!sandbox.path().join("target").exists());
}
