//! What one call has seen of a node: a problem, or that all is well.

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::{IncidentKind, without_values};
use crate::diagnostic::{Code, Error};
use crate::history::{Landing, Punctuality};
use crate::manifest::{AlertSeverity, Kind, Manifest, Node, ResourceType};
use crate::monitor::{self, MonitorPoint, Series};
use crate::plan::moment;
use crate::run::{NodeResult, Status};
use crate::verify::{Verdict, VerifiedModel};

#[derive(Clone)]
pub(crate) struct Observation {
    pub(super) kind: IncidentKind,
    pub(super) node_id: String,
    pub(super) name: String,
    pub(super) problem: Option<Problem>,
    /// For what is not a node: who answers for it, and the nodes that it feeds.
    pub(crate) owner: Option<String>,
    pub(crate) feeds: Vec<usize>,
}

#[derive(Clone)]
pub(super) struct Problem {
    pub(super) severity: AlertSeverity,
    pub(super) summary: String,
    pub(super) detail: String,
    pub(super) anomalies: Vec<String>,
    pub(super) metrics: Vec<String>,
    /// It is over already, and is news only if no incident has opened since this time.
    pub(super) is_over_since: Option<Timestamp>,
}

impl Observation {
    fn fine(kind: IncidentKind, node_id: &str, name: &str) -> Self {
        Self {
            kind,
            node_id: node_id.to_owned(),
            name: name.to_owned(),
            problem: None,
            owner: None,
            feeds: Vec::new(),
        }
    }

    /// `what` follows the name.
    fn but(mut self, severity: AlertSeverity, what: &str, detail: String) -> Self {
        let summary = format!("{} {what}", self.name);
        self.problem = Some(Problem {
            severity,
            summary,
            detail,
            anomalies: Vec::new(),
            metrics: Vec::new(),
            is_over_since: None,
        });
        self
    }

    /// Nothing is known of a node that was skipped or cancelled.
    pub(crate) fn of_result(manifest: &Manifest, result: &NodeResult) -> Option<Self> {
        let node = &manifest.nodes[manifest.find(&result.id)?];
        let (kind, what) = match (result.resource_type, result.status) {
            (_, Status::Skipped | Status::Cancelled | Status::NoOp) => return None,
            (ResourceType::Source, Status::Error) => (
                IncidentKind::Freshness,
                "could not be checked for freshness",
            ),
            (ResourceType::Source, _) => (IncidentKind::Freshness, "is not fresh"),
            (ResourceType::Test | ResourceType::UnitTest, Status::Warn) => {
                (IncidentKind::Test, "warns")
            }
            (ResourceType::Test | ResourceType::UnitTest, _) => (IncidentKind::Test, "failed"),
            _ => (IncidentKind::Failure, "failed"),
        };
        let seen = Self::fine(kind, &result.id, &node.short_name());
        Some(match result.status {
            Status::Warn => seen.but(AlertSeverity::Warn, what, detail(node, result)),
            status if status.is_failure() => {
                seen.but(AlertSeverity::Error, what, detail(node, result))
            }
            _ => seen,
        })
    }

    /// Whether a run could start at all.
    pub(crate) fn of_start(project: &str, error: Option<&Error>) -> Self {
        let seen = Self::fine(
            IncidentKind::Failure,
            &format!("project.{project}"),
            project,
        );
        match error.map(|it| &it.diagnostics()[0]) {
            Some(problem) => seen.but(
                AlertSeverity::Error,
                "could not run",
                without_values(problem, ""),
            ),
            None => seen,
        }
    }

    pub(crate) fn of_job(id: &str, name: &str, failure: Option<(AlertSeverity, String)>) -> Self {
        let seen = Self::fine(IncidentKind::Job, id, name);
        match failure {
            Some((severity @ AlertSeverity::Warn, detail)) => seen.but(severity, "warns", detail),
            Some((severity, detail)) => seen.but(severity, "failed", detail),
            None => seen,
        }
    }

    pub(crate) fn of_series(node: &Node, series: &Series, passed: &[MonitorPoint]) -> Self {
        let seen = Self::fine(IncidentKind::Anomaly, node.id.as_str(), &node.short_name());
        let open = Vec::from_iter(series.values().flat_map(|it| monitor::open_anomalies(it)));
        let (mut seen, points) = match (&open[..], passed) {
            ([], []) => return seen,
            ([], _) => (
                seen.but(
                    AlertSeverity::Warn,
                    "had an anomaly",
                    monitor::describe_passed(passed),
                ),
                passed,
            ),
            _ => (
                seen.but(
                    AlertSeverity::Warn,
                    "has an anomaly",
                    monitor::describe(series, false).join(
                        "
",
                    ),
                ),
                &open[..],
            ),
        };
        if let Some(problem) = &mut seen.problem {
            problem.anomalies = points.iter().map(|it| it.id.clone()).collect();
            problem.metrics = points.iter().map(|it| it.metric.clone()).dedup().collect();
            let ends = passed
                .iter()
                .map(|it| it.bucket_start + SignedDuration::from_secs(it.bucket_seconds));
            problem.is_over_since = ends.max().filter(|_| open.is_empty());
        }
        seen
    }

    pub(crate) fn of_unwatched(node: &Node, result: &NodeResult) -> Self {
        let seen = Self::fine(IncidentKind::Anomaly, node.id.as_str(), &node.short_name());
        seen.but(
            AlertSeverity::Warn,
            "could not be monitored",
            detail(node, result),
        )
    }

    /// A failed test is an incident already.
    pub(crate) fn of_sync(node: &Node, result: &NodeResult) -> Option<Self> {
        let seen = Self::fine(IncidentKind::Sync, node.id.as_str(), &node.short_name());
        match (result.status, result.error.as_ref().map(|it| it.code)) {
            (Status::Success, _) => Some(seen),
            (Status::Cancelled, _) | (_, Some(Code::TestFailed)) => None,
            _ => Some(seen.but(
                AlertSeverity::Error,
                "could not be synced",
                detail(node, result),
            )),
        }
    }

    pub(crate) fn of_verdict(model: &VerifiedModel) -> Option<Self> {
        let seen = Self::fine(IncidentKind::Drift, &model.id, &model.name);
        match (model.verdict, &model.diff) {
            (Verdict::NoDrift | Verdict::Repaired, _) => Some(seen),
            (_, Some(diff)) => {
                let detail = format!(
                    "{} rows are only in {}, {} only in {}, and {} differ",
                    diff.a.only_here, diff.a.label, diff.b.only_here, diff.b.label, diff.changed
                );
                Some(seen.but(
                    AlertSeverity::Error,
                    "has drifted from its full build",
                    detail,
                ))
            }
            (_, None) => None,
        }
    }

    pub(crate) fn of_landing(landing: &Landing) -> Option<Self> {
        let seen = Self::fine(IncidentKind::Deadline, &landing.id, &landing.name);
        let outcome = match (landing.status, landing.landed_at) {
            (Punctuality::Pending, _) => return None,
            (Punctuality::OnTime, _) => return Some(seen),
            (_, Some(at)) => format!("it landed at {}", moment(at)),
            (_, None) => "it has not landed".to_owned(),
        };
        let detail = format!("it was due at {}, and {outcome}", moment(landing.deadline?));
        let mut seen = seen.but(AlertSeverity::Error, "missed its deadline", detail);
        seen.problem
            .iter_mut()
            .for_each(|it| it.is_over_since = landing.landed_at.and(landing.deadline));
        Some(seen)
    }
}

/// The message of a unit test or a failed batch goes on to show rows.
fn detail(node: &Node, result: &NodeResult) -> String {
    // Not the compiled SQL, into which a template may have written what it read from a table.
    let column = match &node.kind {
        Kind::GenericTest(test) => test.column.as_deref().unwrap_or_default(),
        _ => "",
    };
    match &result.error {
        Some(problem) => without_values(
            problem,
            &format!("{} {} {column}", node.code, node.relation),
        ),
        None => result.message.lines().next().unwrap_or_default().to_owned(),
    }
}
