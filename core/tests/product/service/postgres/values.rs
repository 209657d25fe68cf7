//! PostgreSQL's own types, and values that Arrow's types cannot hold.

use arrow_schema::DataType::{self, Date32, Decimal128, Decimal256, Int32, Utf8};
use serde_json::json;

use super::project;
use crate::sandbox::{first_cell, model};

#[test]
fn a_value_has_the_arrow_type_that_holds_it_or_else_is_text() {
    let sandbox = project(&[]);
    sandbox.execute(
        "create schema main; create type mood as enum ('calm'); create domain age as integer",
    );
    let huge = "1".repeat(50);
    let cases = [
        (
            "avg(n) from (values (1.5), (2)) t (n)",
            Decimal128(38, 16),
            "1.7500000000000000",
        ),
        (&huge, Decimal256(76, 0), &huge),
        ("'NaN'::numeric(4, 1)", Utf8, "NaN"),
        ("1230::numeric(3, -1)", Decimal128(38, 0), "1230"),
        ("date '0044-03-15 BC'", Date32, "-0043-03-15"),
        ("time '24:00'", Utf8, "24:00:00"),
        ("timetz '10:00+02'", Utf8, "10:00:00+02"),
        ("array[1, null]", DataType::new_list(Int32, true), "[1, ∅]"),
        ("array[[1], [2]]", Utf8, "{{1},{2}}"),
        ("'calm'::mood", Utf8, "calm"),
        ("7::age", Int32, "7"),
        ("row(1, 'a b')", Utf8, "(1,\"a b\")"),
        ("int4range(1, 3)", Utf8, "[1,3)"),
        ("jsonb '[1,2]'", Utf8, "[1, 2]"),
    ];
    let project = sandbox.open();
    for (sql, data_type, shown) in cases {
        let found = first_cell(&project, &format!("select {sql}"));
        assert_eq!(found, (data_type, shown.to_owned()), "{sql}");
    }
    assert_eq!(first_cell(&project, "show datestyle").1, "ISO, MDY");
}

#[test]
fn a_merge_on_a_nullable_key_is_not_a_loop_over_every_pair() {
    let config = "materialized='incremental', incremental_strategy='merge', unique_key='n'";
    let sql = model(
        config,
        "select nullif(n, 1) as n from generate_series(1, 5000) as n",
    );
    let sandbox = project(&[("models/a.sql", &sql)]);
    sandbox.build();
    let plan = sandbox.rows(
        "explain {{ get_merge_sql(ref('a'), ref('a'), 'n', adapter.get_columns_in_relation(ref('a'))) }}",
    );
    assert!(!plan.to_string().contains("Nested Loop"), "{plan:#}");
    sandbox.build();
    assert_eq!(sandbox.rows("select count(*) from a"), json!([[5000]]));
}
