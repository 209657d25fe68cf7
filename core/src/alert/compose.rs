//! Fills an alert with what the project knows of its node, and chooses its channels.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use itertools::Itertools;
use jiff::Timestamp;

use super::observation::{Observation, Problem};
use super::{Alert, AlertState, IncidentKind};
use crate::history::{Landing, Punctuality};
use crate::impact::Authorship;
use crate::lineage::with_descendants;
use crate::manifest::artifact::compiled_path;
use crate::manifest::{AlertSeverity, Kind, Node, NodeIndex, OneOrMore, Owners, Route};
use crate::parse::Loaded;

const MOST_NAMED: usize = 15;

pub(super) struct Composer<'a> {
    loaded: &'a Loaded,
    target_path: &'a str,
    owners: Owners<'a>,
    authorship: Authorship<'a>,
    source_url: OnceLock<Option<String>>,
}

/// An alert, with what decides whether another has the same cause.
pub(super) struct Draft<'a> {
    pub(super) alert: Alert,
    pub(super) channels: BTreeSet<String>,
    pub(super) node: Option<&'a Node>,
    /// The node itself, or for a test what it tests.
    pub(super) subjects: Vec<NodeIndex>,
    /// The subjects and all that is made from them, in order.
    pub(super) reach: Vec<NodeIndex>,
}

impl Alert {
    fn new(loaded: &Loaded, kind: IncidentKind, summary: String, now: Timestamp) -> Self {
        Self {
            incident_id: uuid::Uuid::new_v4().simple().to_string(),
            state: AlertState::Opened,
            kind,
            severity: AlertSeverity::Error,
            project: loaded.setup.name().to_owned(),
            target: loaded.setup.profile.target.clone(),
            node_id: String::new(),
            name: String::new(),
            summary,
            detail: String::new(),
            related: Vec::new(),
            blocks: Vec::new(),
            blocked: 0,
            owner: None,
            editor: None,
            slack_user: None,
            source_url: None,
            compiled_url: None,
            metrics: Vec::new(),
            anomalies: Vec::new(),
            occurred_at: now,
        }
    }

    pub(super) fn resolved(&self, now: Timestamp) -> Self {
        let outcome = if self.kind == IncidentKind::Deadline {
            "has landed"
        } else {
            "has recovered"
        };
        Self {
            state: AlertState::Resolved,
            summary: format!("{} {outcome}", self.name),
            detail: format!(
                "since {}: {}",
                crate::plan::moment(self.occurred_at),
                self.summary
            ),
            related: Vec::new(),
            blocks: Vec::new(),
            blocked: 0,
            slack_user: None,
            anomalies: Vec::new(),
            occurred_at: now,
            ..self.clone()
        }
    }
}

impl<'a> Composer<'a> {
    pub(super) fn new(loaded: &'a Loaded, target_path: &'a str) -> Self {
        Self {
            loaded,
            target_path,
            owners: Owners::new(&loaded.manifest),
            authorship: Authorship::new(loaded),
            source_url: OnceLock::new(),
        }
    }

    pub(super) fn draft(&self, seen: &Observation, problem: &Problem, now: Timestamp) -> Draft<'a> {
        let (manifest, secrets) = (
            &*self.loaded.manifest,
            &self.loaded.environment.foundation.secrets,
        );
        let index = manifest.find(&seen.node_id);
        let node = index.map(|it| &*manifest.nodes[it]);
        let subjects = self
            .subjects(&seen.node_id)
            .unwrap_or_else(|| seen.feeds.clone());
        let reach = with_descendants(self.loaded, &subjects);
        let below = reach
            .iter()
            .filter(|it| node.is_none() || !subjects.contains(it))
            .map(|&it| &manifest.nodes[it]);
        let below = below
            .sorted_by_key(|it| !matches!(it.kind, Kind::Exposure))
            .collect_vec();
        let tested = subjects.iter().map(|&it| &*manifest.nodes[it]);
        let about = node.into_iter().chain(tested).collect_vec();
        let alert = Alert {
            severity: problem.severity,
            node_id: seen.node_id.clone(),
            name: seen.name.clone(),
            detail: secrets.mask(&problem.detail),
            blocks: below
                .iter()
                .take(MOST_NAMED)
                .map(|it| it.short_name())
                .collect(),
            blocked: below.len() as u64,
            owner: seen
                .owner
                .clone()
                .or_else(|| about.iter().find_map(|it| self.owners.of(it))),
            anomalies: problem.anomalies.clone(),
            metrics: problem.metrics.clone(),
            ..Alert::new(self.loaded, seen.kind, secrets.mask(&problem.summary), now)
        };
        Draft {
            channels: self.channels(&alert, &about),
            alert,
            node,
            subjects,
            reach,
        }
    }

    pub(super) fn subjects(&self, node_id: &str) -> Option<Vec<NodeIndex>> {
        let manifest = &self.loaded.manifest;
        let index = manifest.find(node_id)?;
        let node = &manifest.nodes[index];
        Some(match &node.kind {
            Kind::GenericTest(test) => {
                Vec::from_iter(manifest.resolve(&test.subject, node.package()))
            }
            Kind::UnitTest(test) => Vec::from_iter(manifest.resolve(&test.model, node.package())),
            Kind::SingularTest => manifest.parents[index].clone(),
            _ => vec![index],
        })
    }

    /// A node's own `alert_channel` takes the place of the routes.
    fn channels(&self, alert: &Alert, about: &[&Node]) -> BTreeSet<String> {
        let policy = &self.loaded.setup.policy;
        let alerts = &policy.alerts;
        if !policy.includes(alerts.targets.as_ref(), &alert.target) {
            return BTreeSet::new();
        }
        let own = |node: &&Node| {
            let names = node
                .config
                .texts("alert_channel")
                .into_iter()
                .filter(|it| alerts.channels.contains_key(*it));
            Some(names.map(str::to_owned).collect::<BTreeSet<_>>()).filter(|it| !it.is_empty())
        };
        let routes = alerts.routes.iter().filter(|it| matches(it, alert, about));
        about
            .iter()
            .find_map(own)
            .unwrap_or_else(|| match alerts.routes.is_empty() {
                true => alerts.channels.keys().cloned().collect(),
                false => routes.flat_map(|it| it.channel.0.iter().cloned()).collect(),
            })
    }

    /// Asks git, and so is only for an alert that someone will get.
    pub(super) fn add_links(&self, draft: &mut Draft<'_>) {
        let (Some(node), alert) = (draft.node, &mut draft.alert) else {
            return;
        };
        let policy = &self.loaded.setup.policy.alerts;
        if let Some((name, address)) = self.authorship.last_editor(&node.origin.path) {
            let user = policy
                .slack_users
                .iter()
                .find(|(key, _)| key.eq_ignore_ascii_case(&address) || **key == name);
            alert.slack_user = user.map(|(_, id)| id.clone());
            alert.editor = Some(format!("{name} <{address}>"));
        }
        let link = |pattern: Option<&String>, [linked, local]: [&str; 2]| match pattern {
            Some(pattern) => pattern
                .replace("{id}", &escaped(node.id.as_str()))
                .replace("{path}", &escaped(linked)),
            None => format!(
                "file://{}",
                escaped(&self.loaded.folder().join(local).to_string_lossy())
            ),
        };
        let source = self.source_url.get_or_init(|| {
            policy
                .source_url
                .clone()
                .or_else(|| self.authorship.web_address())
        });
        alert.source_url = Some(link(source.as_ref(), [&node.origin.path; 2]));
        let compiled = compiled_path(node);
        let local = format!("{}/{compiled}", self.target_path);
        alert.compiled_url = crate::compile::Compiler::applies_to(node)
            .then(|| link(policy.compiled_url.as_ref(), [&compiled, &local]));
    }
}

fn escaped(path: &str) -> String {
    const KEPT: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'_')
        .remove(b'-');
    percent_encoding::utf8_percent_encode(path, KEPT).to_string()
}

fn matches(route: &Route, alert: &Alert, about: &[&Node]) -> bool {
    // An owner is `Name <address>`, or several with commas between them.
    let owner = alert.owner.as_deref().unwrap_or_default();
    let is_owner = |wanted: &String| {
        owner
            .split([',', '<', '>'])
            .chain([owner])
            .any(|it| it.trim().eq_ignore_ascii_case(wanted))
    };
    let is_tag = |wanted: &String| about.iter().any(|it| it.tags.contains(wanted));
    let holds = |values: &Option<OneOrMore>, test: &dyn Fn(&String) -> bool| {
        values.as_ref().is_none_or(|it| it.0.iter().any(test))
    };
    holds(&route.owner, &is_owner)
        && holds(&route.tag, &is_tag)
        && route.severity.is_none_or(|it| it == alert.severity)
}

/// The report of when nodes landed. Those in trouble come first.
pub(crate) fn digest(loaded: &Loaded, landings: &[Landing], now: Timestamp) -> Alert {
    let on_time = landings
        .iter()
        .filter(|it| it.status == Punctuality::OnTime)
        .count();
    let is_bad = |it: &Landing| matches!(it.status, Punctuality::Late | Punctuality::Missed);
    let time = |it: Timestamp| it.strftime("%a %H:%M UTC").to_string();
    let line = |it: &Landing| {
        let landed = it.landed_at.map_or("has not landed".to_owned(), |at| {
            format!("landed {}", time(at))
        });
        let deadline = it
            .deadline
            .map(|at| format!(", due {}", time(at)))
            .unwrap_or_default();
        format!(
            "{}{} {landed}{deadline}",
            if is_bad(it) { "LATE: " } else { "" },
            it.name
        )
    };
    Alert {
        state: AlertState::Report,
        severity: if landings.iter().any(is_bad) {
            AlertSeverity::Error
        } else {
            AlertSeverity::Warn
        },
        detail: landings
            .iter()
            .sorted_by_key(|it| !is_bad(it))
            .map(line)
            .join("\n"),
        ..Alert::new(
            loaded,
            IncidentKind::Deadline,
            format!("{on_time} of {} landed on time", landings.len()),
            now,
        )
    }
}
