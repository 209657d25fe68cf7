//! Cuts the time that a microbatch model covers into batches, in UTC.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{BatchSize, Microbatch};

/// More than a century of hours: a mistyped `begin`, and not a plan.
const MOST_BATCHES: usize = 1_000_000;

/// The span of event time that one batch of a microbatch model covers.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Batch {
    /// The first instant that it holds.
    #[schemars(with = "String")]
    pub start: Timestamp,
    /// The first instant that it does not hold.
    #[schemars(with = "String")]
    pub end: Timestamp,
}

/// What became of the batches of a microbatch model.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BatchResults {
    /// The batches that are in the table.
    pub successful: Vec<Batch>,
    /// The batches that failed or were not tried. `retry` runs these.
    pub failed: Vec<Batch>,
}

/// What the caller asked of a microbatch model.
#[derive(Debug, Clone, Default)]
pub(crate) struct Request {
    pub(crate) start: Option<Timestamp>,
    pub(crate) end: Option<Timestamp>,
    /// The outcome of the run that is being retried.
    pub(crate) retry: Option<BatchResults>,
    /// Stands in for the time of the call, so that a retry covers what the first attempt did.
    pub(crate) clock: Option<Timestamp>,
}

/// At least one batch, oldest first. Only a table that `continues` starts later than `begin`.
pub(crate) fn plan(
    config: &Microbatch<'_>,
    request: &Request,
    now: Timestamp,
    continues: bool,
) -> Result<Vec<Batch>> {
    if let Some(earlier) = request.retry.as_ref().filter(|it| !it.failed.is_empty()) {
        let mut batches = earlier.failed.clone();
        if !continues {
            batches.extend(&earlier.successful);
        }
        batches.sort();
        return Ok(batches);
    }
    let size = config.batch_size;
    let end = ceiling(request.end.or(request.clock).unwrap_or(now), size)?;
    let start = match request.start {
        Some(start) => shifted(start, size, 0)?,
        None if continues => shifted(end, size, -1 - i64::from(config.lookback))?,
        None => shifted(config.begin, size, 0)?,
    };
    if start >= end {
        // A model whose time has not come still needs a table, for what reads it.
        return Ok(vec![Batch { start, end: start }]);
    }
    between(start, end, size)
}

fn between(mut start: Timestamp, last: Timestamp, size: BatchSize) -> Result<Vec<Batch>> {
    let mut batches = Vec::new();
    while start < last {
        if batches.len() == MOST_BATCHES {
            let message = format!("the model would run more than {MOST_BATCHES} batches");
            let problem = Diagnostic::new(Code::LimitExceeded, message);
            return Err(problem.with_hint("check `begin` and `batch_size`").into());
        }
        let end = shifted(start, size, 1)?;
        batches.push(Batch { start, end });
        start = end;
    }
    Ok(batches)
}

/// What templates see as `model.batch.id`.
pub(crate) fn id(batch: Batch, size: BatchSize) -> String {
    let format = match size {
        BatchSize::Hour => "%Y%m%dT%H",
        BatchSize::Day => "%Y%m%d",
        BatchSize::Month => "%Y%m",
        BatchSize::Year => "%Y",
    };
    batch.start.strftime(format).to_string()
}

fn ceiling(time: Timestamp, size: BatchSize) -> Result<Timestamp> {
    let is_on_a_boundary = shifted(time, size, 0)? == time;
    shifted(time, size, i64::from(!is_on_a_boundary))
}

/// The start of the batch that is `count` after the one which holds `time`.
fn shifted(time: Timestamp, size: BatchSize, count: i64) -> Result<Timestamp> {
    let at = TimeZone::UTC.to_datetime(time);
    let midnight = DateTime::from(at.date());
    let (start, span) = match size {
        BatchSize::Hour => (
            at.date().at(at.hour(), 0, 0, 0),
            Span::new().try_hours(count),
        ),
        BatchSize::Day => (midnight, Span::new().try_days(count)),
        BatchSize::Month => (midnight.first_of_month(), Span::new().try_months(count)),
        BatchSize::Year => (midnight.first_of_year(), Span::new().try_years(count)),
    };
    span.and_then(|span| TimeZone::UTC.to_timestamp(start.checked_add(span)?))
        .map_err(|_| {
            let message = format!("the batch at {time} reaches outside the calendar");
            Error::new(Code::InvalidConfig, message)
        })
}
