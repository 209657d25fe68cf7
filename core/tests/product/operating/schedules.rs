//! Schedules, what is due, and runs that a host drives.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use serde_json::json;
use weirline::{
    BeginOptions, CheckOptions, Code, ExportOptions, FinishOptions, ListOptions, NodesOptions,
    RunResult, Status, TaskGrouping,
};

use super::{due, now, table};
use crate::conformance::upkeep::check;
use crate::sandbox::{PROJECT, Sandbox, model, result, statuses, succeeded};

fn scheduled(schedule: &str, sql: &str) -> String {
    model(
        &format!("materialized='table', run_schedule='{schedule}'"),
        sql,
    )
}

fn names(run: &RunResult) -> String {
    Vec::from_iter(statuses(run).into_iter().map(|it| it.0)).join(" ")
}

fn shop() -> Sandbox {
    Sandbox::new(&[
        ("seeds/rates.csv", "n\n1\n"),
        (
            "models/quick.sql",
            &scheduled("15 minutes", "select n from {{ ref('rates') }}"),
        ),
        (
            "models/daily.sql",
            &scheduled("daily", "select n from {{ ref('quick') }}"),
        ),
        (
            "models/workdays.sql",
            &scheduled("30 6 * * MON-FRI", "select 1 as n"),
        ),
        ("models/manual.sql", &table("select 1 as n")),
    ])
}

#[test]
fn a_schedule_selects_however_it_is_spelt() {
    let project = shop().open();
    for (selector, name) in [
        ("15_minutes", "quick"),
        ("15m", "quick"),
        ("daily", "daily"),
        ("0_0_*_*_*", "daily"),
        ("24h", "daily"),
    ] {
        let options = ListOptions {
            select: format!("run_schedule:{selector}").as_str().into(),
            ..Default::default()
        };
        assert_eq!(
            Vec::from_iter(project.ls(options).unwrap().into_iter().map(|it| it.name)),
            [name]
        );
    }
}

#[test]
fn a_schedule_or_a_deadline_that_means_nothing_is_refused_at_its_line() {
    for (config, part) in [
        ("run_schedule: 7 minutes", "divides"),
        ("run_schedule: 0 0 31 2 *", "cron"),
        ("deadline: 10:30", "quotes"),
        ("deadline: 2 hours", "run_schedule"),
        ("monitors: [volumes]", "freshness"),
    ] {
        let project = format!("{PROJECT}models:\n  +{config}\n");
        let error = Sandbox::new(&[("dbt_project.yml", &project), ("models/a.sql", "select 1")])
            .try_open()
            .unwrap_err();
        assert!(error.to_string().contains(part), "{error}");
        assert_eq!(error.diagnostics()[0].line, Some(4));
    }
}

#[test]
fn what_is_due_is_built_once_for_each_tick() {
    let sandbox = shop();
    let project = sandbox.open();
    let build = |time| names(&succeeded(project.build(due(time)).unwrap()));
    // The 4th is a Friday.
    assert_eq!(build("4 07:05"), "daily quick rates workdays");
    assert_eq!(build("4 07:14"), "");
    assert_eq!(build("4 07:15"), "quick");
    assert_eq!(build("6 07:00"), "daily quick");
    assert_eq!(build("7 06:30"), "daily quick workdays");
}

#[test]
fn a_failed_test_holds_back_what_is_due_until_it_passes() {
    let sandbox = shop();
    sandbox.write(
        "tests/positive.sql",
        "select * from {{ ref('quick') }} where n > 0",
    );
    for _ in 0..2 {
        assert_eq!(
            result(&sandbox.open().build(due("4 07:05")).unwrap(), "daily").status,
            Status::Skipped
        );
    }
    sandbox.write(
        "tests/positive.sql",
        "select * from {{ ref('quick') }} where n < 0",
    );
    assert_eq!(
        names(&succeeded(sandbox.open().build(due("4 07:06")).unwrap())),
        "daily positive"
    );
}

#[test]
fn check_flags_a_model_that_runs_more_often_than_all_its_parents() {
    let sandbox = shop();
    sandbox.write("models/between.sql", "select n from {{ ref('daily') }}");
    sandbox.write(
        "models/eager.sql",
        scheduled(
            "hourly",
            "select n from {{ ref('between') }} -- {{ ref('rates') }}",
        ),
    );
    sandbox.write(
        "models/fed.sql",
        scheduled(
            "hourly",
            "select n from {{ ref('daily') }} -- {{ ref('quick') }}",
        ),
    );
    let findings = sandbox
        .open()
        .check(CheckOptions::default())
        .unwrap()
        .findings;
    assert_eq!(findings.len(), 1, "{findings:#?}");
    assert!(
        findings[0]
            .message
            .starts_with("eager has the run_schedule 'hourly'")
    );
}

#[test]
fn workers_share_one_invocation_and_its_hooks_fire_once() {
    let hooks = "on-run-start: create table log as select 'start' as line
on-run-end: insert into log select 'end after {{ results | length }}'";
    let stamped = |from: &str| {
        table(&format!(
            "select '{{{{ invocation_id }}}}' as id, '{{{{ run_started_at.day }}}}' as day {from}"
        ))
    };
    let sandbox = Sandbox::new(&[
        ("dbt_project.yml", &format!("{PROJECT}{hooks}")),
        ("models/a.sql", &stamped("")),
        ("models/b.sql", &stamped("from {{ ref('a') }}")),
        ("models/c.sql", &stamped("")),
        (
            "tests/same.sql",
            "select * from {{ ref('b') }} except select * from {{ ref('c') }}",
        ),
    ]);
    let begun = sandbox
        .open()
        .begin_run(BeginOptions {
            now: now("9"),
            ..Default::default()
        })
        .unwrap();
    assert_eq!(begun.tasks[2].parents, ["model.shop.a", "model.shop.c"]);
    let ran = begun.tasks.iter().map(|task| {
        let options = NodesOptions {
            ticket: begun.ticket.clone(),
            nodes: vec![task.id.clone()],
            ..Default::default()
        };
        names(&succeeded(sandbox.open().run_nodes(options).unwrap()))
    });
    assert_eq!(Vec::from_iter(ran), ["a", "c", "b same"]);
    for _ in 0..2 {
        let finish = FinishOptions {
            ticket: begun.ticket.clone(),
            ..Default::default()
        };
        succeeded(sandbox.open().finish_run(finish).unwrap());
    }
    assert_eq!(
        sandbox.rows("select * from b"),
        json!([[begun.invocation_id, "9"]])
    );
    assert_eq!(
        sandbox.rows("select * from log"),
        json!([["start"], ["end after 4"]])
    );
    assert_eq!(
        sandbox.rows("select status, nodes from main_weirline.invocations"),
        json!([["success", 6]])
    );
}

#[test]
fn a_run_with_a_task_left_out_has_not_succeeded() {
    let sandbox = shop();
    let project = sandbox.open();
    let ticket = project
        .begin_run(BeginOptions {
            select: "manual workdays".into(),
            ..Default::default()
        })
        .unwrap()
        .ticket;
    let run = |id: &str| {
        project.run_nodes(NodesOptions {
            ticket: ticket.clone(),
            nodes: vec![id.to_owned()],
            ..Default::default()
        })
    };
    assert_eq!(
        run("model.shop.daily").unwrap_err().code(),
        Code::InvalidOption
    );
    succeeded(run("model.shop.manual").unwrap());
    assert!(
        !project
            .finish_run(FinishOptions {
                ticket,
                ..Default::default()
            })
            .unwrap()
            .success
    );
}

#[test]
fn exported_tasks_keep_every_dependency_and_never_wait_in_a_circle() {
    let each = (
        0..3_usize,
        0..2_usize,
        prop::collection::vec(any::<prop::sample::Index>(), 0..3),
    );
    check(12, &prop::collection::vec(each, 2..14), |models| {
        let sandbox = Sandbox::new(&[]);
        let mut edges = Vec::new();
        for (number, (folder, schedule, parents)) in models.iter().enumerate() {
            let parents = BTreeSet::from_iter(
                parents
                    .iter()
                    .filter(|_| number > 0)
                    .map(|it| it.index(number)),
            );
            let refs =
                String::from_iter(parents.iter().map(|it| format!("{{{{ ref('m{it}') }}}}")));
            sandbox.write(
                &format!("models/f{folder}/m{number}.sql"),
                scheduled(
                    ["hourly", "daily"][*schedule],
                    &format!("select 1 -- {refs}"),
                ),
            );
            edges.extend(
                parents
                    .iter()
                    .map(|it| [it, &number].map(|it| format!("model.shop.m{it}"))),
            );
        }
        let options = ExportOptions {
            group_by: Some(TaskGrouping::Group),
            ..Default::default()
        };
        let dags = sandbox.open().airflow_export(options).unwrap().dags;
        // Runs whatever is ready, until all has run.
        let mut rounds: BTreeMap<&String, (usize, &String)> = BTreeMap::new();
        for round in 0..models.len() {
            for (dag, task) in dags
                .iter()
                .flat_map(|dag| dag.tasks.iter().map(move |it| (dag, it)))
            {
                let mut before = task
                    .parents
                    .iter()
                    .flat_map(|&it| &dag.tasks[it].nodes)
                    .chain(&task.waits);
                if before.all(|it| rounds.get(it).is_some_and(|it| it.0 < round))
                    && !rounds.contains_key(&task.nodes[0])
                {
                    rounds.extend(task.nodes.iter().map(|it| (it, (round, &task.nodes[0]))));
                }
            }
        }
        assert_eq!(rounds.len(), models.len());
        for [parent, child] in &edges {
            assert!(rounds[parent].0 < rounds[child].0 || rounds[parent] == rounds[child]);
        }
    });
}
