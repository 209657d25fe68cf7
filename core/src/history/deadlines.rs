//! When nodes landed, against their deadlines.

use foldhash::HashMap;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BUILT, PastResult, last_times};
use crate::diagnostic::Result;
use crate::manifest::{Deadline, Manifest, Node, NodeIndex, Owners};
use crate::state::Logbook;

/// Whether a node was built in time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Punctuality {
    /// It has landed, and not after a deadline.
    OnTime,
    /// It has landed, after its deadline.
    Late,
    /// It has not landed, and has missed no deadline.
    Pending,
    /// Its deadline has passed, and it has not landed.
    Missed,
}

/// One node in its current period: since the last tick of its schedule, or since midnight.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Landing {
    /// The node's `unique_id`.
    pub id: String,
    /// The node's name.
    pub name: String,
    /// Who answers for it.
    pub owner: Option<String>,
    /// Whether it was built in time.
    pub status: Punctuality,
    /// When the period began.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub since: Timestamp,
    /// When it had to land, if it has a deadline.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub deadline: Option<Timestamp>,
    /// When its first build of the period ended.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub landed_at: Option<Timestamp>,
}

type Period = (Timestamp, Option<Timestamp>);

pub(crate) fn landings(
    logbook: &Logbook<'_>,
    manifest: &Manifest,
    nodes: &[NodeIndex],
    now: Timestamp,
) -> Result<Vec<Landing>> {
    judged(logbook, manifest, nodes, now, |_, _| now)
}

/// Each node with a deadline, in the period that has most lately come to an end or a landing. For
/// an hourly model that is checked on the hour, the current period never has.
pub(crate) fn overdue(
    logbook: &Logbook<'_>,
    manifest: &Manifest,
    now: Timestamp,
) -> Result<Vec<Landing>> {
    let has_deadline = |it: &std::sync::Arc<Node>| {
        it.is_refable() && it.has_relation() && it.config.explicit("deadline").is_some()
    };
    let nodes = manifest.nodes.iter().positions(has_deadline).collect_vec();
    let mut current = judged(
        logbook,
        manifest,
        &nodes,
        now,
        |_, deadline| match deadline {
            Some(Deadline::After(allowed)) => now.checked_sub(*allowed).unwrap_or(now),
            _ => now,
        },
    )?;
    // No check may have come between a deadline late in the day and the end of that day.
    let starts = HashMap::from_iter(current.iter().map(|it| (it.id.clone(), it.since)));
    let daily = nodes
        .into_iter()
        .filter(|&it| matches!(manifest.nodes[it].deadline(), Ok(Some(Deadline::At(..)))));
    let before = |node: &Node, _: Option<&Deadline>| {
        starts
            .get(node.id.as_str())
            .map_or(now, |it| *it - SignedDuration::from_secs(1))
    };
    let mut missed = judged(logbook, manifest, &daily.collect_vec(), now, before)?;
    missed.retain(|it| it.status != Punctuality::OnTime);
    for (since, missed) in missed.into_iter().into_group_map_by(|it| it.since) {
        // A model that is newer than the period was not expected in it.
        let older = last_times(
            logbook,
            "finished_at",
            &format!("{BUILT} and {}", logbook.compare("finished_at", "<", since)),
        )?;
        for past in missed.into_iter().filter(|it| older.contains_key(&it.id)) {
            let is_quiet = |it: &&mut Landing| {
                it.id == past.id && matches!(it.status, Punctuality::Pending | Punctuality::OnTime)
            };
            if let Some(landing) = current.iter_mut().find(is_quiet) {
                *landing = past;
            }
        }
    }
    Ok(current)
}

fn judged(
    logbook: &Logbook<'_>,
    manifest: &Manifest,
    nodes: &[NodeIndex],
    now: Timestamp,
    within: impl Fn(&Node, Option<&Deadline>) -> Timestamp,
) -> Result<Vec<Landing>> {
    let nodes = nodes.iter().map(|&it| &*manifest.nodes[it]);
    let periods = nodes
        .filter_map(|node| Some((node, period(node, &within)?)))
        .collect_vec();
    let Some(earliest) = periods.iter().map(|(_, (since, _))| *since).min() else {
        return Ok(Vec::new());
    };
    let builds: Vec<PastResult> = logbook.read(&format!(
        "{BUILT} and {} and {} and {}",
        logbook.compare("finished_at", ">=", earliest),
        logbook.compare("finished_at", "<=", now),
        logbook.among("node_id", periods.iter().map(|(node, _)| node.id.as_str())),
    ))?;
    let mut ends: HashMap<&str, Vec<Timestamp>> = HashMap::default();
    for build in &builds {
        ends.entry(&build.node_id)
            .or_default()
            .push(build.finished_at);
    }
    let owners = Owners::new(manifest);
    let landing = |(node, (since, deadline)): (&Node, Period)| {
        let ends = ends.get(node.id.as_str()).into_iter().flatten();
        let landed_at = ends.copied().filter(|it| *it >= since).min();
        let is_past = deadline.is_some_and(|it| landed_at.unwrap_or(now) > it);
        Landing {
            id: node.id.to_string(),
            name: node.short_name(),
            owner: owners.of(node),
            status: match (landed_at, is_past) {
                (Some(_), false) => Punctuality::OnTime,
                (Some(_), true) => Punctuality::Late,
                (None, false) => Punctuality::Pending,
                (None, true) => Punctuality::Missed,
            },
            since,
            deadline,
            landed_at,
        }
    };
    Ok(periods.into_iter().map(landing).collect())
}

fn period(node: &Node, within: impl Fn(&Node, Option<&Deadline>) -> Timestamp) -> Option<Period> {
    let (schedule, deadline) = (node.schedule(), node.deadline().ok()?);
    let instant = within(node, deadline.as_ref());
    match (deadline, schedule) {
        (Some(deadline), schedule) => deadline
            .period(schedule.as_ref(), instant)
            .map(|[since, end]| (since, Some(end))),
        (None, Some(schedule)) => Some((schedule.last_tick(instant)?, None)),
        (None, None) => {
            let since_midnight = SignedDuration::from_secs(instant.as_second().rem_euclid(86_400));
            Some((instant.checked_sub(since_midnight).ok()?, None))
        }
    }
}
