//! Runs the tables of cases in this folder.
//!
//! A case is a paragraph: a `--` comment, the SQL, and the expected lines after `-->`. A comment
//! that starts with `[postgres]` or the like sets the flavour. Lines count from the SQL's first.

mod limits;
mod report;

use super::{Flavour, Partition, Query, Table, TableColumn, TableId, Unreadable};

/// The columns of `o` and `p` are not known, nor are the types of `u`. Only `d` and `p` never change.
const TABLES: [(&str, &str); 8] = [
    (
        "a",
        "k integer, j integer, x integer, s varchar, ts timestamp, payload json",
    ),
    ("b", "k integer, y integer, ts timestamp"),
    ("c", "k bigint, z double, tags varchar[]"),
    ("t", "k varchar, w integer"),
    ("u", "k, v"),
    ("o", ""),
    ("d", "k integer, j integer, label varchar"),
    ("p", ""),
];
const CHANGING: [TableId; 6] = [
    TableId(0),
    TableId(1),
    TableId(2),
    TableId(3),
    TableId(4),
    TableId(5),
];

fn read(sql: &str, flavour: Flavour) -> Result<Query, Unreadable> {
    Query::read(sql, flavour, &mut |name| {
        let is_named = |own: &str| {
            name.last()
                .is_some_and(|it| flavour.same_name(it, &flavour.fold(own)))
        };
        let id = TABLES.iter().position(|(own, _)| is_named(own))?;
        let columns = TABLES[id].1.split(", ").map(|column| {
            let mut words = column.split(' ');
            TableColumn {
                name: flavour.fold(words.next().unwrap()),
                data_type: words.next().map(str::to_owned),
            }
        });
        Some(Table {
            id: TableId(id),
            columns: (!TABLES[id].1.is_empty()).then(|| columns.collect()),
            has_more: false,
        })
    })
}

fn flavour_of(comment: &str) -> Flavour {
    match comment
        .strip_prefix("-- [")
        .and_then(|rest| rest.split(']').next())
    {
        None => Flavour::DuckDb,
        Some("postgres") => Flavour::Postgres,
        Some("trino") => Flavour::Trino,
        Some("bigquery") => Flavour::BigQuery,
        Some("snowflake") => Flavour::Snowflake,
        Some("generic") => Flavour::Generic,
        Some(other) => panic!("no flavour {other}"),
    }
}

/// `report` gets the case's queries, which a line with only `;` separates.
fn run(cases: &str, report: fn(&[Query]) -> Vec<String>) {
    let mut failures = Vec::new();
    for case in cases.split("\n\n").skip(1) {
        let (comment, rest) = case.split_once('\n').unwrap();
        let (sql, expected) = rest.split_once("\n--> ").unwrap();
        let expected: Vec<&str> = expected.trim_end().split("\n--> ").collect();
        let queries = sql.split("\n;\n").map(|sql| read(sql, flavour_of(comment)));
        let found = match queries.collect::<Result<Vec<_>, _>>() {
            Ok(queries) => report(&queries),
            Err(error) => vec![format!("unreadable {}: {}", error.line, error.reason)],
        };
        if found != expected {
            failures.push(format!("{case}\nfound:\n--> {}", found.join("\n--> ")));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n\n"));
}

#[test]
fn named_keys_are_independent_only_where_proven() {
    run(include_str!("partition.sql"), report::partition);
}

#[test]
fn keys_are_inferred_and_traps_refused() {
    run(include_str!("inference.sql"), report::inference);
}

#[test]
fn columns_are_traced_to_their_inputs() {
    run(include_str!("lineage.sql"), report::lineage);
}

#[test]
fn names_that_do_not_exist_are_found() {
    run(include_str!("names.sql"), report::names);
}

#[test]
fn fingerprints_change_with_the_logic_alone() {
    run(include_str!("fingerprints.sql"), report::changes);
}

#[test]
fn measures_grain_and_windows_are_described() {
    run(include_str!("grain.sql"), report::grain);
}

#[test]
fn an_inputs_key_may_be_an_expression() {
    let sql = "select (payload->>'id')::int as id, count(*) from a group by 1";
    let query = read(sql, Flavour::DuckDb).unwrap();
    let by = |key: &str| query.partition(&["id".to_owned()], &[(TableId(0), vec![key.to_owned()])]);
    assert_eq!(by("CAST(Payload ->> 'id' AS INT)"), Partition::Independent);
    for other in ["cast(payload->>'ID' as int)", "payload", "not SQL at all"] {
        assert!(matches!(by(other), Partition::Mixed(_)), "{other}");
    }
}

#[test]
fn reads_give_the_bytes_of_each_name() {
    let reads = |sql: &'static str, flavour| {
        let query = read(sql, flavour).unwrap();
        let reads = query.inputs().iter().flat_map(|input| &input.reads);
        reads
            .map(|read| (&sql[read.name.clone()], read.has_alias))
            .collect::<Vec<_>>()
    };
    let sql =
        "-- größe\r\nselect 'é\n€' from \"db\" . \"ü\"\"x\".a l,\tb where k in (select k from b)";
    let expected = [("\"db\" . \"ü\"\"x\".a", true), ("b", false), ("b", false)];
    assert_eq!(reads(sql, Flavour::DuckDb), expected);
    let sql = "select 1 from `p.s.a`, `p`.`s`.`b` as r, my-project.s.c";
    let expected = [
        ("`p.s.a`", false),
        ("`p`.`s`.`b`", true),
        ("my-project.s.c", false),
    ];
    assert_eq!(reads(sql, Flavour::BigQuery), expected);
}
