//! Huge and broken input ends, with an answer or a reason, on a test thread's small stack.

use super::{CHANGING, read};
use crate::sql::{Flavour, Query};

/// Makes a query of a given size.
type Shape = fn(usize) -> String;

fn use_every_reader(query: &Query) {
    let key = ["k".to_owned()];
    query.partition(&key, &[(CHANGING[0], key.to_vec())]);
    let _ = query.infer(&CHANGING);
    assert_eq!(
        query.lineage().columns.len(),
        query.fingerprints().columns.len()
    );
    query.measures(&|_, _| None);
    query.grain();
    query.crossings("1");
}

fn analysed(sql: &str) -> Query {
    let query = read(sql, Flavour::DuckDb).unwrap();
    use_every_reader(&query);
    query
}

fn refusal(sql: &str) -> String {
    read(sql, Flavour::DuckDb).unwrap_err().reason
}

/// CTEs that each read the one before, as `@`.
fn chain(first: &str, step: &str, length: usize) -> String {
    let steps =
        (1..=length).map(|n| format!(", c{n} as ({})", step.replace('@', &format!("c{}", n - 1))));
    format!(
        "with c0 as ({first}){} select * from c{length}",
        steps.collect::<String>()
    )
}

fn nested(open: &str, core: &str, close: &str, depth: usize) -> String {
    format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn ctes_that_read_the_last_one_twice_take_linear_time() {
    let steps = [
        "select l.k, l.x + r.x as x from @ l join @ r on l.k = r.k",
        "select * from @ union all select * from @",
        "select k, x from @ l where exists (select 1 from @ r where r.k = l.k)",
    ];
    for step in steps {
        let query = analysed(&chain("select k, x from a", step, 300));
        assert_eq!(query.infer(&CHANGING).unwrap().key[0].column, "k");
    }
    let doubling = analysed(&chain("select k from a", "select k + k as k from @", 300));
    assert!(doubling.infer(&CHANGING).is_err());
    assert_eq!(doubling.lineage().columns[0].origins.len(), 1);
}

#[test]
fn a_long_chain_of_ctes_does_not_overflow() {
    let sql = chain("select * from o", "select * from @", 3_000);
    let query = analysed(&format!("select k from ({sql}) group by k"));
    assert_eq!(
        query.infer(&CHANGING).unwrap().key[0].inputs[0].sql,
        "\"k\""
    );
}

#[test]
fn stars_that_double_are_refused() {
    let sql = chain("select * from a", "select * from @ l, @ r", 40);
    assert_eq!(refusal(&sql), "it has more than 10000 columns");
}

#[test]
fn nesting_is_read_up_to_its_limit() {
    let shapes: [Shape; 7] = [
        |n| nested("select * from (", "select k from a", ")", n),
        |n| nested("select (", "select 1", ")", n),
        |n| nested("(", "select k from a", ")", n),
        |n| format!("select {} from a", nested("(", "k", ")", n)),
        |n| format!("select {} from a", nested("abs(", "k", ")", n)),
        |n| {
            format!(
                "select {} from a",
                nested("case when true then ", "k", " end", n)
            )
        },
        |n| format!("select 1 from {}", nested("(", "a", " join b on true)", n)),
    ];
    for shape in shapes {
        analysed(&shape(64));
        assert_eq!(refusal(&shape(65)), "it is nested more than 64 deep");
    }
    let negations = format!("select {} 1", "- ".repeat(5_000));
    assert_eq!(refusal(&negations), "it is nested too deeply");
}

#[test]
fn chains_are_read_up_to_their_limit() {
    let shapes: [(Shape, usize); 3] = [
        (
            |n| format!("select k{} as k from a", " + k".repeat(n)),
            4_900,
        ),
        (
            |n| format!("select k{} as k from a", "::int".repeat(n)),
            4_900,
        ),
        (
            |n| {
                format!(
                    "select k, x from a{}",
                    " union select k, y from b union all select 1, 2".repeat(n)
                )
            },
            2_400,
        ),
    ];
    for (shape, length) in shapes {
        analysed(&shape(length));
        assert_eq!(refusal(&shape(10_000)), "it chains more than 10000 terms");
    }
    let joins = format!("select 1 from a{}", ", a".repeat(600));
    assert_eq!(refusal(&joins), "it joins more than 500 tables");
}

#[test]
fn damaged_queries_never_panic() {
    let cases = [include_str!("lineage.sql"), include_str!("inference.sql")].concat();
    let lines = cases
        .lines()
        .filter(|line| !line.starts_with("--") && !line.is_empty());
    let flavours = [
        Flavour::DuckDb,
        Flavour::Postgres,
        Flavour::BigQuery,
        Flavour::Snowflake,
    ];
    let mut readable = 0;
    for (number, line) in lines.enumerate() {
        let words: Vec<&str> = line.split(' ').collect();
        for gap in 0..words.len() {
            let sql = [&words[..gap], &words[gap + 1..]].concat().join(" ");
            if let Ok(query) = read(&sql, flavours[(number + gap) % flavours.len()]) {
                use_every_reader(&query);
                readable += 1;
            }
        }
    }
    assert!(readable > 100);
}
