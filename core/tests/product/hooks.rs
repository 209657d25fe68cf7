//! The hooks of a run and of a node, and the query comment.

use serde_json::json;
use weirline::Status::{Error, Skipped, Success};
use weirline::{Event, RunOptions, RunResult, Status};

use crate::sandbox::{PROJECT, Sandbox, recorder, result, succeeded};

const LOG: &str = "create table if not exists log (line text)";

fn project(settings: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new(files);
    sandbox.write("dbt_project.yml", format!("{PROJECT}{settings}"));
    sandbox
}

fn in_order(run: &RunResult) -> Vec<(&str, Status)> {
    let results = run.results.iter();
    results.map(|it| (it.name.as_str(), it.status)).collect()
}

#[test]
fn the_hooks_of_packages_come_first_and_those_at_the_end_see_the_results() {
    let settings = r#"
on-run-start: ["insert into log values ('root')", "{{ '' }}"]
on-run-end: >
  insert into log values ('{{ schemas | join }} {{ database_schemas[0] | join(".") }}')
  {% for it in results | sort(attribute='node.name') %}, ('{{ it.node.name }} {{ it.status }}'){% endfor %}
"#;
    let sandbox = project(
        settings,
        &[
            (
                "dbt_packages/zoo/dbt_project.yml",
                &format!("name: zoo\non-run-start: {LOG}"),
            ),
            ("models/a.sql", "select count(*) from log"),
            (
                "models/b.sql",
                "{{ config(schema='other') }} select nothing",
            ),
        ],
    );
    let run = sandbox.try_build();
    let results = in_order(&run);
    assert_eq!(
        results[..3],
        [
            ("zoo-on-run-start-0", Success),
            ("shop-on-run-start-0", Success),
            ("shop-on-run-start-1", Success)
        ]
    );
    assert_eq!(results[5..], [("shop-on-run-end-0", Success)]);
    assert_eq!(
        sandbox.rows("from log"),
        json!([["root"], ["main shop.main"], ["a success"], ["b error"]])
    );
}

#[test]
fn a_failed_start_skips_later_hooks_and_stops_nodes_if_the_project_says_so() {
    let cases = [
        ("select nothing", "", Success),
        (
            "select nothing",
            "flags: {skip_nodes_if_on_run_start_fails: true}",
            Skipped,
        ),
        (
            "{{ exceptions.raise_compiler_error('no') if execute }}",
            "",
            Skipped,
        ),
    ];
    for (hook, flags, model) in cases {
        let settings =
            format!("on-run-start: [\"{hook}\", select 1]\non-run-end: select 1\n{flags}");
        let run = project(&settings, &[("models/a.sql", "select 1")]).try_build();
        assert!(!run.success);
        let statuses: Vec<Status> = run.results.iter().map(|it| it.status).collect();
        assert_eq!(statuses, [Error, Skipped, model, Success], "{hook} {flags}");
        let error = run.results[0].error.as_ref().unwrap();
        assert_eq!(error.path.as_deref(), Some("dbt_project.yml"));
    }
}

#[test]
fn the_end_hooks_run_after_failing_fast_and_not_when_nothing_is_selected() {
    let settings = format!("on-run-end: ['{LOG}', \"insert into log values ('end')\"]");
    let sandbox = project(&settings, &[("models/a.sql", "select nothing")]);
    assert_eq!(
        sandbox.open().seed(RunOptions::default()).unwrap().results,
        []
    );
    let options = RunOptions {
        fail_fast: Some(true),
        ..RunOptions::default()
    };
    let run = sandbox.open().run(options).unwrap();
    assert!(!run.success && !run.cancelled);
    assert_eq!(sandbox.rows("from log"), json!([["end"]]));
}

#[test]
fn a_failed_post_hook_takes_back_all_but_what_ran_outside_the_transaction() {
    let sandbox = project(
        "",
        &[(
            "models/a.sql",
            "{{ config(materialized='table') }} select 1",
        )],
    );
    sandbox.build();
    let model = format!(
        "{{{{ config(materialized='table', post_hook='select nothing', pre_hook=[
            \"insert into log values ('inside')\",
            before_begin(\"{LOG}; insert into log values ('outside')\")]) }}}} select 2"
    );
    sandbox.write("models/a.sql", model);
    assert!(
        result(&sandbox.try_build(), "a")
            .message
            .starts_with("a post-hook failed: ")
    );
    assert_eq!(sandbox.rows("from a, log"), json!([[1, "outside"]]));
}

#[test]
fn each_statement_of_a_node_carries_the_query_comment() {
    let settings = "query-comment: {comment: 'for {{ node.name }}', append: true}";
    let sandbox = project(settings, &[("models/a.sql", "select 1")]);
    let (on_event, events) = recorder();
    let options = RunOptions {
        on_event,
        debug: true,
        ..RunOptions::default()
    };
    succeeded(sandbox.open().build(options).unwrap());
    let is_commented = |event: &Event| matches!(event, Event::Log { message, .. } if message.starts_with("create view") && message.contains("/* for a */"));
    assert!(events.lock().unwrap().iter().any(is_commented));
}

#[test]
fn what_a_hook_attaches_outlasts_its_connection() {
    let hooks = [
        "attach ':memory:' as side",
        "create table side.t as select 1 as n",
        "set variable x = 1",
    ];
    let model = "{{ config(materialized='table') }} from side.t";
    let settings = format!("on-run-start: {hooks:?}");
    let sandbox = project(&settings, &[("models/a.sql", model)]);
    sandbox.build();
    assert_eq!(sandbox.rows("from a"), json!([[1]]));
}

#[test]
fn the_schemas_at_the_end_include_that_of_stored_failures() {
    let settings = "on-run-end: create table seen as select '{{ schemas | join }}'";
    let test = "{{ config(store_failures=true) }} select 1 as n where false";
    let sandbox = project(settings, &[("tests/none.sql", test)]);
    sandbox.build();
    assert_eq!(sandbox.rows("from seen"), json!([["main_dbt_test__audit"]]));
}
