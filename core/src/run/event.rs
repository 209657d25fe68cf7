//! What a call reports while it works.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::NodeResult;
use crate::context::LogLevel;
use crate::diagnostic::Diagnostic;
use crate::manifest::{Node, ResourceType};

/// Something that happened during a call. No event holds a secret.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// The selection is known, and nodes are about to run.
    RunStarted {
        /// The id that templates and artifacts see.
        invocation_id: String,
        /// How many nodes will finish.
        total: usize,
        /// How many may run at once.
        threads: usize,
        /// The name of the profile's target.
        target: String,
    },
    /// A worker has taken a node.
    NodeStarted {
        /// The node's `unique_id`.
        id: String,
        /// The node's name.
        name: String,
        /// What the node is.
        #[serde(rename = "type")]
        resource_type: ResourceType,
    },
    /// A node has ended, or was skipped.
    NodeFinished {
        /// What became of it.
        result: Box<NodeResult>,
    },
    /// A line from a template's `log` or `print`, or from the engine.
    Log {
        /// How much it matters.
        level: LogLevel,
        /// The line.
        message: String,
        /// The `unique_id` of the node that it is about.
        node: Option<String>,
    },
    /// Something is probably wrong, and the call goes on.
    Warning {
        /// What and where.
        diagnostic: Box<Diagnostic>,
    },
}

impl Event {
    pub(super) fn started(node: &Node) -> Self {
        Self::NodeStarted {
            id: node.id.to_string(),
            name: node.name.to_string(),
            resource_type: node.resource_type(),
        }
    }
}
