//! `defer` and `clone` read another environment's relations, and never write to them.

use serde_json::{Value, json};
use weirline::{CloneOptions, Code, CompileOptions, RunOptions};

use super::{edit, mill_in_production};
use crate::sandbox::{Sandbox, result, succeeded};

fn deferring(select: &str, state: &str) -> RunOptions {
    RunOptions {
        select: select.into(),
        state: Some(state.into()),
        defer: true,
        ..RunOptions::default()
    }
}

fn relations_in_dev(mill: &Sandbox) -> Value {
    mill.rows(
        "select table_name, table_type from information_schema.tables
         where table_schema = 'dev' order by 1",
    )
}

#[test]
fn a_parent_comes_from_the_target_if_it_is_there_and_else_from_the_state() {
    let mill = mill_in_production();
    let cost = || mill.rows("select cost from dev.costs where id = 1");
    succeeded(mill.open().build(deferring("costs", "dbt")).unwrap());
    assert_eq!(relations_in_dev(&mill), json!([["costs", "BASE TABLE"]]));
    assert_eq!(cost(), json!([[30_000]]));

    edit(&mill, "seeds/prices.csv", "3", "30");
    let project = mill.open();
    succeeded(project.seed(deferring("prices", "prod")).unwrap());
    succeeded(project.run(deferring("costs", "prod")).unwrap());
    assert_eq!(cost(), json!([[300_000]]));

    let favouring = RunOptions {
        favor_state: true,
        ..deferring("costs", "prod")
    };
    succeeded(project.run(favouring).unwrap());
    assert_eq!(cost(), json!([[30_000]]));
    assert_eq!(
        mill.rows("select max(price) from prod.prices"),
        json!([[3]])
    );
}

#[test]
fn what_is_modified_is_built_afresh_on_the_states_tables() {
    let mill = mill_in_production();
    edit(&mill, "models/costs.sql", "* price", "* price * 2");
    let run = mill.open().build(deferring("state:modified+", "dbt"));
    succeeded(run.unwrap());
    assert_eq!(
        relations_in_dev(&mill),
        json!([["costs", "BASE TABLE"], ["ledger", "BASE TABLE"]])
    );
    let totals = "select (select sum(cost) from dev.ledger), (select sum(cost) from prod.ledger)";
    assert_eq!(mill.rows(totals), json!([[140_000, 70_000]]));
}

#[test]
fn compile_defers_to_a_state_of_its_own_and_needs_one() {
    let mill = mill_in_production();
    let options = |defer_state: Option<&str>| CompileOptions {
        select: "weighed".into(),
        defer: true,
        defer_state: defer_state.map(Into::into),
        ..CompileOptions::default()
    };
    let project = mill.open();
    let sql = &project.compile(options(Some("dbt"))).unwrap()[0].sql;
    assert!(sql.contains(r#""mill"."prod"."sacks""#), "{sql}");
    let error = project.compile(options(None)).unwrap_err();
    assert_eq!(error.code(), Code::InvalidOption);
}

#[test]
fn a_clone_replaces_a_table_only_in_a_full_refresh() {
    let mill = mill_in_production();
    edit(&mill, "seeds/prices.csv", "3", "30");
    let project = mill.open();
    succeeded(project.seed(deferring("prices", "prod")).unwrap());
    let mut options = CloneOptions {
        select: "prices ledger".into(),
        state: Some("dbt".into()),
        ..CloneOptions::default()
    };
    let highest = || mill.rows("select max(price), max(cost) from dev.prices, dev.ledger");
    succeeded(project.clone_state(options.clone()).unwrap());
    assert_eq!(highest(), json!([[30, 40_000]]));
    options.full_refresh = true;
    succeeded(project.clone_state(options).unwrap());
    assert_eq!(highest(), json!([[3, 40_000]]));
}

#[test]
fn nothing_done_to_a_clone_reaches_its_original() {
    let mill = mill_in_production();
    let options = CloneOptions {
        defer_state: Some("prod".into()),
        full_refresh: true,
        ..CloneOptions::default()
    };
    let onto_itself = super::production(&mill).clone_state(options.clone());
    let onto_itself = succeeded(onto_itself.unwrap());
    assert!(
        result(&onto_itself, "ledger")
            .message
            .contains("belongs to the state")
    );

    succeeded(mill.open().clone_state(options).unwrap());
    edit(&mill, "seeds/sacks.csv", "2,oats", "3,oats");
    edit(&mill, "seeds/prices.csv", "3", "30");
    mill.try_build();
    assert_eq!(mill.rows("select max(id) from dev.ledger"), json!([[3]]));
    let originals = "select (select max(id) from prod.ledger), (select max(id) from prod.sacks),
                            (select count(*) from prod.price_history)";
    assert_eq!(mill.rows(originals), json!([[2, 2, 2]]));
}

#[test]
fn an_empty_run_reads_no_row_of_the_state() {
    let mill = mill_in_production();
    let options = RunOptions {
        empty: true,
        ..deferring("costs+", "dbt")
    };
    succeeded(mill.open().build(options).unwrap());
    let counts = "select (select count(cost) from dev.costs), (select count(*) from prod.costs)";
    assert_eq!(mill.rows(counts), json!([[0, 2]]));
}
