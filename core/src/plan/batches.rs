//! Cuts the time that a microbatch model covers into batches, in UTC.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
}
