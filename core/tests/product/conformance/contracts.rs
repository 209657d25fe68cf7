//! Contracts, and the constraints that they put on tables.

use serde_json::json;
use weirline::{Code, Status};

use super::on_duckdb_and_postgres;
use super::warehouse::Warehouse;
use crate::sandbox::{Sandbox, result, selecting};

on_duckdb_and_postgres! {
    every_mismatch_is_listed_and_nothing_is_written,
    a_table_has_the_contracts_order_and_refuses_rows_that_break_a_constraint,
    tables_joined_by_a_foreign_key_are_rebuilt_together_or_not_at_all,
}

const ORDERS: &str = "
models:
  - name: orders
    config: {contract: {enforced: true}}
    constraints: [{type: check, name: positive, expression: id > 0}]
    columns:
      - {name: id, data_type: int, constraints: [{type: primary_key}]}
      - {name: Note, quote: true, data_type: string, constraints: [{type: not_null}]}
";

const LINES: &str = "
models:
  - name: lines
    config: {contract: {enforced: true}}
    columns:
      - name: order_id
        data_type: int
        constraints: [{type: foreign_key, to: ref('orders'), to_columns: [id]}]
";

fn model(materialized: &str, sql: &str) -> String {
    format!("{{{{ config(materialized='{materialized}', on_schema_change='fail') }}}} {sql}")
}

fn orders(warehouse: Warehouse, materialized: &str) -> Sandbox {
    let sandbox = Sandbox::on(
        warehouse,
        &[
            (
                "models/orders.sql",
                &model(materialized, "select 'a' as \"Note\", 1 as id"),
            ),
            ("models/orders.yml", ORDERS),
        ],
    );
    sandbox.build();
    sandbox
}

fn every_mismatch_is_listed_and_nothing_is_written(warehouse: Warehouse) {
    let expected = match warehouse {
        Warehouse::Postgres => {
            "\
the query breaks the contract of orders
  column  contract  query    problem
  id      integer   bigint   the types differ
  Note    text               not in the query
  extra             boolean  not in the contract"
        }
        _ => {
            "\
the query breaks the contract of orders
  column  contract  query    problem
  id      INTEGER   BIGINT   the types differ
  Note    VARCHAR            not in the query
  extra             BOOLEAN  not in the contract"
        }
    };
    for materialized in ["table", "view", "incremental"] {
        let sandbox = orders(warehouse, materialized);
        sandbox.write(
            "models/orders.sql",
            model(materialized, "select 2::bigint as id, true as extra"),
        );
        let error = sandbox.try_build().results[0].error.clone().unwrap();
        assert_eq!(
            (error.code, error.message.as_str()),
            (Code::BrokenContract, expected)
        );
        assert_eq!(error.path.as_deref(), Some("models/orders.yml"));
        assert_eq!(
            sandbox.rows("select id, \"Note\" from orders"),
            json!([[1, "a"]])
        );
    }
}

fn a_table_has_the_contracts_order_and_refuses_rows_that_break_a_constraint(warehouse: Warehouse) {
    for materialized in ["table", "incremental"] {
        let sandbox = orders(warehouse, materialized);
        for rows in ["(2, 'b'), (2, 'c')", "(-1, 'b')", "(2, null::text)"] {
            let sql = format!("select * from (values {rows}) t(id, \"Note\")");
            sandbox.write("models/orders.sql", model(materialized, &sql));
            assert!(
                sandbox.try_build().results[0].message.contains("onstraint"),
                "{rows}"
            );
            assert_eq!(sandbox.rows("select * from orders"), json!([[1, "a"]]));
        }
    }
}

fn tables_joined_by_a_foreign_key_are_rebuilt_together_or_not_at_all(warehouse: Warehouse) {
    let sandbox = orders(warehouse, "table");
    sandbox.write("models/lines.yml", LINES);
    sandbox.write("models/lines.sql", model("table", "select 1 as order_id"));
    sandbox.build();
    sandbox.build();

    sandbox.write(
        "models/orders.sql",
        model("table", "select 'a' as \"Note\", 2 as id"),
    );
    let message = &sandbox.open().run(selecting("orders")).unwrap().results[0].message;
    assert!(message.contains("a foreign key of") && message.contains("\"main\".\"lines\""));
    assert_eq!(sandbox.rows("select id from orders"), json!([[1]]));

    sandbox.write("models/lines.sql", model("table", "select 7 as order_id"));
    assert_eq!(result(&sandbox.try_build(), "lines").status, Status::Error);
    assert_eq!(sandbox.rows("select * from lines"), json!([[1]]));
}
