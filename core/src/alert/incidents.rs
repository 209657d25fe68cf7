//! The life of incidents. Their table only gains rows: one when an incident opens, and one when it ends.

use std::collections::BTreeSet;

use foldhash::HashMap;
use indexmap::IndexMap;
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::compose::Composer;
use super::delivery::{Delivery, Letter};
use super::observation::Observation;
use super::{Alert, AlertState, IncidentKind, Incidents, Post};
use crate::diagnostic::Result;
use crate::host;
use crate::manifest::AlertSeverity;
use crate::monitor;
use crate::parse::Loaded;
use crate::state::{Entry, Logbook};
use crate::warehouse::SeedType::{self, Text, Timestamp as Time};

/// A change in an incident's state, and the message that tells of it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Notice {
    pub(super) notice_id: String,
    pub(super) incident_id: String,
    state: AlertState,
    pub(super) kind: IncidentKind,
    pub(super) severity: AlertSeverity,
    pub(super) node_id: String,
    owner: Option<String>,
    summary: String,
    /// The incident that explains this one, and whose alert stands for both.
    root_id: Option<String>,
    occurred_at: Timestamp,
    #[serde(with = "as_text")]
    pub(super) channels: BTreeSet<String>,
    #[serde(with = "as_text")]
    pub(super) alert: Alert,
    recorded_at: Timestamp,
}

impl Entry for Notice {
    const TABLE: &'static str = "incidents";
    const COLUMNS: &'static [(&'static str, SeedType)] = &[
        ("notice_id", Text),
        ("incident_id", Text),
        ("state", Text),
        ("kind", Text),
        ("severity", Text),
        ("node_id", Text),
        ("owner", Text),
        ("summary", Text),
        ("root_id", Text),
        ("occurred_at", Time),
        ("channels", Text),
        ("alert", Text),
        ("recorded_at", Time),
    ];
}

/// A field that its column holds as JSON.
mod as_text {
    use super::*;

    pub(super) fn serialize<S: serde::Serializer>(
        value: &impl Serialize,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        to.serialize_str(&json!(value).to_string())
    }

    pub(super) fn deserialize<'de, D: serde::Deserializer<'de>, T: serde::de::DeserializeOwned>(
        from: D,
    ) -> Result<T, D::Error> {
        serde_json::from_str(&String::deserialize(from)?).map_err(serde::de::Error::custom)
    }
}

impl Notice {
    pub(super) fn letters(&self) -> impl Iterator<Item = Letter<'_>> {
        self.channels.iter().map(move |it| (self, it))
    }

    pub(super) fn new(alert: Alert, channels: BTreeSet<String>, root_id: Option<String>) -> Self {
        Self {
            notice_id: uuid::Uuid::new_v4().simple().to_string(),
            incident_id: alert.incident_id.clone(),
            state: alert.state,
            kind: alert.kind,
            severity: alert.severity,
            node_id: alert.node_id.clone(),
            owner: alert.owner.clone(),
            summary: alert.summary.clone(),
            occurred_at: alert.occurred_at,
            recorded_at: host::wall_clock(),
            root_id,
            channels,
            alert,
        }
    }
}

/// Keeps the incidents of one target.
pub(crate) struct Desk<'a> {
    pub(crate) loaded: &'a Loaded,
    pub(crate) logbook: &'a Logbook<'a>,
    pub(crate) target_path: &'a str,
    pub(crate) now: Timestamp,
}

/// The latest notice of each incident that is open.
pub(super) fn open(notices: &[Notice]) -> Vec<&Notice> {
    let latest = IndexMap::<_, _>::from_iter(notices.iter().map(|it| (&it.incident_id, it)));
    latest
        .into_values()
        .filter(|it| it.state == AlertState::Opened)
        .collect()
}

fn read_notices(logbook: &Logbook<'_>) -> Result<Vec<Notice>> {
    logbook.read("true order by recorded_at, state")
}

/// The open incidents, and the alerts that wait. It changes nothing and sends nothing.
pub(crate) fn look(logbook: &Logbook<'_>) -> Result<Incidents> {
    let notices = read_notices(logbook)?;
    Ok(Incidents {
        undelivered: Delivery::waiting(logbook, &notices)?,
        ..listed(&notices)
    })
}

/// The points that an incident was announced with and, while it is open, those that have joined them.
pub(crate) fn anomalies_of(logbook: &Logbook<'_>, incident_id: &str) -> Result<Vec<String>> {
    let own = logbook.among("incident_id", [incident_id]);
    let notices: Vec<Notice> = logbook.read(&format!("{own} order by recorded_at, state"))?;
    let mut ids = notices
        .iter()
        .flat_map(|it| it.alert.anomalies.clone())
        .collect_vec();
    let tables = monitor::read_current(
        logbook,
        &logbook.among("node_id", open(&notices).iter().map(|it| &it.node_id)),
    )?;
    let announced =
        |points: &&Vec<monitor::MonitorPoint>| points.iter().any(|it| ids.contains(&it.id));
    let series = tables.values().flat_map(|it| it.values()).filter(announced);
    let joined = series
        .flat_map(|it| monitor::open_anomalies(it))
        .map(|it| it.id)
        .collect_vec();
    ids.extend(joined);
    Ok(ids.into_iter().unique().collect())
}

impl Desk<'_> {
    /// Opens and resolves incidents by what was seen, and delivers all that waits.
    pub(crate) fn handle(&self, seen: &[Observation], post: &Post<'_>) -> Result<Incidents> {
        self.adopt_unkept()?;
        let mut notices = read_notices(self.logbook)?;
        if !self.changes(&notices, seen, false).is_empty() {
            self.logbook.prepare::<Notice>()?;
            self.in_turn(|| {
                notices = read_notices(self.logbook)?;
                let added = self.changes(&notices, seen, true);
                self.logbook.append(&added)?;
                notices.extend(added);
                Ok(())
            })?;
        }
        if Delivery::waiting(self.logbook, &notices)?.is_empty() {
            return Ok(listed(&notices));
        }
        self.logbook.prepare::<Delivery>()?;
        let (sent, undelivered) = self.in_turn(|| Delivery::make(self.logbook, &notices, post))?;
        Ok(Incidents {
            sent,
            undelivered,
            ..listed(&notices)
        })
    }

    /// Workers of one run would otherwise each send what waits.
    fn in_turn<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let session = self.logbook.session;
        session.lock(&self.logbook.table::<Notice>())?;
        let done = work()?;
        session.commit().map(|()| done)
    }

    pub(super) fn changes(
        &self,
        notices: &[Notice],
        seen: &[Observation],
        is_final: bool,
    ) -> Vec<Notice> {
        let (standing, composer) = (open(notices), Composer::new(self.loaded, self.target_path));
        let by_subject =
            HashMap::from_iter(standing.iter().map(|it| ((it.kind, &*it.node_id), *it)));
        let gone = standing.iter().filter(|it| self.is_gone(it));
        let (mut ended, mut troubled) = (gone.copied().collect_vec(), Vec::new());
        for seen in seen.iter().unique_by(|it| (it.kind, &it.node_id)) {
            let known = by_subject.get(&(seen.kind, &*seen.node_id)).copied();
            let was_told = |since| {
                notices.iter().any(|it| {
                    (it.kind, &it.node_id) == (seen.kind, &seen.node_id) && it.occurred_at >= since
                })
            };
            match seen.problem.as_ref().filter(|it| {
                !it.is_over_since
                    .is_some_and(|it| known.is_some() || was_told(it))
            }) {
                Some(problem) => troubled.push((seen, problem, known)),
                None => ended.extend(known),
            }
        }
        let is_open = |id: &String| {
            standing.iter().any(|it| it.incident_id == *id)
                && ended.iter().all(|it| it.incident_id != *id)
        };
        let (mut drafts, mut over) = (Vec::new(), Vec::new());
        for (seen, problem, known) in troubled {
            if known.is_none_or(|it| {
                problem.severity > it.severity
                    || !topics(&problem.metrics).is_subset(&topics(&it.alert.metrics))
                    || it.root_id.as_ref().is_some_and(|it| !is_open(it))
            }) {
                let mut draft = composer.draft(seen, problem, self.now);
                if let Some(known) = known {
                    draft.alert.incident_id.clone_from(&known.incident_id);
                    draft.channels.extend(known.channels.iter().cloned());
                    draft.alert.metrics = known
                        .alert
                        .metrics
                        .iter()
                        .chain(&problem.metrics)
                        .unique()
                        .cloned()
                        .collect();
                }
                over.extend(
                    problem
                        .is_over_since
                        .map(|_| draft.alert.incident_id.clone()),
                );
                drafts.push(draft);
            }
        }
        let roots = standing
            .iter()
            .copied()
            .filter(|it| it.root_id.is_none() && is_open(&it.incident_id))
            .collect_vec();
        let end = |it: &Notice| {
            Notice::new(
                it.alert.resolved(self.now),
                it.channels.clone(),
                it.root_id.clone(),
            )
        };
        let mut added = ended.iter().copied().map(end).collect_vec();
        let opened = self.opened(drafts, &roots, is_final.then_some(&composer));
        let ends = opened
            .iter()
            .filter(|it| over.contains(&it.incident_id))
            .map(end)
            .collect_vec();
        added.extend(opened.into_iter().chain(ends));
        added
    }

    /// Whether nothing is left that could end an incident.
    fn is_gone(&self, notice: &Notice) -> bool {
        let manifest = &self.loaded.manifest;
        match (
            notice.kind,
            manifest.find(&notice.node_id).map(|it| &manifest.nodes[it]),
        ) {
            (IncidentKind::Job, _) => false,
            (_, None) => !notice.node_id.starts_with("project."),
            (IncidentKind::Anomaly, Some(node)) => node.monitors().is_ok_and(|it| it.is_none()),
            (IncidentKind::Sync, Some(node)) => node.online().is_ok_and(|it| it.is_none()),
            (IncidentKind::Deadline, Some(node)) => node.config.explicit("deadline").is_none(),
            _ => false,
        }
    }
}

/// Metrics that fail together: the rows, the columns, the schema, and each that is written in SQL.
fn topics(metrics: &[String]) -> BTreeSet<&str> {
    BTreeSet::from_iter(metrics.iter().map(|metric| match &**metric {
        "freshness" => "volume",
        _ if metric.contains('.') => "columns",
        other => other,
    }))
}

/// An incident whose root has ended stands for itself.
pub(super) fn listed(notices: &[Notice]) -> Incidents {
    let open = open(notices);
    let is_explained = |it: &Notice| {
        open.iter()
            .any(|root| Some(&root.incident_id) == it.root_id.as_ref())
    };
    Incidents {
        open: open
            .iter()
            .filter(|it| !is_explained(it))
            .map(|it| it.alert.clone())
            .collect(),
        ..Incidents::default()
    }
}

/// An open incident stays, however old.
pub(crate) fn expire(logbook: &Logbook<'_>, cutoff: Timestamp) -> Result<()> {
    let (rows, old) = (
        logbook.rows::<Notice>(),
        logbook.compare("occurred_at", "<", cutoff),
    );
    logbook.delete::<Notice>(&format!(
        "incident_id in (select incident_id from {rows} and state = 'resolved' and {old})"
    ))?;
    logbook.delete::<Delivery>(&format!("notice_id not in (select notice_id from {rows})"))
}
