//! Runs a test's query, and judges what it found.

use serde_json::Value as Json;

use super::job::{Done, Job};
use super::{Status, build, stepwise};
use crate::context::python::cell_json;
use crate::diagnostic::{Code, Diagnostic, Result, counted};
use crate::manifest::Severity;
use crate::plan;
use crate::template::Value;
use crate::warehouse::{Fetched, Relation, RelationKind, Session};

pub(super) fn run(job: &Job<'_>) -> Result<Done> {
    let query = job.sql.trim_end().trim_end_matches(';');
    let (query, limit) = match plan::stores_failures(job.node, job.task.run.store_failures) {
        true => (store(job, query)?, Value::from(())),
        false => (query.to_owned(), job.setting("limit")),
    };
    let [count, warn_if, error_if] = ["fail_calc", "warn_if", "error_if"].map(|it| job.setting(it));
    let arguments = [query.into(), count, warn_if, error_if, limit];
    let statement = job.sql_from("get_test_sql", &arguments)?;
    let fetched = job.placing(&statement, job.session.fetch_verdict(&statement))?;
    let Some(row) = only_row(&fetched) else {
        let problem = Diagnostic::new(
            Code::InvalidConfig,
            "the test's fail_calc must give exactly one row",
        );
        return Err(job
            .node
            .place(problem.with_hint("use an aggregate, such as count(*)"))
            .into());
    };
    Ok(judge(job, row))
}

/// Keeps the failing rows in the test's own relation, and gives a query of them.
fn store(job: &Job<'_>, query: &str) -> Result<String> {
    let (config, table) = (&job.node.config, job.destination);
    let kind = match config.text("store_failures_as") {
        Some("view") => RelationKind::View,
        _ => RelationKind::Table,
    };
    let sql = match config.explicit("limit").and_then(Json::as_u64) {
        Some(rows) => job.session.dialect().limited(query, rows),
        None => query.to_owned(),
    };
    job.lock()?;
    let replaces = job.session.relation_kind(table)?;
    let failing = &Job { sql: &sql, ..*job };
    if job.session.has_transactions() {
        let built = build::place_to_build(job, replaces)?;
        job.execute(&build::create_statement(failing, &built, kind)?)?;
        build::publish(job, (&built, kind), replaces)?;
    } else {
        stepwise::put_in_place(failing, kind, replaces)?;
    }
    // In a model's own transaction, the failures are committed with the model.
    match job.session.is_held() {
        true => job.session.pool().record(table, kind),
        false => job.commit(kind)?,
    }
    job.task.result.lock().relation = Some(table.to_string());
    Ok(format!("select * from {table}"))
}

/// Keeps failing rows whose transaction was taken back.
pub(super) fn store_fetched(session: &Session, table: &Relation, rows: Fetched) -> Result<()> {
    session.lock(table)?;
    let replaces = session.relation_kind(table)?;
    let built = match replaces {
        Some(_) => table.sibling(format!("failures_{}", uuid::Uuid::new_v4().simple())),
        None => table.clone(),
    };
    session.create_from(&built, false, rows)?;
    if let Some(old) = replaces {
        session.swap((&built, RelationKind::Table), (table, old))?;
    }
    session.commit()?;
    session.pool().record(table, RelationKind::Table);
    Ok(())
}

pub(super) fn judge(job: &Job<'_>, [failures, should_warn, should_error]: [Json; 3]) -> Done {
    let (config, failures) = (&job.node.config, count(&failures));
    let warning = match job
        .compiler
        .runtime
        .invocation
        .warnings
        .is_error("LogTestResult")
    {
        true => Status::Fail,
        false => Status::Warn,
    };
    let (status, threshold) = match config.severity() {
        Severity::Error if should_error == true => (Status::Fail, config.text("error_if")),
        _ if should_warn == true => (warning, config.text("warn_if")),
        _ => (Status::Pass, None),
    };
    let found = counted(failures, "failure");
    let message = match threshold {
        None => String::new(),
        Some("!= 0") => found,
        Some(threshold) => format!("{found}, and the threshold is {threshold}"),
    };
    Done {
        status,
        // As in dbt, what stays under the thresholds does not count.
        failures: Some(if status == Status::Pass { 0 } else { failures }),
        ..Done::built(&message, None)
    }
}

fn only_row(fetched: &Fetched) -> Option<[Json; 3]> {
    let mut filled = fetched.batches.iter().filter(|batch| batch.num_rows() > 0);
    let batch = filled
        .next()
        .filter(|batch| batch.num_rows() == 1 && batch.num_columns() == 3)?;
    filled
        .next()
        .is_none()
        .then(|| [0, 1, 2].map(|column| cell_json(batch.column(column), 0)))
}

/// A sum over no rows is NULL, and one over decimals comes as text.
fn count(value: &Json) -> i64 {
    let number = || value.as_f64().or_else(|| value.as_str()?.parse().ok());
    value
        .as_i64()
        .or_else(|| Some(number()? as i64))
        .unwrap_or(0)
}
