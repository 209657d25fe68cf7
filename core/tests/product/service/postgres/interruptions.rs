//! Lost connections, other processes and forks.

use std::process::Command;
use std::thread;
use std::time::Duration;

use serde_json::json;
use weirline::{Cancel, Code, QueryOptions, RunOptions, Status};

use super::{project, relations};
use crate::sandbox::{Sandbox, model, result, rows, statuses, succeeded};

const HANG_UP: &str = "pg_terminate_backend(pg_backend_pid())";

/// Returns once so many of the database's other sessions meet the condition.
fn wait_for_sessions(sandbox: &Sandbox, count: usize, condition: &str) {
    let sql = format!(
        "select count(*) from pg_stat_activity
        where datname = current_database() and usename = user and pid <> pg_backend_pid() and {condition}"
    );
    let project = sandbox.open();
    let is_met = |_| {
        thread::sleep(Duration::from_millis(20));
        rows(&project, &sql) == json!([[count]])
    };
    assert!(
        (0..3000).any(is_met),
        "there never were {count} with {condition}"
    );
}

#[test]
fn a_dropped_connection_fails_its_node_alone_and_leaves_the_table_whole() {
    for kind in ["table", "incremental"] {
        let config = format!("materialized='{kind}', unique_key='id'");
        let sandbox = project(&[("models/a.sql", &model(&config, "select 1 as id, 1 as n"))]);
        sandbox.change_target(&json!({"threads": 1}));
        sandbox.build();
        sandbox.write("models/b.sql", "select 1 as n");
        for broken in [
            model(&config, &format!("select 1 as id, 2 as n where {HANG_UP}")),
            model(
                &format!("{config}, post_hook='select {HANG_UP}'"),
                "select 1 as id, 2 as n",
            ),
        ] {
            sandbox.write("models/a.sql", broken);
            let run = sandbox.try_build();
            assert_eq!(
                statuses(&run),
                [("a", Status::Error), ("b", Status::Success)]
            );
            let error = result(&run, "a").error.as_ref().unwrap();
            assert_eq!(error.code, Code::Connection);
            assert!(
                error.message.contains("connection to PostgreSQL was lost"),
                "{error}"
            );
            assert_eq!(sandbox.rows("table a"), json!([[1, 1]]));
            assert_eq!(relations(&sandbox), "a b");
        }
    }
}

#[test]
fn a_stream_that_loses_its_connection_ends_in_an_error() {
    let sandbox = project(&[]);
    let sql = format!("select n from generate_series(1, 90000) as n where n < 80000 or {HANG_UP}");
    let project = sandbox.open();
    let mut stream = project.query(&sql, QueryOptions::default()).unwrap();
    let error = stream.find_map(Result::err).unwrap();
    assert!(error.to_string().contains("was lost"), "{error}");
}

#[test]
fn cancelling_or_dropping_a_stream_stops_the_servers_work() {
    let sleeper = model("materialized='table'", "select pg_sleep(3600)::text as n");
    let sandbox = project(&[("models/a.sql", &sleeper)]);
    let (project, cancel) = (sandbox.open(), Cancel::default());
    let options = RunOptions {
        cancel: cancel.clone(),
        ..RunOptions::default()
    };
    thread::scope(|scope| {
        let run = scope.spawn(|| project.build(options).unwrap());
        wait_for_sessions(&sandbox, 1, "wait_event = 'PgSleep'");
        cancel.cancel();
        assert!(run.join().unwrap().cancelled);
    });
    wait_for_sessions(&sandbox, 0, "true");

    let sql =
        "select n from generate_series(1, 90000) as n where n < 90000 or pg_sleep(3600) is null";
    drop(project.query(sql, QueryOptions::default()).unwrap());
    wait_for_sessions(&sandbox, 0, "true");
}

#[cfg(feature = "cli")]
#[test]
fn a_second_process_waits_for_a_snapshot_and_finds_nothing_to_add() {
    use std::process::Stdio;

    let gate =
        "do $$ begin while not exists (table gate) loop perform pg_sleep(0.02); end loop; end $$";
    let config = format!("strategy='check', check_cols='all', unique_key='id', post_hook='{gate}'");
    let snapshot = format!(
        "{{% snapshot a %}}{}{{% endsnapshot %}}",
        model(&config, "select * from raw")
    );
    let sandbox = project(&[("snapshots/a.sql", &snapshot)]);
    sandbox.execute(
        "create schema main; create table gate (); create table raw as select 1 as id, 0 as n",
    );
    for expected in [json!([[1, true]]), json!([[1, false], [2, true]])] {
        sandbox.execute("delete from gate; update raw set n = n + 1");
        let start = |()| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_weirline"));
            command.arg("snapshot").current_dir(sandbox.path());
            command
                .env("HOME", sandbox.path())
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            command.spawn().unwrap()
        };
        let processes = [(); 2].map(start);
        wait_for_sessions(&sandbox, 1, "wait_event = 'advisory'");
        sandbox.execute("insert into gate default values");
        assert_eq!(
            processes.map(|mut it| it.wait().unwrap().success()),
            [true; 2]
        );
        assert_eq!(
            sandbox.rows("select n, dbt_valid_to is null from a order by n"),
            expected
        );
    }
}

#[test]
fn two_projects_that_append_what_is_new_append_it_once() {
    let sql = "select n from generate_series(1, {{ var('last') }}) as n, pg_sleep(0.1)
        {% if is_incremental() %} where n > (select max(n) from {{ this }}) {% endif %}";
    let sandbox = project(&[("models/a.sql", &model("materialized='incremental'", sql))]);
    for last in [2, 4] {
        let run = || {
            let mut options = sandbox.options();
            options.vars.insert("last".into(), last.into());
            let project = weirline::Project::open(sandbox.path(), options).unwrap();
            succeeded(project.run(RunOptions::default()).unwrap());
            rows(&project, "select count(*) from a")
        };
        let counts = thread::scope(|scope| {
            [(); 2]
                .map(|()| scope.spawn(run))
                .map(|it| it.join().unwrap())
        });
        assert_eq!(counts, [json!([[last]]), json!([[last]])]);
    }
}

/// A fork copies the locks that other tests' threads hold, so this one runs again, alone.
#[test]
fn a_forked_child_connects_anew_and_leaves_its_parents_stream_alone() {
    let name = thread::current().name().unwrap().to_owned();
    if !std::env::args().any(|argument| argument == "--exact") {
        let mut alone = Command::new(std::env::current_exe().unwrap());
        let output = alone.args(["--exact", &name]).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        return assert!(printed.contains(" 1 passed"), "{printed}");
    }
    let sandbox = project(&[("models/a.sql", "select 1 as n")]);
    let project = sandbox.open();
    let sql = "select generate_series(1, 100000)";
    let mut stream = project.query(sql, QueryOptions::default()).unwrap();
    // SAFETY: the child uses only what weirline promises is safe there, and leaves by `_exit`.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let is_refused = stream.any(|batch| batch.is_err());
        drop(stream);
        let is_built = project
            .build(RunOptions::default())
            .is_ok_and(|run| run.success);
        // SAFETY: it ends the child without running the parent's destructors.
        unsafe { libc::_exit(i32::from(!(is_refused && is_built))) };
    }
    let mut status = -1;
    // SAFETY: `status` outlives the call.
    unsafe { libc::waitpid(child, &raw mut status, 0) };
    assert_eq!(status, 0);
    assert_eq!(
        stream.map(|batch| batch.unwrap().num_rows()).sum::<usize>(),
        100_000
    );
    assert_eq!(rows(&project, "table a"), json!([[1]]));
}

#[test]
fn a_connection_lost_within_a_batch_keeps_the_earlier_batches_and_nothing_of_that_one() {
    let config = "materialized='incremental', incremental_strategy='microbatch',
        event_time='t', begin='2024-01-01', batch_size='day'";
    let hook = format!("post_hook='select {HANG_UP}'");
    let sql = "select timestamptz '2024-01-01 12:00Z' as t union all select '2024-01-02 12:00Z'";
    let sandbox = project(&[("models/a.sql", &model(&format!("{config}, {hook}"), sql))]);
    let options = RunOptions {
        now: Some("2024-01-02T18:00:00Z".parse().unwrap()),
        ..RunOptions::default()
    };
    let run = sandbox.open().run(options).unwrap();
    assert_eq!(statuses(&run), [("a", Status::PartialSuccess)]);
    let error = result(&run, "a").error.as_ref().unwrap();
    assert!(error.message.starts_with("batch 20240102"), "{error}");
    assert_eq!(sandbox.rows("select count(*) from a"), json!([[1]]));
}
