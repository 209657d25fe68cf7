//! A run's results as dbt's run_results.json (v6).

use std::io::{self, Write};

use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::{NodeResult, RunResult, Status};
use crate::manifest::artifact::{Metadata, Moment};
use crate::manifest::{ResourceType, Settings};
use crate::plan::batches::{Batch, BatchResults};

/// `result` and `args` are written as they are, so mask them first.
pub(crate) fn write_run_results(
    out: &mut impl Write,
    result: &RunResult,
    metadata: &Metadata,
    args: &Settings,
) -> io::Result<()> {
    let document = Document {
        metadata: metadata.header("run-results/v6"),
        results: result.results.iter().map(Entry::new).collect(),
        elapsed_time: result.seconds,
        args,
    };
    Ok(serde_json::to_writer(out, &document)?)
}

/// A result as run_results.json has it.
pub(super) fn entry(result: &NodeResult) -> Json {
    json!(Entry::new(result))
}

#[derive(Serialize)]
struct Document<'a> {
    metadata: Json,
    results: Vec<Entry<'a>>,
    elapsed_time: f64,
    args: &'a Settings,
}

#[derive(Serialize)]
struct Entry<'a> {
    status: &'static str,
    timing: Vec<Phase>,
    thread_id: String,
    execution_time: f64,
    adapter_response: AdapterResponse<'a>,
    message: Option<&'a str>,
    failures: Option<i64>,
    unique_id: &'a str,
    compiled: Option<bool>,
    compiled_code: Option<&'a str>,
    relation_name: Option<&'a str>,
    batch_results: Option<Json>,
}

#[derive(Serialize)]
struct Phase {
    name: &'static str,
    started_at: Moment,
    completed_at: Moment,
}

#[derive(Serialize)]
struct AdapterResponse<'a> {
    #[serde(rename = "_message", skip_serializing_if = "Option::is_none")]
    message: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rows_affected: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(flatten)]
    cost: Option<Json>,
}

impl<'a> Entry<'a> {
    fn new(result: &'a NodeResult) -> Self {
        let status = result.status;
        let is_hook = result.resource_type == ResourceType::Operation;
        let answered = (status.is_ok() || status == Status::Fail) && status != Status::NoOp;
        let message = result
            .error
            .as_ref()
            .map_or(&result.message, |error| &error.message);
        Self {
            status: status_name(status),
            timing: result
                .started_at
                .map(|start| phases(start, result))
                .unwrap_or_default(),
            thread_id: match result.thread {
                Some(number) => format!("Thread-{number} (worker)"),
                None if is_hook => "main".to_owned(),
                None => "MainThread".to_owned(),
            },
            execution_time: result.seconds,
            adapter_response: AdapterResponse {
                message: (answered && !is_hook).then_some(&result.message),
                rows_affected: result.rows_affected,
                reason: result.decision.as_ref().map(|it| it.reason.as_str()),
                cost: result.cost.map(|it| json!({"bytes_processed": it.bytes_processed, "bytes_billed": it.bytes_billed, "slot_ms": it.slot_milliseconds})),
            },
            message: (status != Status::Pass && !message.is_empty()).then_some(message),
            failures: result.failures,
            unique_id: &result.id,
            compiled: (result.resource_type != ResourceType::Seed).then_some(result.sql.is_some()),
            compiled_code: result.sql.as_deref(),
            relation_name: result.relation.as_deref(),
            batch_results: result.batches.as_ref().map(batch_results),
        }
    }
}

fn status_name(status: Status) -> &'static str {
    match status {
        Status::Success => "success",
        Status::Pass => "pass",
        Status::Warn => "warn",
        Status::Fail => "fail",
        // dbt records an interrupted statement as the error that the warehouse gives for it.
        Status::Error | Status::Cancelled => "error",
        Status::Skipped => "skipped",
        Status::PartialSuccess => "partial success",
        Status::NoOp => "no-op",
    }
}

fn batch_results(results: &BatchResults) -> Json {
    let written = |moment: Timestamp| moment.display_with_offset(Offset::UTC).to_string();
    let spans = |batches: &[Batch]| -> Vec<[String; 2]> {
        let span = |batch: &Batch| [batch.start, batch.end].map(written);
        batches.iter().map(span).collect()
    };
    json!({"successful": spans(&results.successful), "failed": spans(&results.failed)})
}

fn phases(start: Timestamp, result: &NodeResult) -> Vec<Phase> {
    let after = |seconds: f64| {
        let elapsed = SignedDuration::try_from_secs_f64(seconds).unwrap_or_default();
        Moment(start.checked_add(elapsed).unwrap_or(start))
    };
    let compiled = after(result.compile_seconds);
    vec![
        Phase {
            name: "compile",
            started_at: Moment(start),
            completed_at: compiled,
        },
        Phase {
            name: "execute",
            started_at: compiled,
            completed_at: after(result.seconds),
        },
    ]
}
