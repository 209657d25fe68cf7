//! What is written to BigQuery and Snowflake. Their emulators accept SQL that the services would
//! refuse, and the other way round, so the statements are kept for reading against the manuals.

use std::sync::{Arc, Mutex};

use regex::Regex;
use weirline::RunOptions;

use super::relay::{is_a_write, relayed};
use crate::conformance::upkeep::on;
use crate::conformance::warehouse::Warehouse;
use crate::sandbox::{Sandbox, model, succeeded};

const ROWS: &str = "select 1 as id, date '2030-01-02' as day";
const PROPERTIES: &str = "
models:
  - name: promised
    description: It's described.
    config: {contract: {enforced: true}}
    columns:
      - {name: id, data_type: integer, description: The key., constraints: [{type: not_null}, {type: primary_key, warn_unenforced: false}]}
      - {name: day, data_type: date, description: The day.}
  - {name: described, description: It's described., columns: [{name: id, description: The key.}, {name: day, description: The day.}]}";

/// Each model's writes in its second run.
fn statements(warehouse: Warehouse, own: &[(&str, &str)]) -> String {
    let shared = [
        ("merged", "materialized='incremental', unique_key='id'"),
        ("promised", "materialized='table'"),
        (
            "described",
            "materialized='table', persist_docs={'relation': true, 'columns': true}",
        ),
        (
            "batched",
            "materialized='incremental', incremental_strategy='microbatch', event_time='day', batch_size='day', begin='2030-01-02', lookback=0",
        ),
    ];
    let sandbox = Sandbox::on(warehouse, &[("models/properties.yml", PROPERTIES)]);
    sandbox.write(
        "dbt_project.yml",
        "name: shop\nprofile: shop\nquery-comment: ''",
    );
    sandbox.change_target(&serde_json::json!({"schema": "sales"}));
    let models = [&shared, own].concat();
    for (name, config) in &models {
        sandbox.write(&format!("models/{name}.sql"), model(config, ROWS));
    }
    let kept = model(
        "unique_key='id', strategy='check', check_cols='all', hard_deletes='invalidate'",
        ROWS,
    );
    sandbox.write(
        "snapshots/kept.sql",
        format!("{{% snapshot kept %}}{kept}{{% endsnapshot %}}"),
    );
    sandbox.write("seeds/loaded.csv", "id,word\n1,it's\n");
    let sent = Arc::new(Mutex::new(String::new()));
    let heard = Arc::clone(&sent);
    let project = relayed(&sandbox, true, move |sql| {
        if is_a_write(sql) && !sql.contains("weirline_lock") && !sql.contains("sales_weirline") {
            *heard.lock().unwrap() += &format!("{};\n", sql.trim().trim_end_matches(';'));
        }
        Ok(())
    });
    let run = |select: &str| {
        succeeded(
            project
                .build(RunOptions {
                    select: select.into(),
                    ..on("2 12:00")
                })
                .unwrap(),
        )
    };
    run("*");
    sent.lock().unwrap().clear();
    for name in models.iter().map(|it| it.0).chain(["kept", "loaded"]) {
        *sent.lock().unwrap() += &format!("\n-- {name}\n");
        run(name);
    }
    let random = Regex::new(r"(?i)(shop|weirline_tmp)[_0-9a-f]{16,}|(12:00):[0-9.]+").unwrap();
    random
        .replace_all(&sent.lock().unwrap(), "$1$2")
        .replace("\n\n", "\n")
}

#[test]
fn bigquery() {
    let partitioned = "partition_by={'field': 'day', 'data_type': 'date', 'granularity': 'month'}";
    let overwritten = format!(
        "materialized='incremental', incremental_strategy='insert_overwrite', {partitioned}"
    );
    let stored = format!(
        "materialized='table', {partitioned}, cluster_by=['id'], labels={{'team': \"it's\"}}, hours_to_expiration=6"
    );
    let sent = statements(
        Warehouse::BigQuery,
        &[
            ("overwritten", &overwritten),
            ("stored", &stored),
            (
                "granted",
                "grants={'roles/bigquery.dataViewer': ['group:a@example.com']}",
            ),
        ],
    );
    insta::assert_snapshot!(sent);
}

#[test]
fn snowflake() {
    let sent = statements(
        Warehouse::Snowflake,
        &[
            (
                "replaced",
                "materialized='incremental', incremental_strategy='delete+insert', unique_key='id'",
            ),
            (
                "overwritten",
                "materialized='incremental', incremental_strategy='insert_overwrite'",
            ),
            (
                "stored",
                "materialized='table', transient=false, cluster_by=['id', 'day'], copy_grants=true",
            ),
            ("granted", "secure=true, grants={'select': ['analyst']}"),
        ],
    );
    insta::assert_snapshot!(sent);
}
