//! What a change reaches, against a commit.

mod commits;
mod diffs;
mod properties;
mod unrendered;

use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use weirline::{Error, ImpactOptions, ImpactResult, ListOptions};

use crate::sandbox::{Sandbox, model};

const STAGED: &str = "select id, {{ major('cents') }} as amount, state, note
from {{ ref('sales') }} where id > {{ var('first', 0) }}";
const PROPERTIES: &str = "
models:
  - name: totals
    config: {meta: {owner: '@finance'}}
exposures:
  - {name: mail, type: ml, owner: {name: Ops}, depends_on: [ref('notes')]}
";

#[track_caller]
pub fn git(folder: &Path, line: &str) -> String {
    let output = Command::new("git")
        .current_dir(folder)
        .env_clear()
        .env("PATH", env!("PATH"))
        .args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
        .args(line.split(' '))
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

pub fn commit(sandbox: &Sandbox) {
    sandbox.write(".gitignore", "*.duckdb*\ntarget\n");
    for line in ["init -b main", "add .", "commit --allow-empty -m Step"] {
        git(sandbox.path(), line);
    }
}

pub fn shop() -> Sandbox {
    let sandbox = Sandbox::new(&[
        (
            "seeds/sales.csv",
            "id,cents,state,note\n1,250,paid,a\n2,100,open,b\n",
        ),
        (
            "macros/major.sql",
            "{% macro major(it) %}{{ it }} / 100{% endmacro %}",
        ),
        ("models/staged.sql", STAGED),
        ("models/everything.sql", "select * from {{ ref('staged') }}"),
        (
            "models/totals.sql",
            "select count(*) as n,\n  sum(amount) as total\nfrom {{ ref('everything') }} where state = 'paid'",
        ),
        (
            "models/notes.sql",
            "select id, note from {{ ref('staged') }}",
        ),
        ("models/properties.yml", PROPERTIES),
    ]);
    commit(&sandbox);
    sandbox
}

pub fn edit(sandbox: &Sandbox, path: &str, old: &str, new: &str) {
    let text = sandbox.read(path);
    assert!(text.contains(old), "{text}");
    sandbox.write(path, text.replace(old, new));
}

fn against(base: &str) -> ImpactOptions {
    ImpactOptions {
        base: base.to_owned(),
        ..ImpactOptions::default()
    }
}

fn try_impact(sandbox: &Sandbox, base: &str) -> Result<ImpactResult, Error> {
    sandbox.open().impact(against(base))
}

/// The report's lines, without headings and summary.
fn items(result: &ImpactResult) -> Vec<String> {
    let report = result.to_string();
    let items = report.lines().filter_map(|it| it.strip_prefix("  "));
    items.map(str::to_owned).sorted().collect()
}

#[track_caller]
fn impact(sandbox: &Sandbox) -> Vec<String> {
    items(&try_impact(sandbox, "main").unwrap_or_else(|error| panic!("{error}")))
}

fn selected(sandbox: &Sandbox) -> Vec<String> {
    let options = ListOptions {
        select: "changed:main,resource_type:model".into(),
        ..ListOptions::default()
    };
    let nodes = sandbox.open().ls(options).unwrap().into_iter();
    nodes.map(|it| it.name).sorted().collect()
}

#[test]
fn comments_layout_case_and_aliases_are_cosmetic() {
    let sandbox = shop();
    assert_eq!(impact(&sandbox), [""; 0]);
    let sql = "-- Who said what.\nwith s as (select * from {{ ref('staged') }})\nSELECT s.id, s.NOTE FROM s";
    sandbox.write("models/notes.sql", sql);
    edit(
        &sandbox,
        "models/staged.sql",
        "select id,",
        "{# Cleaned. #} select\n id ,",
    );
    assert_eq!(
        impact(&sandbox),
        [
            "cosmetic: model notes: its file",
            "cosmetic: model staged: its file"
        ]
    );
    assert_eq!(selected(&sandbox), [""; 0]);
}

#[test]
fn a_new_column_is_additive_and_reaches_only_stars() {
    let sandbox = shop();
    edit(&sandbox, "models/staged.sql", "note\n", "note, cents\n");
    assert_eq!(
        impact(&sandbox),
        [
            "additive: model staged: its file; gains cents",
            "model everything: gains cents"
        ]
    );
    assert_eq!(selected(&sandbox), ["everything", "staged"]);
}

#[test]
fn a_changed_macro_reaches_only_the_columns_that_are_made_from_it() {
    let sandbox = shop();
    edit(&sandbox, "macros/major.sql", "100", "1000");
    assert_eq!(
        impact(&sandbox),
        [
            "breaking: model staged: a macro or a var; changes amount",
            "model everything: changes amount",
            "model totals (@finance): changes total",
        ]
    );
    assert_eq!(selected(&sandbox), ["everything", "staged", "totals"]);
}

#[test]
fn a_var_in_a_filter_reaches_every_row_downstream() {
    let sandbox = shop();
    sandbox.write(
        "dbt_project.yml",
        sandbox.read("dbt_project.yml") + "vars: {first: 1}",
    );
    assert_eq!(
        impact(&sandbox),
        [
            "breaking: model staged: a macro or a var; its rows may differ",
            "exposure mail (Ops): anything may differ",
            "model everything: its rows may differ",
            "model notes: its rows may differ",
            "model totals (@finance): its rows may differ",
        ]
    );
}

#[test]
fn a_seeds_cell_reaches_the_rows_that_its_column_filters() {
    let sandbox = shop();
    edit(&sandbox, "seeds/sales.csv", "open", "paid");
    assert_eq!(
        impact(&sandbox),
        [
            "breaking: seed sales: its file; changes state",
            "model everything: changes state",
            "model staged: changes state",
            "model totals (@finance): its rows may differ",
        ]
    );
}

#[test]
fn models_tests_and_dashboards_that_read_a_dropped_column_fail_it() {
    let sandbox = shop();
    let tested = "models: [{name: staged, columns: [{name: amount, data_tests: [not_null]}]}]";
    sandbox.write("models/tested.yml", tested);
    sandbox.write("weirline.yml", "lookml: looker");
    let view = "view: all { sql_table_name: main.everything ;;\n dimension: id {}\n dimension: amount {} }";
    sandbox.write("looker/all.view.lkml", view);
    commit(&sandbox);
    edit(&sandbox, "models/staged.sql", "as amount", "as pounds");

    let result = try_impact(&sandbox, "main").unwrap();
    let places = result.broken.iter();
    let places = places.map(|it| format!("{}:{} {}", it.path, it.line, it.table));
    assert_eq!(
        places.sorted().collect_vec(),
        [
            "looker/all.view.lkml:3 everything",
            "models/tested.yml:1 staged",
            "models/totals.sql:2 everything",
        ]
    );
    assert!(!result.success);
    assert!(items(&result).contains(&"exposure looker_all: changes amount".to_owned()));

    edit(&sandbox, "models/totals.sql", "amount", "pounds");
    edit(&sandbox, "models/tested.yml", "amount", "pounds");
    edit(&sandbox, "looker/all.view.lkml", "amount", "pounds");
    assert!(try_impact(&sandbox, "main").unwrap().success);

    sandbox.remove("models/totals.sql");
    sandbox.remove("models/everything.sql");
    let broken = try_impact(&sandbox, "main").unwrap().broken;
    let gone = broken.iter().map(|it| (&*it.name, it.column.is_none()));
    assert_eq!(gone.collect_vec(), [("looker_all", true)]);
}

#[test]
fn a_column_dropped_from_a_sources_yaml_is_followed_through_stars() {
    let sandbox = Sandbox::new(&[
        (
            "models/raw.yml",
            "sources: [{name: raw, tables: [{name: t, columns: [{name: a}, {name: b}]}]}]",
        ),
        ("models/all.sql", "select * from {{ source('raw', 't') }}"),
        ("models/reader.sql", "select b, c from {{ ref('all') }}"),
    ]);
    commit(&sandbox);
    edit(&sandbox, "models/raw.yml", ", {name: b}", "");
    let broken = "models/reader.sql:1: model reader reads all.b".to_owned();
    assert!(impact(&sandbox).contains(&broken), "{:?}", impact(&sandbox));

    git(sandbox.path(), "checkout .");
    edit(&sandbox, "models/all.sql", "*", "a, b");
    let broken = "models/reader.sql:1: model reader reads all.c".to_owned();
    assert!(impact(&sandbox).contains(&broken), "{:?}", impact(&sandbox));
}

#[test]
fn a_config_counts_by_what_it_does() {
    for (config, expected) in [
        (
            "tags=['x']",
            "cosmetic: model totals (@finance): its file, its config (tags)",
        ),
        (
            "materialized='table'",
            "additive: model totals (@finance): its file, its config (materialized)",
        ),
        (
            "post_hook='select 1'",
            "breaking: model totals (@finance): its file, its config (post-hook); its rows may differ",
        ),
    ] {
        let sandbox = shop();
        sandbox.write(
            "models/totals.sql",
            model(config, &sandbox.read("models/totals.sql")),
        );
        assert_eq!(impact(&sandbox), [expected]);
    }
}

#[test]
fn another_alias_reaches_exposures_and_no_model() {
    let sandbox = shop();
    for name in ["notes", "everything"] {
        let path = format!("models/{name}.sql");
        sandbox.write(
            &path,
            model(&format!("alias='new_{name}'"), &sandbox.read(&path)),
        );
    }
    let result = try_impact(&sandbox, "main").unwrap();
    assert_eq!(result.changed.len(), 2);
    assert_eq!(
        result.affected.iter().map(|it| &it.name).collect_vec(),
        ["mail"]
    );
}

#[test]
fn an_edit_that_this_build_would_not_render_is_not_cosmetic() {
    for condition in [
        "is_incremental()",
        "target.name == 'prod'",
        "is_incremental() and run_query('select 1')",
    ] {
        let sandbox = shop();
        let sql = format!(
            "select id from {{{{ ref('staged') }}}} {{% if {condition} %}} where id > 1 {{% endif %}}"
        );
        sandbox.write("models/log.sql", model("materialized='incremental'", &sql));
        commit(&sandbox);
        edit(&sandbox, "models/log.sql", "> 1", "> 2");
        assert!(
            impact(&sandbox)[0].starts_with("breaking: model log"),
            "{condition}"
        );
    }
}

#[test]
fn what_cannot_be_read_is_affected_by_any_change_and_only_by_a_change() {
    let sandbox = shop();
    sandbox.write("models/wide.sql", "pivot {{ ref('notes') }} on note");
    let asking =
        "{% do run_query('select 1') %} select {{ major('id') }} as n from {{ ref('sales') }}";
    sandbox.write("models/asking.sql", asking);
    commit(&sandbox);
    edit(&sandbox, "models/wide.sql", "pivot", "-- Wide.\npivot");
    assert_eq!(impact(&sandbox), ["cosmetic: model wide: its file"]);
    edit(&sandbox, "models/wide.sql", "on note", "on id");
    assert_eq!(selected(&sandbox), ["wide"]);

    git(sandbox.path(), "checkout .");
    edit(&sandbox, "models/notes.sql", "id,", "id, state,");
    assert_eq!(selected(&sandbox), ["notes", "wide"]);
    edit(&sandbox, "macros/major.sql", "100", "10");
    assert!(selected(&sandbox).contains(&"asking".to_owned()));
}

#[test]
fn names_stay_text_in_markdown() {
    let sandbox = shop();
    edit(
        &sandbox,
        "models/notes.sql",
        "note ",
        "note, 1 as \"`<b>\n# [x](y)\" ",
    );
    let markdown = try_impact(&sandbox, "main").unwrap().markdown;
    assert!(
        markdown.ends_with("gains `` `<b> # [x](y) ``"),
        "{markdown}"
    );
}
