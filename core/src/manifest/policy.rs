//! The settings of a whole project that are weirline's own: weirline.yml.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use jiff::SignedDuration;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Origin, length};
use crate::yaml::Yaml;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Policy {
    /// In place of `<target schema>_weirline`.
    pub(crate) state_schema: Option<String>,
    /// In place of `prod`.
    pub(crate) production_target: Option<String>,
    /// No larger table is rebuilt unless the caller forces it.
    pub(crate) max_rebuild_rows: Option<u64>,
    /// The folder of LookML views, from the project's.
    pub(crate) lookml: Option<String>,
    /// As written: the verb of that name reads it.
    pub(crate) check: Option<(Origin, Yaml)>,
    pub(crate) history: HistoryPolicy,
    pub(crate) prune: PrunePolicy,
    pub(crate) alerts: AlertPolicy,
    pub(crate) openlineage: Option<OpenLineagePolicy>,
    pub(crate) online: super::StorePolicy,
    pub(crate) events: super::EventPolicy,
}

/// The settings of a project that are weirline's own.
#[derive(JsonSchema)]
#[schemars(title = "weirline.yml", deny_unknown_fields)]
#[expect(dead_code, reason = "only its schema is used")]
struct File {
    /// The schema of watermarks and the history. By default `<target schema>_weirline`.
    state_schema: Option<String>,
    /// The profile's target that is production. By default `prod`.
    production_target: Option<String>,
    /// No larger table is rebuilt unless that is forced.
    max_rebuild_rows: Option<u64>,
    /// The folder of LookML views.
    lookml: Option<String>,
    /// The rules of `check`, each with a severity or its options, and the same under `folders`.
    check: Option<BTreeMap<String, serde_json::Value>>,
    history: Option<HistoryPolicy>,
    prune: Option<PrunePolicy>,
    alerts: Option<AlertPolicy>,
    openlineage: Option<OpenLineagePolicy>,
    online: Option<super::StorePolicy>,
    events: Option<super::EventPolicy>,
}

impl Policy {
    /// The JSON Schema of the file.
    pub(crate) fn schema() -> &'static serde_json::Value {
        static SCHEMA: LazyLock<schemars::Schema> = LazyLock::new(|| {
            SchemaSettings::draft07()
                .into_generator()
                .into_root_schema_for::<File>()
        });
        SCHEMA.as_value()
    }

    pub(crate) fn production_target(&self) -> &str {
        self.production_target.as_deref().unwrap_or("prod")
    }

    /// Whether a target is among those of a setting, which by default means production alone.
    pub(crate) fn includes(&self, targets: Option<&OneOrMore>, target: &str) -> bool {
        targets.map_or(target == self.production_target(), |it| {
            it.0.iter().any(|it| it == target)
        })
    }
}

/// A text that may hold Jinja. It is rendered only when it is needed, so that a secret's variable
/// need not be set where it is not.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
pub(crate) struct Late(pub(crate) String);

/// A text, or a list of them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(from = "Written")]
pub(crate) struct OneOrMore(pub(crate) Vec<String>);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a text or a list of texts")]
enum Written {
    One(String),
    More(Vec<String>),
}

impl From<Written> for OneOrMore {
    fn from(written: Written) -> Self {
        match written {
            Written::One(text) => Self(vec![text]),
            Written::More(texts) => Self(texts),
        }
    }
}

/// The record of runs in the warehouse.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HistoryPolicy {
    /// Whether runs are recorded.
    pub(crate) enabled: bool,
    /// How long rows are kept, as in `90 days`.
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    pub(crate) keep: SignedDuration,
}

impl Default for HistoryPolicy {
    fn default() -> Self {
        Self {
            enabled: true,
            keep: SignedDuration::from_hours(90 * 24),
        }
    }
}

/// What `prune` does with archives.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PrunePolicy {
    /// How long an archive is kept, as in `14 days`.
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    pub(crate) grace: SignedDuration,
}

impl Default for PrunePolicy {
    fn default() -> Self {
        Self {
            grace: SignedDuration::from_hours(14 * 24),
        }
    }
}

/// Where OpenLineage events go.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OpenLineagePolicy {
    /// The server, or the whole address of its endpoint.
    pub(crate) url: Late,
    /// Sent as a bearer token.
    pub(crate) api_key: Option<Late>,
    /// That of the jobs. By default the project's name.
    pub(crate) namespace: Option<String>,
    /// The targets whose runs are sent. By default production.
    pub(crate) targets: Option<OneOrMore>,
}

/// Who hears of incidents.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AlertPolicy {
    /// The targets that alert. By default production.
    pub(crate) targets: Option<OneOrMore>,
    /// Where alerts can go, by name.
    pub(crate) channels: BTreeMap<String, ChannelPolicy>,
    /// Each one that matches an incident adds its channels. With none, every channel hears all.
    pub(crate) routes: Vec<Route>,
    /// Slack's member ids, by the e-mail address or the name that git has.
    pub(crate) slack_users: BTreeMap<String, String>,
    /// The link to a node's file, with `{path}` or `{id}` in it. By default from git's remote.
    pub(crate) source_url: Option<String>,
    /// The link to a node's compiled SQL, with `{path}` or `{id}` in it.
    pub(crate) compiled_url: Option<String>,
}

impl AlertPolicy {
    pub(crate) fn signing_secrets(&self) -> impl Iterator<Item = &Late> {
        self.channels.values().filter_map(|it| match it {
            ChannelPolicy::Slack { signing_secret, .. } => signing_secret.as_ref(),
            _ => None,
        })
    }
}

/// One place that alerts go to.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase", deny_unknown_fields)]
pub(crate) enum ChannelPolicy {
    /// An incoming webhook of a Slack app.
    Slack {
        url: Late,
        signing_secret: Option<Late>,
    },
    /// A mail server.
    Email(MailPolicy),
    /// PagerDuty's Events API.
    Pagerduty {
        routing_key: Late,
        url: Option<Late>,
    },
    /// Any address that takes JSON.
    Webhook {
        url: Late,
        #[serde(default)]
        headers: BTreeMap<String, Late>,
    },
    /// A channel that the host program gives when it opens the project.
    Host {},
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MailPolicy {
    pub(crate) host: Late,
    pub(crate) port: Option<u16>,
    #[serde(default)]
    pub(crate) tls: MailSecurity,
    pub(crate) user: Option<Late>,
    pub(crate) password: Option<Late>,
    pub(crate) from: String,
    pub(crate) to: OneOrMore,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum MailSecurity {
    #[default]
    Starttls,
    Tls,
    None,
}

/// An incident matches if it has one of the values of each condition that is given.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Route {
    pub(crate) owner: Option<OneOrMore>,
    pub(crate) tag: Option<OneOrMore>,
    pub(crate) severity: Option<AlertSeverity>,
    pub(crate) channel: OneOrMore,
}

/// How much an incident matters.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum AlertSeverity {
    /// A test or a source that warns, or an anomaly.
    Warn,
    /// Anything else.
    Error,
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SignedDuration, D::Error> {
    let written = serde_json::Value::deserialize(deserializer)?;
    let wrong = || {
        serde::de::Error::custom(format!(
            "expected a length of time such as '30 days', and not {written}"
        ))
    };
    written.as_str().and_then(length).ok_or_else(wrong)
}
