//! Turns failures into incidents, one for each root cause, and tells people when they open and end.

mod causes;
#[cfg(feature = "alerts")]
mod channels;
mod compose;
mod delivery;
mod incidents;
mod observation;
mod redaction;
mod slack_request;
mod unkept;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use compose::digest;
pub(crate) use delivery::Post;
pub use delivery::Undelivered;
pub(crate) use incidents::{Desk, anomalies_of, expire, look};
pub(crate) use observation::Observation;
pub(crate) use redaction::without_values;
pub(crate) use slack_request::SlackRequest;

use crate::diagnostic::Result;
use crate::manifest::AlertSeverity;

/// Somewhere that alerts go. A host gives its own in [`OpenOptions::channels`](crate::OpenOptions),
/// under the name of a channel that has `type: host` in weirline.yml.
pub trait Channel: Send + Sync {
    /// Delivers one alert. After an error it is kept for the next call. After one with
    /// [`Code::Connection`](crate::Code::Connection), so are this channel's others.
    fn send(&self, alert: &Alert) -> Result<()>;
}

/// A host's own channels, by name.
pub type Channels = BTreeMap<String, Arc<dyn Channel>>;

impl fmt::Debug for dyn Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Channel")
    }
}

impl<F: Fn(&Alert) -> Result<()> + Send + Sync> Channel for F {
    fn send(&self, alert: &Alert) -> Result<()> {
        self(alert)
    }
}

/// What has gone wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum IncidentKind {
    /// A model, seed, snapshot or hook could not be built, or a run could not start.
    Failure,
    /// A test failed or warned.
    Test,
    /// A source is too old.
    Freshness,
    /// A monitor found something unusual.
    Anomaly,
    /// An incremental table differs from its full build.
    Drift,
    /// A node did not land by its `deadline`.
    Deadline,
    /// A model could not be sent to the metric store.
    Sync,
    /// An outside job was recorded as failed.
    Job,
}

/// What an alert announces.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AlertState {
    /// An incident has begun, or has become more severe, or has spread to other metrics.
    Opened,
    /// It has ended.
    Resolved,
    /// It is a digest, and no incident.
    Report,
}

/// One message about an incident. It holds no secret, and no value of a row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Alert {
    /// The same in each alert of one incident.
    pub incident_id: String,
    /// What it announces.
    pub state: AlertState,
    /// What has gone wrong.
    pub kind: IncidentKind,
    /// How much that matters.
    pub severity: AlertSeverity,
    /// The project's name.
    pub project: String,
    /// The profile's target.
    pub target: String,
    /// The `unique_id` of the node, or `job.` and an outside job's name.
    pub node_id: String,
    /// The node's name.
    pub name: String,
    /// One line.
    pub summary: String,
    /// The error, or what was measured.
    pub detail: String,
    /// Other things that have gone wrong for the same cause.
    pub related: Vec<String>,
    /// The names of the first of the nodes downstream, exposures first.
    pub blocks: Vec<String>,
    /// How many nodes are downstream.
    pub blocked: u64,
    /// Who answers for the node.
    pub owner: Option<String>,
    /// Who last changed its file, from git.
    pub editor: Option<String>,
    /// That person's id in Slack, from weirline.yml.
    pub slack_user: Option<String>,
    /// A link to its file.
    pub source_url: Option<String>,
    /// A link to its compiled SQL.
    pub compiled_url: Option<String>,
    /// The ids of the open anomalies, which `monitor mark` takes.
    pub anomalies: Vec<String>,
    /// The metrics that have had them.
    pub metrics: Vec<String>,
    /// When it was seen.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub occurred_at: Timestamp,
}

/// The incidents of a target.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Incidents {
    /// Those that are open, each as it was announced.
    pub open: Vec<Alert>,
    /// How many messages this call has delivered.
    pub sent: u64,
    /// The messages that wait for a later call.
    pub undelivered: Vec<Undelivered>,
}
