//! PostgreSQL binds a view to a table and not to its name. No rebuild may cost a view.

use serde_json::json;
use weirline::{RunOptions, RunResult, Status};

use super::{project, relations};
use crate::own_materializations::SWAPPING;
use crate::sandbox::{Sandbox, model, result, selecting, succeeded};

const TABLE: &str = "materialized='table'";
const SYNCED: &str = "materialized='incremental', on_schema_change='sync_all_columns',
    indexes=[{'columns': ['n']}]";

/// A model `a`, built, with a view `b` of its column `n`.
fn chain(config: &str, sql: &str) -> Sandbox {
    let sandbox = project(&[
        ("models/a.sql", &model(config, sql)),
        ("models/b.sql", "select n from {{ ref('a') }}"),
    ]);
    sandbox.build();
    sandbox
}

fn run_only_a(sandbox: &Sandbox, config: &str, sql: &str) -> RunResult {
    sandbox.write("models/a.sql", model(config, sql));
    sandbox.open().run(selecting("a")).unwrap()
}

#[test]
fn views_outside_the_project_keep_their_options_grants_and_comments() {
    let sandbox = chain(TABLE, "select 1 as n");
    sandbox.execute(
        "create schema reports;
        create view reports.\"Top\" with (security_barrier) as select b.n from b join a using (n);
        create materialized view reports.kept as select n from reports.\"Top\";
        create unique index kept_n on reports.kept (n);
        grant select on reports.\"Top\", reports.kept to analyst;
        comment on view reports.\"Top\" is 'ours'",
    );
    let belongings =
        "select relname, reloptions, cast(relacl as text), obj_description(oid, 'pg_class')
        from pg_class where relnamespace = 'reports'::regnamespace order by 1";
    let before = sandbox.rows(belongings);
    for (sql, n) in [("select 2 as n", json!(2)), ("select 'x' as n", json!("x"))] {
        succeeded(run_only_a(&sandbox, TABLE, sql));
        assert_eq!(sandbox.rows("table reports.\"Top\""), json!([[n]]));
        assert_eq!(sandbox.rows(belongings), before);
        assert_eq!(relations(&sandbox), "a b");
    }
    assert_eq!(sandbox.rows("table reports.kept"), json!([["x"]]));
}

#[test]
fn a_view_that_cannot_fit_is_named_unless_the_run_rebuilds_it() {
    for config in [TABLE, SYNCED] {
        let sandbox = chain(config, "select 1 as n, 5 as m");
        let message = &run_only_a(&sandbox, config, "select 2 as m").results[0].message;
        assert!(
            message.contains("\"main\".\"b\" cannot be kept"),
            "{message}"
        );
        assert_eq!(sandbox.rows("select * from a, b"), json!([[1, 5, 1]]));

        sandbox.write(
            "models/a.sql",
            model(&config.replace("'n'", "'m'"), "select 2 as m"),
        );
        sandbox.write("models/b.sql", "select max(m) from {{ ref('a') }}");
        sandbox.build();
        assert_eq!(
            sandbox.rows("table b"),
            sandbox.rows("select max(m) from a")
        );
        assert_eq!(relations(&sandbox), "a b");
    }
}

#[test]
fn a_view_whose_own_rebuild_fails_keeps_the_old_rows_until_it_is_mended() {
    let sandbox = chain(TABLE, "select 1 as n");
    sandbox.write("models/a.sql", model(TABLE, "select 2 as m"));
    assert_eq!(result(&sandbox.try_build(), "b").status, Status::Error);
    assert_eq!(sandbox.rows("select * from a, b"), json!([[2, 1]]));
    sandbox.write("models/b.sql", "select m from {{ ref('a') }}");
    sandbox.build();
    assert_eq!(relations(&sandbox), "a b");
}

#[test]
fn a_view_of_another_role_stops_the_rebuild_and_is_named() {
    let sandbox = chain(TABLE, "select 1 as n");
    sandbox.execute("grant all on schema main to analyst; grant select on a to analyst");
    sandbox.change_target(&json!({"user": "analyst"}));
    sandbox.execute("create view theirs as table a");
    sandbox.change_target(&json!({}));
    let message = &run_only_a(&sandbox, TABLE, "select 2 as n").results[0].message;
    assert!(message.contains("\"theirs\" cannot be kept"), "{message}");
    assert_eq!(relations(&sandbox), "a b theirs");
}

#[test]
fn a_column_that_a_view_reads_can_grow_and_change_type() {
    let sandbox = chain(SYNCED, "select cast('1' as varchar(1)) as n");
    sandbox.execute("grant select on a to analyst");
    succeeded(run_only_a(
        &sandbox,
        SYNCED,
        "select cast('22' as varchar(2)) as n",
    ));
    succeeded(run_only_a(&sandbox, SYNCED, "select 333 as n"));
    assert_eq!(
        sandbox.rows("table b order by n"),
        json!([[1], [22], [333]])
    );
    let kept = "select has_table_privilege('analyst', 'a', 'select'), count(*)
        from pg_indexes where tablename = 'a'";
    assert_eq!(sandbox.rows(kept), json!([[true, 1]]));
    assert_eq!(relations(&sandbox), "a b");
}

#[test]
fn a_snapshots_column_that_a_view_reads_can_grow() {
    let sandbox = project(&[("models/b.sql", "select n from {{ ref('a') }}")]);
    for n in ["'x' as varchar(1)", "'yy' as varchar(2)"] {
        let config = "strategy='check', check_cols='all', unique_key='id'";
        let body = model(config, &format!("select 1 as id, cast({n}) as n"));
        sandbox.write(
            "snapshots/a.sql",
            format!("{{% snapshot a %}}{body}{{% endsnapshot %}}"),
        );
        sandbox.build();
    }
    assert_eq!(sandbox.rows("table b order by n"), json!([["x"], ["yy"]]));
}

#[test]
fn tables_that_share_views_are_rebuilt_at_the_same_time() {
    let sandbox = project(&[]);
    sandbox.change_target(&json!({"threads": 6}));
    for n in 0..6 {
        let table = model(TABLE, "select cast(1 as {{ var('type', 'int') }}) as n");
        sandbox.write(&format!("models/t{n}.sql"), table);
        let (next, far) = ((n + 1) % 6, (n + 3) % 6);
        let pair =
            format!("select n from {{{{ ref('t{n}') }}}} join {{{{ ref('t{next}') }}}} using (n)");
        sandbox.write(&format!("models/v{n}.sql"), pair);
        let top =
            format!("select n from {{{{ ref('v{n}') }}}} join {{{{ ref('t{far}') }}}} using (n)");
        sandbox.write(&format!("models/w{n}.sql"), top);
    }
    sandbox.build();
    let before = relations(&sandbox);
    for data_type in ["int", "bigint", "text", "text", "int"] {
        let mut options = RunOptions::default();
        options.vars.insert("type".into(), data_type.into());
        succeeded(sandbox.open().run(options).unwrap());
        assert_eq!(relations(&sandbox), before);
    }
}

#[test]
fn views_outlive_a_projects_own_materialization_or_are_named() {
    let own = "materialized='swapped'";
    let sandbox = chain(TABLE, "select 1 as n");
    sandbox.write("macros/own.sql", SWAPPING);
    sandbox.execute(
        "create materialized view c as table b; create index on c (n); grant select on b to analyst",
    );
    succeeded(run_only_a(&sandbox, own, "select 2 as n"));
    let kept = "select n, has_table_privilege('analyst', 'b', 'select') from c";
    assert_eq!(sandbox.rows(kept), json!([[2, true]]));
    assert_eq!(relations(&sandbox), "a b c");

    sandbox.execute("drop materialized view c");
    sandbox.write("models/a.sql", model(own, "select 3 as m"));
    let child = "select m from {{ ref('a') }}";
    sandbox.write("models/b.sql", model(own, child));
    sandbox.build();
    sandbox.write("models/b.sql", child);
    sandbox.build();
    let message = &run_only_a(&sandbox, own, "select 4 as k").results[0].message;
    assert!(
        message.contains("\"b\", which cannot be made again"),
        "{message}"
    );
}

#[test]
fn a_projects_own_macros_can_change_a_column_that_a_view_reads() {
    let sandbox = chain(TABLE, "select cast('a' as varchar(1)) as n");
    sandbox.execute("create table wide (n varchar(5))");
    let wide = "this.incorporate(path={'identifier': 'wide'})";
    for (call, expected) in [
        (
            format!("adapter.expand_target_column_types({wide}, this)"),
            "character varying(5)",
        ),
        ("alter_column_type(this, 'n', 'text')".to_owned(), "text"),
    ] {
        let config = format!("{TABLE}, post_hook=\"{{% do {call} %}}\"");
        succeeded(run_only_a(
            &sandbox,
            &config,
            "select cast('a' as varchar(1)) as n",
        ));
        let types = "select format_type(atttypid, atttypmod) from pg_attribute
            where attrelid = 'b'::regclass and attname = 'n'";
        assert_eq!(sandbox.rows(types), json!([[expected]]));
    }
}
