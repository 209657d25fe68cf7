//! What a run does with a node, and why.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Situation, Step};
use crate::manifest::Node;

/// What is done with a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// The relation is made from the whole query or file: the first time, or as on every run.
    Build,
    /// An incremental table that exists is replaced by a full build.
    Rebuild,
    /// The rows that the query returns are brought into the table.
    Increment,
    /// The table's rows in a span of time are replaced.
    ReplaceWindow,
    /// The table's rows for the keys that changed are replaced.
    ReplaceKeys,
    /// A test is run.
    Test,
    /// No row is written.
    Nothing,
    /// The node would fail, and leave its table as it is.
    Fail,
}

/// Why it is done.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// It is what this kind of node does on every run.
    Routine,
    /// There is no table yet.
    FirstBuild,
    /// The caller or the config asked for a full refresh.
    FullRefresh,
    /// A tick of `full_refresh_schedule` has passed.
    Schedule,
    /// The model's SQL, macros or vars have changed.
    LogicChanged,
    /// The query's columns no longer fit the table.
    ColumnsChanged,
    /// Nothing says how far the table has been brought.
    NoWatermark,
    /// An input was rebuilt, or changed in a way that names no keys.
    InputChanged,
    /// The SQL does not allow a part of the table to be recomputed by itself.
    NotSeparable,
    /// So much has changed that a full build is cheaper.
    MostRowsChanged,
    /// A parent rewrote rows from before the usual window.
    ParentRewritten,
    /// No input has changed.
    NothingNew,
    /// `backfill` asked for it.
    Backfill,
    /// `verify --repair` asked for it.
    Repair,
    /// The model publishes its full build, beside an incremental twin.
    BlueGreen,
}

/// What is done with a node, and why.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Decision {
    /// What is done.
    pub action: Action,
    /// Why.
    pub cause: Cause,
    /// Both, in words.
    pub reason: String,
    /// The first instant of the span that is replaced.
    #[schemars(with = "Option<String>")]
    pub since: Option<Timestamp>,
    /// How many keys are recomputed.
    pub changed_keys: Option<u64>,
}

impl Decision {
    pub(crate) fn new(action: Action, cause: Cause, reason: impl Into<String>) -> Self {
        Self {
            action,
            cause,
            reason: reason.into(),
            since: None,
            changed_keys: None,
        }
    }

    /// `why` completes "rebuilds, because".
    pub(crate) fn rebuild(cause: Cause, why: impl std::fmt::Display) -> Self {
        Self::new(Action::Rebuild, cause, format!("rebuilds, because {why}"))
    }

    pub(crate) fn first_build() -> Self {
        Self::new(Action::Build, Cause::FirstBuild, "first build")
    }

    /// For a step that depends on nothing but the situation.
    pub(crate) fn of_step(step: Step, situation: Situation) -> Self {
        let routine = |action, reason| Self::new(action, Cause::Routine, reason);
        match step {
            Step::Test | Step::UnitTest => routine(Action::Test, "runs the test"),
            _ if situation.existing.is_none() => Self::first_build(),
            Step::Build { .. } | Step::Export { .. } => {
                routine(Action::Build, "replaced on every run")
            }
            Step::Load { .. } => routine(Action::Build, "loaded from its file on every run"),
            Step::Refresh => routine(Action::Build, "refreshed on every run"),
            Step::Snapshot => routine(Action::Increment, "records the rows that changed"),
            Step::Batches { .. } => routine(Action::ReplaceWindow, "replaces its latest batches"),
            Step::Increment => routine(Action::Increment, "incremental, by the model's own filter"),
        }
    }

    pub(crate) fn of_own_materialization(node: &Node) -> Self {
        let name = node.config.text("materialized").unwrap_or_default();
        let action = if node.is_test() {
            Action::Test
        } else {
            Action::Build
        };
        Self::new(
            action,
            Cause::Routine,
            format!("the project's materialization '{name}' decides"),
        )
    }
}

/// An instant as reasons give it.
pub(crate) fn moment(instant: Timestamp) -> String {
    instant.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}
