//! What a host program needs: threads, overlays, per-call values and Arrow.

use std::sync::{Arc, Mutex};
use std::thread;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use serde_json::json;
use tracing::{Metadata, Subscriber, span};
use weirline::{
    CompileOptions, ListOptions, OpenOptions, Project, QueryOptions, RunOptions, ShowOptions, Vars,
};

use crate::sandbox::{PROFILE, Sandbox, rows, succeeded};

fn vars(value: serde_json::Value) -> Vars {
    value.as_object().unwrap().clone()
}

#[test]
fn two_projects_with_their_own_env_and_vars_build_at_once() {
    let sandbox = Sandbox::new(&[
        (
            "profiles.yml",
            &PROFILE.replace("shop.duckdb", "\"{{ env_var('DB') }}\""),
        ),
        (
            "models/a.sql",
            "{{ config(materialized='table') }} select {{ var('n') }}, '{{ env_var('DB') }}'",
        ),
    ]);
    thread::scope(|scope| {
        for n in 0..2 {
            let mut options = OpenOptions {
                vars: vars(json!({ "n": n })),
                ..sandbox.options()
            };
            options.env.insert("DB".into(), format!("db{n}.duckdb"));
            let project = Project::open(sandbox.path(), options).unwrap();
            scope.spawn(move || {
                succeeded(project.build(RunOptions::default()).unwrap());
                assert_eq!(
                    rows(&project, "from a"),
                    json!([[n, format!("db{n}.duckdb")]])
                );
            });
        }
    });
}

#[test]
fn overlays_and_vars_hold_for_one_call_on_each_thread() {
    let sandbox = Sandbox::new(&[("models/a.sql", "select {{ var('n', 0) }} as n")]);
    let project = sandbox.open();
    thread::scope(|scope| {
        for n in 1..5 {
            let project = &project;
            scope.spawn(move || {
                let files = [
                    (
                        "models/a.sql".into(),
                        "{{ config(materialized='ephemeral') }} select {{ var('n') }} as n".into(),
                    ),
                    (
                        "./models/new/draft.sql".into(),
                        "select {{ plus('n') }} from {{ ref('a') }}".into(),
                    ),
                    (
                        "macros/plus.sql".into(),
                        format!("{{% macro plus(x) %}}{{{{ x }}}} + {n}0{{% endmacro %}}"),
                    ),
                ];
                let options = ShowOptions {
                    select: "draft".into(),
                    files: files.into(),
                    vars: vars(json!({ "n": n })),
                    ..ShowOptions::default()
                };
                assert_eq!(project.show(options).unwrap().rows, [[json!(11 * n)]]);
            });
        }
    });
    let compiled = project.compile(CompileOptions::default()).unwrap();
    assert_eq!(
        compiled
            .iter()
            .map(|it| it.sql.as_str())
            .collect::<Vec<_>>(),
        ["select 0 as n"]
    );
}

#[test]
fn either_branch_of_an_incremental_model_compiles_without_a_warehouse() {
    let sandbox = Sandbox::new(&[(
        "models/a.sql",
        "{{ config(materialized='incremental') }}{{ is_incremental() }}",
    )]);
    let project = sandbox.open();
    for (forced, expected) in [(true, "True"), (false, "False")] {
        let options = CompileOptions {
            incremental: Some(forced),
            ..CompileOptions::default()
        };
        assert_eq!(project.compile(options).unwrap()[0].sql, expected);
    }
    assert!(!sandbox.path().join("shop.duckdb").exists());
    assert!(!sandbox.path().join("target").exists());
}

#[test]
fn a_query_streams_arrow_and_show_stops_at_its_limit() {
    let sandbox = Sandbox::new(&[(
        "models/a.sql",
        "from range(10000) t(n) order by n desc limit 9000",
    )]);
    sandbox.build();
    let project = sandbox.open();
    let batches = project
        .query("from {{ ref('a') }}", QueryOptions::default())
        .unwrap()
        .map(Result::unwrap);
    let sum: i64 = batches
        .map(|batch| {
            batch
                .column(0)
                .as_primitive::<Int64Type>()
                .values()
                .iter()
                .sum::<i64>()
        })
        .sum();
    assert_eq!(sum, (1000..10000).sum::<i64>());
    let options = ShowOptions {
        select: "a".into(),
        limit: Some(2),
        ..ShowOptions::default()
    };
    assert_eq!(
        project.show(options).unwrap().rows,
        [[json!(9999)], [json!(9998)]]
    );
}

#[test]
fn a_condition_ends_rows_that_are_streaming() {
    let sandbox = Sandbox::new(&[]);
    let is_read = Arc::new(std::sync::OnceLock::new());
    let watched = is_read.clone();
    let options = QueryOptions {
        cancel: weirline::Cancel::when(move || watched.get().is_some()),
        ..QueryOptions::default()
    };
    let project = sandbox.open();
    let mut rows = project
        .query("from range(100_000_000_000_000)", options)
        .unwrap();
    rows.next().unwrap().unwrap();
    is_read.set(()).unwrap();
    assert!(
        rows.next()
            .unwrap()
            .unwrap_err()
            .to_string()
            .contains("cancelled")
    );
}

#[test]
fn the_graph_keeps_its_order_through_nodes_that_are_left_out() {
    let sandbox = Sandbox::new(&[
        ("models/z.sql", "select 1"),
        ("models/m.sql", "from {{ ref('z') }}"),
        ("models/a.sql", "from {{ ref('m') }}"),
    ]);
    let graph = sandbox
        .open()
        .graph(ListOptions {
            exclude: "m".into(),
            ..ListOptions::default()
        })
        .unwrap();
    assert_eq!(graph.order, ["model.shop.z", "model.shop.a"]);
    assert_eq!(graph.parents["model.shop.a"], ["model.shop.z"]);
    assert_eq!(graph.children["model.shop.z"], ["model.shop.a"]);
}

/// Keeps the fields of every event as text.
struct Traced(Arc<Mutex<String>>);

impl Subscriber for Traced {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }
    fn event(&self, event: &tracing::Event<'_>) {
        let mut text = self.0.lock().unwrap();
        event.record(
            &mut |_: &tracing::field::Field, value: &dyn std::fmt::Debug| {
                *text += &format!("{value:?}\n")
            },
        );
    }
    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[test]
fn logs_and_statements_reach_tracing() {
    let sandbox = Sandbox::new(&[("models/a.sql", "{{ print('hello') }} select 41 + 1")]);
    let text = Arc::new(Mutex::new(String::new()));
    tracing::subscriber::with_default(Traced(Arc::clone(&text)), || sandbox.build());
    let text = text.lock().unwrap();
    assert!(
        ["hello", "select 41 + 1", "model.shop.a"]
            .iter()
            .all(|part| text.contains(part)),
        "{text}"
    );
}
