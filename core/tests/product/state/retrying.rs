//! `retry` and `result:`, which read run_results.json.

use serde_json::json;
use weirline::Status::{Error, NoOp, Pass, Skipped, Success};
use weirline::{IndirectSelection, ListOptions, RetryOptions, RunOptions};

use super::{edit, mill, production, recording};
use crate::sandbox::{Sandbox, statuses};
use crate::selection::names;

fn retry() -> RetryOptions {
    RetryOptions {
        write_artifacts: true,
        ..RetryOptions::default()
    }
}

#[test]
fn retry_runs_what_failed_or_was_skipped_until_nothing_is_left() {
    let mill = mill();
    edit(&mill, "models/costs.sql", "* price", "* nothing");
    let project = mill.open();
    project.build(recording()).unwrap();
    let with = |status: &str| ListOptions {
        select: format!("result:{status}").as_str().into(),
        state: Some("target".into()),
        indirect_selection: Some(IndirectSelection::Empty),
        ..ListOptions::default()
    };
    assert_eq!(names(&project, with("error")), ["costs"]);
    assert_eq!(
        names(&project, with("skipped")),
        ["board", "costs_are_weighed", "ledger"]
    );
    assert_eq!(
        statuses(&project.retry(retry()).unwrap()),
        [
            ("board", Skipped),
            ("costs", Error),
            ("costs_are_weighed", Skipped),
            ("ledger", Skipped)
        ]
    );

    edit(&mill, "models/costs.sql", "* nothing", "* price");
    let project = mill.open();
    assert_eq!(
        statuses(&project.retry(retry()).unwrap()),
        [
            ("board", NoOp),
            ("costs", Success),
            ("costs_are_weighed", Pass),
            ("ledger", Success)
        ]
    );
    assert_eq!(statuses(&project.retry(retry()).unwrap()), []);
}

#[test]
fn retry_keeps_the_options_of_the_command_unless_it_is_given_others() {
    let model = "{{ config(materialized='table') }}
                 select {{ var('a') }}, {{ var('b') }}, {{ flags.FULL_REFRESH }}";
    let sandbox = Sandbox::new(&[("models/pair.sql", model)]);
    let project = sandbox.open();
    let vars = |vars| serde_json::from_value(vars).unwrap();
    let first = RunOptions {
        vars: vars(json!({"a": 1, "b": "nothing"})),
        full_refresh: true,
        ..recording()
    };
    assert!(!project.run(first).unwrap().success);
    let again = RetryOptions {
        vars: vars(json!({"b": 2})),
        ..retry()
    };
    assert!(project.retry(again).unwrap().success);
    assert_eq!(sandbox.rows("from pair"), json!([[1, 2, true]]));
}

#[test]
fn retry_finishes_a_run_of_dbts() {
    let mill = mill();
    mill.open().seed(RunOptions::default()).unwrap();
    let results = json!({
        "metadata": {"generated_at": "2025-03-01T06:00:00.000000Z"},
        "args": {
            "which": "run", "select": ["+costs"], "vars": {}, "indirect_selection": "eager",
            "warn_error_options": {"error": [], "warn": [], "silence": []}, "log_format": "default",
        },
        "results": [
            {"unique_id": "model.mill.report.v1", "status": "success", "batch_results": null},
            {"unique_id": "model.mill.weighed", "status": "error"},
            {"unique_id": "model.mill.removed_since", "status": "error"},
            {"unique_id": "model.mill.costs", "status": "skipped"},
        ],
    });
    mill.write("target/run_results.json", results.to_string());
    let run = mill.open().retry(retry()).unwrap();
    assert_eq!(statuses(&run), [("costs", Success), ("weighed", Success)]);
}

#[test]
fn retry_refuses_another_target_and_a_secret_that_was_not_kept() {
    let mill = mill();
    let project = mill.open();
    let refusal = |options| project.retry(options).unwrap_err().to_string();
    assert!(refusal(retry()).contains("run_results.json"));

    production(&mill).run(recording()).unwrap();
    let of_production = RetryOptions {
        state: Some("prod".into()),
        ..retry()
    };
    assert!(refusal(of_production).contains("had the target 'prod'"));

    let with_secret = RunOptions {
        vars: [("api_token".into(), json!("hunter2hunter2"))]
            .into_iter()
            .collect(),
        ..recording()
    };
    project.run(with_secret).unwrap();
    assert!(refusal(retry()).contains("'api_token' holds a secret"));
}
