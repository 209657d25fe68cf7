//! What became of each node in a run.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::diagnostic::Diagnostic;
use crate::manifest::{Node, ResourceType};
use crate::plan::Decision;
use crate::plan::batches::BatchResults;
use crate::warehouse::Cost;

/// How a node ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It was built.
    Success,
    /// The test found nothing.
    Pass,
    /// The test passed its `warn_if` threshold.
    Warn,
    /// The test passed its `error_if` threshold.
    Fail,
    /// It could not be rendered, or the warehouse refused it.
    Error,
    /// It did not start, because something upstream failed or the run was stopped.
    Skipped,
    /// It was stopped while it ran, and changed nothing.
    Cancelled,
    /// Some batches of a microbatch model were built, and others failed.
    PartialSuccess,
    /// There is nothing to build: it is an exposure or a saved query.
    NoOp,
}

impl Status {
    pub(crate) fn is_failure(self) -> bool {
        matches!(self, Self::Error | Self::Fail | Self::PartialSuccess)
    }

    /// Whether what is downstream may run.
    pub fn is_ok(self) -> bool {
        matches!(self, Self::Success | Self::Pass | Self::Warn | Self::NoOp)
    }
}

/// What became of one node.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NodeResult {
    /// The node's `unique_id`.
    pub id: String,
    /// The node's name.
    pub name: String,
    /// What the node is.
    #[serde(rename = "type")]
    pub resource_type: ResourceType,
    /// How it ended.
    pub status: Status,
    /// What was done, or why not, in a few words.
    pub message: String,
    /// What was done with a model, seed or snapshot, and why: the same as `plan` says.
    pub decision: Option<Decision>,
    /// Why it has the status `error`.
    pub error: Option<Diagnostic>,
    /// What a test counted.
    pub failures: Option<i64>,
    /// The rows written, where the warehouse says.
    pub rows_affected: Option<u64>,
    /// What its statements cost, where the warehouse says.
    pub cost: Option<Cost>,
    /// What became of each batch of a microbatch model.
    pub batches: Option<BatchResults>,
    /// For a blue-green model: in how many runs in a row its twin has equalled the full build.
    pub twin_matches: Option<u64>,
    /// The table or view, as SQL.
    pub relation: Option<String>,
    /// The compiled SQL.
    pub sql: Option<String>,
    /// When it started, by the wall clock. A skipped node never did.
    #[schemars(with = "Option<String>")]
    pub started_at: Option<Timestamp>,
    /// How long it took.
    pub seconds: f64,
    /// The part of `seconds` that went into rendering.
    pub compile_seconds: f64,
    /// The worker that ran it, counted from 1.
    pub thread: Option<usize>,
}

impl NodeResult {
    /// The result of a node that has done nothing yet.
    pub(crate) fn new(node: &Node, status: Status, message: String) -> Self {
        Self {
            id: node.id.to_string(),
            name: node.name.to_string(),
            resource_type: node.resource_type(),
            status,
            message,
            decision: None,
            error: None,
            failures: None,
            rows_affected: None,
            cost: None,
            batches: None,
            twin_matches: None,
            relation: node.has_relation().then(|| node.relation.to_string()),
            sql: None,
            started_at: None,
            seconds: 0.0,
            compile_seconds: 0.0,
            thread: None,
        }
    }
}

/// What became of a `build`, `run`, `seed` or `test`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RunResult {
    /// Every selected node ran, and none failed. Warnings do not count.
    pub success: bool,
    /// The caller cancelled the run, or its timeout passed.
    pub cancelled: bool,
    /// The id that templates and artifacts saw.
    pub invocation_id: String,
    /// One for each selected node and each hook of the run, in the order in which they ended.
    pub results: Vec<NodeResult>,
    /// How long the run took.
    pub seconds: f64,
}
