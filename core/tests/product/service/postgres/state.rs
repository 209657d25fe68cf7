//! A role that may not make the schema for state.

use serde_json::json;
use weirline::{Code, RunOptions, Status};

use super::project;
use crate::sandbox::{model, result};

#[test]
fn what_dbt_could_build_is_built_and_changed_keys_name_the_missing_right() {
    let keys = "materialized='incremental', incremental_strategy='changed_keys', unique_key='id', changes_from={'plain': 'at_time'}";
    let sandbox = project(&[
        (
            "models/plain.sql",
            &model(
                "materialized='incremental'",
                "select 1 as id, now() as at_time",
            ),
        ),
        (
            "models/keyed.sql",
            &model(keys, "select id from {{ ref('plain') }}"),
        ),
    ]);
    sandbox.execute("create schema main; grant all on schema main to builder");
    sandbox.change_target(&json!({"role": "builder"}));
    for rows in [1, 2] {
        let run = sandbox.try_build();
        assert_eq!(result(&run, "plain").status, Status::Success);
        let error = result(&run, "keyed").error.as_ref().unwrap();
        assert_eq!(error.code, Code::State);
        assert!(error.message.contains("main_weirline"), "{error:?}");
        assert_eq!(
            sandbox.rows("select count(*) from main.plain"),
            json!([[rows]])
        );
    }
    let planned = sandbox.open().plan(RunOptions::default()).unwrap();
    assert_eq!(planned[0].error, None);
}
