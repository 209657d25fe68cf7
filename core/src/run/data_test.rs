//! Runs a test's query, and judges what it found.

use serde_json::Value as Json;

use super::Status;
use super::job::{Done, Job};
use crate::context::python::cell_json;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::Severity;
use crate::template::{self, Value};
use crate::warehouse::Fetched;

pub(super) fn run(job: &Job<'_>) -> Result<Done> {
    let config = &job.node.config;
    let setting = |key| config.get(key).map_or(Value::from(()), template::from_json);
    let query = job.sql.trim_end().trim_end_matches(';');
    let arguments = [
        query.into(),
        setting("fail_calc"),
        setting("warn_if"),
        setting("error_if"),
        setting("limit"),
    ];
    let fetched = job.fetch(&job.sql_from("get_test_sql", &arguments)?)?;
    let Some([failures, should_warn, should_error]) = only_row(&fetched) else {
        let problem = Diagnostic::new(
            Code::InvalidConfig,
            "the test's fail_calc must give exactly one row",
        );
        return Err(job
            .node
            .place(problem.with_hint("use an aggregate, such as count(*)"))
            .into());
    };
    let failures = count(&failures);
    let (status, threshold) = match config.severity() {
        Severity::Error if should_error == true => (Status::Fail, config.text("error_if")),
        _ if should_warn == true => (Status::Warn, config.text("warn_if")),
        _ => (Status::Pass, None),
    };
    let noun = if failures == 1 { "failure" } else { "failures" };
    let message = match threshold {
        None => String::new(),
        Some("!= 0") => format!("{failures} {noun}"),
        Some(threshold) => format!("{failures} {noun}, and the threshold is {threshold}"),
    };
    Ok(Done {
        status,
        message,
        rows_affected: None,
        failures: Some(failures),
    })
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
