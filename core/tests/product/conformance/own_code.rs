//! A project's own materializations and Python models.

use std::sync::Arc;

use serde_json::json;
use weirline::{Project, RunOptions};

use super::on_duckdb_and_postgres;
use super::warehouse::Warehouse;
use crate::own_materializations::{SWAPPING, UPSERTING};
use crate::python_models::Copier;
use crate::sandbox::{Sandbox, model, succeeded};

on_duckdb_and_postgres! {
    rows_come_back_whole_from_a_python_model,
    a_materialization_can_build_beside_its_table_and_swap + trino + snowflake,
    a_materialization_can_change_columns_and_merge + trino + bigquery + snowflake,
}

fn a_materialization_can_build_beside_its_table_and_swap(warehouse: Warehouse) {
    let view = "select n from {{ ref('a') }}";
    let files = [("macros/own.sql", SWAPPING), ("models/b.sql", view)];
    let sandbox = Sandbox::on(warehouse, &files);
    for n in 1..=2 {
        let sql = format!("select {n} as n");
        sandbox.write("models/a.sql", model("materialized='swapped'", &sql));
        sandbox.build();
        assert_eq!(sandbox.rows("select n from b"), json!([[n]]));
    }
}

fn a_materialization_can_change_columns_and_merge(warehouse: Warehouse) {
    let own = UPSERTING.replace("adapter='duckdb'", "default");
    let sandbox = Sandbox::on(warehouse, &[("macros/own.sql", &own)]);
    let config = "materialized='incremental', incremental_strategy='merge', unique_key='id',
        on_schema_change='sync_all_columns'";
    for sql in [
        "select 1 as id, cast('a' as varchar(1)) as s, 0 as gone",
        "select 1 as id, cast('bb' as varchar(2)) as s, 5 as tax",
    ] {
        sandbox.write("models/a.sql", model(config, sql));
        sandbox.build();
    }
    assert_eq!(sandbox.rows("select * from a"), json!([[1, "bb", 5]]));
}

fn rows_come_back_whole_from_a_python_model(warehouse: Warehouse) {
    let sql = r#"select true as b, 1::smallint as i, 0.1::float8 + 0.2::float8 as f,
        '-Infinity'::real as r, -0.42::numeric(30, 2) as d, 'a\Né' as "S", 'az'::bytea as y,
        date '1900-01-01' as day, time '01:02:03.5' as t, timestamp '2024-01-01 00:00:00.000001' as ts,
        timestamptz '2024-01-01 00:00+05' as tz, interval '1 month -2 days 3.5 seconds' as span,
        array['a"b', null, 'NULL'] as list
        union all select null, null, null, null, null, null, null, null, null, null, null, null, null"#;
    let code = "def model(dbt, session):\n    return dbt.ref('orders')";
    let sandbox = Sandbox::on(
        warehouse,
        &[("models/orders.sql", sql), ("models/b.py", code)],
    );
    let mut options = sandbox.options();
    options.python = Some(Arc::new(Copier));
    let project = Project::open(sandbox.path(), options).unwrap();
    succeeded(project.build(RunOptions::default()).unwrap());
    let all = |name| sandbox.rows(&format!("select * from {name} order by i"));
    assert_eq!(all("b"), all("orders"));
}
