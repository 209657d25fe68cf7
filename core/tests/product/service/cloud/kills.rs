//! A process that dies between any two statements, and two that write at once.

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use serde_json::json;
use weirline::{Code, Diagnostic, RunOptions};

use super::relay::{is_a_write, relayed};
use crate::conformance::portable::upkeep::{AUTO, story, totals};
use crate::conformance::portable::{listed, names};
use crate::conformance::upkeep::{PAYMENTS, Story, on};
use crate::conformance::warehouse::Warehouse;
use crate::sandbox::{Sandbox, model, succeeded};

/// Runs until just before the write of this number, of those that `count`. False if it had fewer.
fn run_until(story: &Story, options: RunOptions, (last, count): (i32, fn(&str) -> bool)) -> bool {
    let left = Arc::new(AtomicI32::new(last));
    let seen = Arc::clone(&left);
    let see = move |sql: &str| {
        let step = i32::from(is_a_write(sql) && count(sql));
        let is_dead = seen.fetch_sub(step, Ordering::SeqCst) <= step;
        match is_dead {
            true => Err(Diagnostic::new(Code::Connection, "killed").into()),
            false => Ok(()),
        }
    };
    drop(relayed(&story.sandbox, false, see).run(options));
    left.load(Ordering::SeqCst) <= 0
}

fn lasts(sql: &str) -> bool {
    let subject = sql
        .split([' ', '\n'])
        .find(|it| it.contains('`'))
        .unwrap_or_default();
    !["weirline_tmp", "weirline_lock"]
        .iter()
        .any(|it| subject.contains(it))
        && !sql.contains("where false")
}

pub fn expire_locks(sandbox: &Sandbox) {
    for name in names(sandbox)
        .split(' ')
        .filter(|it| it.starts_with("weirline_lock"))
    {
        let holder = listed(sandbox, &format!("select holder from main.{name}"));
        sandbox.execute(&format!(
            "create or replace view main.{name} as select 1 as held_until, '{holder}' as holder"
        ));
    }
}

#[test]
fn after_a_kill_before_any_write_the_next_run_is_exact() {
    let story = story(Warehouse::BigQuery);
    totals(&story);
    story.build("6");
    let only_totals = |day: &str| RunOptions {
        select: "totals".into(),
        ..on(day)
    };
    for last in 1.. {
        let day = &(6 + last).to_string();
        story.pay(&[(100, last as u32 % 9, last, "1", day)]);
        let was_killed = run_until(&story, only_totals(day), (last, lasts));
        expire_locks(&story.sandbox);
        assert_eq!(story.rows("select count(*) from main.totals"), json!([[9]]));
        story.exact("doubled", day);
        assert_eq!(story.drift("totals"), json!([]));
        if !was_killed {
            assert!(last > 4, "{last}");
            break;
        }
    }
    assert!(!names(&story.sandbox).contains("weirline"));
}

#[test]
fn a_rebuild_that_is_killed_before_its_record_is_not_taken_for_the_old_table() {
    let story = story(Warehouse::BigQuery);
    totals(&story);
    story.build("6");
    story.model(
        "totals",
        AUTO,
        &format!("select account, sum(-amount) as total from {PAYMENTS} group by account"),
    );
    let is_record = |sql: &str| sql.contains("(relation, record, version)");
    assert!(run_until(
        &story,
        RunOptions {
            select: "totals".into(),
            ..on("7")
        },
        (2, is_record)
    ));
    expire_locks(&story.sandbox);
    assert_eq!(
        story.rows("select count(*) from main.totals where total < 0"),
        json!([[9]])
    );

    totals(&story);
    story.exact("totals", "8");
    assert_eq!(story.drift("doubled"), json!([]));
}

#[test]
fn two_runs_of_one_model_take_turns() {
    let next = "select {% if is_incremental() %} max(n) + 1 as n from {{ this }} {% else %} 0 as n {% endif %}";
    let sandbox = Sandbox::on(
        Warehouse::Trino,
        &[(
            "models/counter.sql",
            &model("materialized='incremental'", next),
        )],
    );
    sandbox.build();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| succeeded(sandbox.try_build()));
        }
    });
    assert_eq!(
        listed(&sandbox, "select n from main.counter order by n"),
        "0 1 2"
    );
}

#[test]
fn a_table_that_was_renamed_aside_comes_back() {
    let story = Story::within(Sandbox::on(Warehouse::Trino, &[]), false);
    let contract = "models: [{name: kept, config: {contract: {enforced: true}}, columns: [{name: n, data_type: integer}]}]";
    story.lone_model(
        "kept",
        "materialized='incremental', on_schema_change='fail'",
        "select 1 as n",
    );
    story.file("models/contract.yml", contract);
    story.build("1");
    story.execute("insert into main.kept values 7");
    let refresh = RunOptions {
        full_refresh: true,
        ..on("2")
    };
    assert!(run_until(
        &story,
        refresh,
        (2, |sql| sql.contains(" rename to "))
    ));
    expire_locks(&story.sandbox);
    story.build("3");
    assert_eq!(
        listed(&story.sandbox, "select n from main.kept order by n"),
        "1 1 7"
    );
    assert!(!names(&story.sandbox).contains("weirline"));
}
