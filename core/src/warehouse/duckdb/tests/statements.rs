//! Running statements: counts, errors, transactions and cancelling.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arrow_array::{ArrayRef, RecordBatch, StringArray};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::super::dialect::DUCKDB;
use crate::diagnostic::Code;
use crate::warehouse::script;
use crate::warehouse::testing::{in_memory, relation, rows};
use crate::warehouse::{Dialect, rows_error};

#[test]
fn execute_counts_changed_rows() {
    let mut db = in_memory();
    for (sql, expected) in [
        ("create table t as from range(5) r(i)", Some(5)),
        ("create view v as from t", None),
        ("create table empty (i int)", None),
        (
            "select 1; -- note\n insert into t values (9), (10);",
            Some(2),
        ),
        ("update t set i = 0 where i > 99", Some(0)),
        (
            "with x as (select 9 as i) delete from t where i in (from x)",
            Some(1),
        ),
        ("insert into t values (20), (21) returning i", Some(2)),
        (
            "merge into t using (select 77 as i) s using (i) when not matched then insert",
            Some(1),
        ),
        (
            "with x as (from t) select count(*) as \"Count\" from x",
            None,
        ),
        ("/* nothing */ ; -- at all", None),
        ("", None),
    ] {
        assert_eq!(db.execute(sql), Ok(expected), "{sql}");
    }
    assert!(rows(&mut *db, "-- nothing").is_empty());
}

/// DuckDB runs a pivot as several statements, in a transaction of its own.
#[test]
fn a_pivot_behaves_as_one_statement() {
    let pivot = "pivot (select 1 as k, 'a' as c) on c using count(*)";
    let mut db = in_memory();
    assert_eq!(rows(&mut *db, pivot), ["1|1"]);
    let create = format!("create table p as {pivot}");
    db.execute(&create).unwrap();
    db.execute(&create).unwrap_err();
    assert_eq!(rows(&mut *db, "from p"), ["1|1"]);
    db.execute(&format!("begin; drop table p; {create}; commit"))
        .unwrap();
    assert_eq!(DUCKDB.query_columns(&mut *db, pivot).unwrap().len(), 2);
}

#[test]
fn semicolons_in_text_and_comments_do_not_split() {
    let sql = r#"select 0; select 'a;''' as "b;""", e'\';', $x$;$$;$x$, 1 as a$b$ /* ; /* ; */ ; */ -- ;
                 , 2;"#;
    assert_eq!(rows(&mut *in_memory(), sql), ["a;'|';|;$$;|1|2"]);
    assert!(in_memory().execute("select 1 /* never closed").is_err());
    assert!(in_memory().execute("select 'a\0b'").is_err());
}

#[test]
fn an_error_points_into_the_script() {
    let sql = "create table t (amount int);\n\nselect 'é', amont\nfrom t;\nselect 1";
    let error = in_memory().execute(sql).unwrap_err();
    let problem = &error.diagnostics()[0];
    assert_eq!(problem.code, Code::Warehouse);
    assert_eq!(
        problem.message,
        "Binder Error: Referenced column \"amont\" not found in FROM clause!"
    );
    assert_eq!((problem.line, problem.column), (Some(3), Some(13)));
    assert_eq!(problem.excerpt.as_deref(), Some("select 'é', amont"));
    assert_eq!(
        problem.hint.as_deref(),
        Some("Candidate bindings: \"amount\"")
    );

    let error = in_memory()
        .execute("select 1;\nselect from\n where")
        .unwrap_err();
    assert_eq!(error.diagnostics()[0].line, Some(3), "{error}");
}

#[test]
fn a_late_error_in_a_query_is_not_missed() {
    let sql = "select if(i < 3000000, i, error('late')) from range(3000001) r(i)";
    let mut db = in_memory();
    let error = db.execute(sql).unwrap_err();
    assert_eq!(error.diagnostics()[0].message, "Invalid Input Error: late");
    assert_eq!(db.execute(&format!("{sql}; select 1")), Err(error));
}

#[test]
fn committing_an_aborted_transaction_fails() {
    let mut db = in_memory();
    for commit in ["commit", "/* done */ END;", "commit; select 1"] {
        db.execute("begin; create table t (i int)").unwrap();
        db.execute("select error('no')").unwrap_err();
        db.execute("-- nothing").unwrap();
        let error = db.execute(commit).unwrap_err();
        assert!(error.to_string().contains("rolled back"), "{error}");
    }
    db.execute("begin; create table t as select 1").unwrap();
    drop(db.query("from range(100000000)").unwrap());
    db.execute("commit").unwrap();
    assert_eq!(rows(&mut *db, "from t"), ["1"]);
}

#[test]
fn interrupt_stops_any_statement_of_a_script() {
    let mut db = in_memory();
    let interrupt = db.interrupt();
    interrupt();
    assert_eq!(rows(&mut *db, "select 1"), ["1"]);

    let is_over = AtomicBool::new(false);
    let outcome = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Ordering::SeqCst) {
                std::thread::sleep(std::time::Duration::from_millis(20));
                interrupt();
            }
        });
        let sql = "select sum(hash(i)) from range(1000000000000) r(i); create table t (i int)";
        let outcome = db.execute(sql);
        is_over.store(true, Ordering::SeqCst);
        outcome
    });
    assert_eq!(outcome.unwrap_err().code(), Code::Cancelled);
    assert!(rows(&mut *db, "show tables").is_empty());
}

#[test]
fn interrupt_stops_a_stream() {
    let db = in_memory();
    let interrupt = db.interrupt();
    let mut stream = db.into_rows("from range(1000000000000)").unwrap();
    stream.next().unwrap().unwrap();
    interrupt();
    let error = rows_error(stream.next().unwrap().unwrap_err());
    assert_eq!(error.code(), Code::Cancelled);
}

#[test]
fn load_casts_text_inside_the_transaction() {
    let batch = |values: Vec<Option<&str>>| {
        let column: ArrayRef = Arc::new(StringArray::from(values));
        RecordBatch::try_from_iter([("a", column)]).unwrap()
    };
    let (mut db, table) = (in_memory(), relation("main", "t"));
    db.execute("create table t (i int)").unwrap();
    let error = db.load(&table, &batch(vec![Some("x")])).unwrap_err();
    assert!(error.to_string().contains("'x'"), "{error}");

    db.execute("begin").unwrap();
    db.load(&table, &batch(vec![Some("7"), None])).unwrap();
    assert_eq!(rows(&mut *db, "select i + 1 from t"), ["8", "NULL"]);
    db.execute("rollback").unwrap();
    assert!(rows(&mut *db, "from t").is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_text_splits_into_parts_of_itself(sql in r#"[;'"$e\\/*() \néa1-]{0,24}"#) {
        for statement in script::statements(&sql) {
            prop_assert!(sql[statement.start..].starts_with(statement.text));
            prop_assert!(!statement.text.is_empty());
        }
    }
}
