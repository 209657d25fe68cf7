//! The rules that are on with no configuration.

use weirline::{CheckOptions, CheckSeverity};

use super::{PAYMENTS, check, check_with, places};
use crate::sandbox::{Sandbox, model};

/// The rules that one model over the payments breaks.
fn broken(config: &str, sql: &str) -> Vec<String> {
    let sql = sql.replace("PAYMENTS", "{{ ref('payments') }}");
    let sql = sql.replace("WINDOW", "{{ incremental_window('paid_at') }}");
    let sandbox = Sandbox::new(&[PAYMENTS, ("models/m.sql", &model(config, &sql))]);
    let findings = check(&sandbox).findings.into_iter();
    findings.map(|it| it.rule).collect()
}

const NONE: [&str; 0] = [];

#[test]
fn a_missing_column_is_found_at_its_line_through_models_and_increments() {
    let late = "{{ config(materialized='incremental') }}
select id from {{ ref('passed') }}
{% if is_incremental() %}
where landed_at > '2025-01-01'
{% endif %}";
    let sandbox = Sandbox::new(&[
        PAYMENTS,
        (
            "models/passed.sql",
            "select * exclude (account) from {{ ref('payments') }}",
        ),
        ("models/late.sql", late),
        (
            "models/wrong.sql",
            "select\n  amuont,\n  account\nfrom {{ ref('passed') }}",
        ),
    ]);
    let result = check(&sandbox);
    assert!(!result.success);
    assert_eq!(
        places(&result),
        [
            "models/late.sql:4 missing_column",
            "models/wrong.sql:2 missing_column",
            "models/wrong.sql:3 missing_column"
        ]
    );
    assert_eq!(result.findings[1].hint, "did you mean 'amount'?");

    let options = CheckOptions {
        select: "late".into(),
        ..Default::default()
    };
    assert_eq!(
        places(&check_with(&sandbox, options)),
        ["models/late.sql:4 missing_column"]
    );
}

#[test]
fn columns_that_may_exist_raise_no_alarm() {
    let sources = "sources: [{name: raw, tables: [{name: users, columns: [{name: id}]}]}]";
    let hook = "post_hook='alter table {{ this }} add column late int'";
    let sandbox = Sandbox::new(&[
        ("models/sources.yml", sources),
        (
            "models/users.sql",
            "select id, email from {{ source('raw', 'users') }}",
        ),
        (
            "models/hooked.sql",
            &model(hook, "select 1 as id, {'city': 'Bath'} as address"),
        ),
        (
            "models/after.sql",
            "select late, address from {{ ref('hooked') }}",
        ),
        (
            "models/after.yml",
            "models: [{name: after, columns: [{name: address.city}, {name: LATE}, {name: 'a || b'}]}]",
        ),
    ]);
    assert_eq!(check(&sandbox).findings, []);
}

#[test]
fn documented_and_tested_columns_must_exist() {
    let properties = "models:
  - name: m
    columns:
      - name: gone
      - name: id
        data_tests:
          - relationships: {arguments: {to: ref('payments'), field: ident}}";
    let sandbox = Sandbox::new(&[
        PAYMENTS,
        ("models/m.sql", "select 1 as id"),
        ("models/m.yml", properties),
    ]);
    assert_eq!(
        places(&check(&sandbox)),
        [
            "models/m.yml:4 documented_column",
            "models/m.yml:7 missing_column"
        ]
    );
}

#[test]
fn a_table_that_is_written_out_is_a_warning_until_warnings_are_errors() {
    let sql =
        "with payments as (select 1 as id)\nselect id from payments\njoin main.payments using (id)";
    let sandbox = Sandbox::new(&[PAYMENTS, ("models/m.sql", sql)]);
    let result = check(&sandbox);
    assert_eq!(places(&result), ["models/m.sql:3 hard_coded_table"]);
    assert_eq!(result.findings[0].hint, "write {{ ref('payments') }}");
    assert!(result.success);
    let options = CheckOptions {
        warn_error: Some(true),
        ..Default::default()
    };
    assert!(!check_with(&sandbox, options).success);
}

#[test]
fn a_model_that_cannot_be_read_is_noted_and_its_children_are_not_blamed() {
    let sandbox = Sandbox::new(&[
        (
            "models/odd.sql",
            "\nselect columns('a.*') from (select 1 as ab)",
        ),
        ("models/child.sql", "select ab from {{ ref('odd') }}"),
    ]);
    let result = check(&sandbox);
    assert_eq!(places(&result), ["models/odd.sql:2 not_analysed"]);
    assert_eq!(result.findings[0].severity, CheckSeverity::Info);
    assert!(result.success);
    sandbox.build();
}

const LOOKBACK: &str = "materialized='incremental', event_time='at', lookback_window='3 days'";

#[test]
fn a_window_function_over_a_slice_of_time_is_found() {
    let over =
        |call: &str| format!("select paid_at as \"at\", {call} as x from PAYMENTS where WINDOW");
    for call in [
        "sum(amount) over (partition by account order by paid_at)",
        "lag(amount) over (partition by account order by paid_at)",
        "row_number() over (partition by account order by paid_at)",
        "amount / sum(amount) over ()",
        "sum(amount) over (partition by date_trunc('month', paid_at))",
    ] {
        assert_eq!(
            broken(LOOKBACK, &over(call)),
            ["incremental_window"],
            "{call}"
        );
    }
    for sql in [
        &over("sum(amount) over (partition by paid_at::date order by paid_at)"),
        &(over("1") + " qualify row_number() over (partition by id order by paid_at desc) = 1"),
        "select paid_at as \"at\", x from (select paid_at, sum(amount) over (order by paid_at) as x from PAYMENTS) where WINDOW",
    ] {
        assert_eq!(broken(LOOKBACK, sql), NONE, "{sql}");
    }
}

#[test]
fn a_period_that_the_batches_cut_is_found() {
    for (period, batch_size, is_cut) in [
        ("month", "day", true),
        ("week", "month", true),
        ("day", "hour", true),
        ("month", "month", false),
        ("day", "week", false),
        ("quarter", "year", false),
    ] {
        let sql = format!(
            "with recent as (select * from PAYMENTS where WINDOW)
select date_trunc('{period}', paid_at)::timestamp as \"at\", sum(amount) as total from recent group by 1"
        );
        let found = broken(&format!("{LOOKBACK}, batch_size='{batch_size}'"), &sql);
        let expected = Vec::from_iter(is_cut.then_some("incremental_window"));
        assert_eq!(found, expected, "{period} in {batch_size}");
    }
}

#[test]
fn keys_that_affect_each_other_are_found() {
    let inputs = "changes_from={'payments': 'loaded_at'}";
    let by_key = format!(
        "materialized='incremental', incremental_strategy='changed_keys', unique_key='account', {inputs}"
    );
    let episodes = format!(
        "materialized='episodes_incremental', entity_key='account', event_time='paid_at', {inputs}"
    );
    let totals =
        |extra| format!("select account, sum(amount) as total{extra} from PAYMENTS group by 1");
    assert_eq!(broken(&by_key, &totals("")), NONE);
    assert_eq!(
        broken(
            &by_key,
            &totals(", rank() over (order by sum(amount)) as place")
        ),
        ["mixed_keys"]
    );
    let shares = "select account, paid_at, amount / sum(amount) over () as share from PAYMENTS";
    assert_eq!(broken(&episodes, shares), ["mixed_keys"]);
    assert_eq!(
        broken(&episodes, "select account, paid_at, amount from PAYMENTS"),
        NONE
    );
}

#[test]
fn a_key_must_be_returned_and_as_fine_as_the_grouping() {
    let keyed = |key: &str| format!("materialized='incremental', unique_key={key}");
    let daily = "select account, paid_at::date as paid_on, sum(amount) as total from PAYMENTS group by 1, 2";
    assert_eq!(broken(&keyed("'acount'"), daily), ["unique_key"]);
    assert_eq!(broken(&keyed("'account'"), daily), ["grain"]);
    assert_eq!(broken(&keyed("['account', 'paid_on']"), daily), NONE);
    assert_eq!(
        broken(
            &keyed("'paid_on', incremental_strategy='delete+insert'"),
            daily
        ),
        NONE
    );
    assert_eq!(
        broken("materialized='table', unique_key='other'", daily),
        NONE
    );
    let named = "select id, account, sum(amount) as total from PAYMENTS group by 1, 2";
    assert_eq!(broken(&keyed("'id'"), named), NONE);
}
