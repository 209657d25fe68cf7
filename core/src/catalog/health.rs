//! What the history, the monitors and the incidents say, less all that might be a row's value.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value as Json, json};

use super::columns::key;
use super::{Catalog, has_page};
use crate::advise::Advice;
use crate::alert::{self, Alert, IncidentKind};
use crate::diagnostic::Result;
use crate::history::{PastResult, PastRun};
use crate::manifest::{Kind, Manifest, Node, NodeIndex, ResourceType};
use crate::monitor::{self, ColumnProfile, MonitorPoint, Series};
use crate::run::Status;
use crate::state::Logbook;

const RECENT_RUNS: usize = 20;
const PLOTTED: SignedDuration = SignedDuration::from_hours(90 * 24);
const MOST_POINTS: usize = 340;
const MOST_ROWS: usize = 200;
/// The mean of fewer different values tells too much about each.
const CROWD: f64 = 5.0;

#[derive(Default)]
pub(crate) struct Health {
    /// Whether a warehouse has been asked.
    is_known: bool,
    incidents: Vec<Alert>,
    troubled: HashSet<NodeIndex>,
    /// By node, the oldest first.
    results: HashMap<String, Vec<PastResult>>,
    monitors: HashMap<String, Series>,
    /// For each day: its number from 1970, the seconds of all builds, and the bytes billed.
    days: Vec<[f64; 3]>,
    invocations: Vec<PastRun>,
    pub(crate) advice: Vec<Advice>,
    /// By node, from scans of whole tables.
    pub(crate) profiles: HashMap<String, Vec<ColumnProfile>>,
}

fn is_build(result: &PastResult) -> bool {
    !["verify", "monitor"].contains(&&*result.command)
}

impl Health {
    pub(crate) fn read(logbook: &Logbook<'_>, manifest: &Manifest, now: Timestamp) -> Result<Self> {
        let ran = "status not in ('skipped', 'cancelled')";
        let of_tests = "resource_type in ('test', 'unit_test')";
        let mut results: Vec<PastResult> = logbook.latest(
            1,
            ["node_id", "recorded_at"],
            &format!("{ran} and {of_tests}"),
        )?;
        let kinds = "node_id, case when command in ('verify', 'monitor') then command else '' end";
        results.extend(logbook.latest::<PastResult>(
            RECENT_RUNS,
            [kinds, "recorded_at"],
            &format!("{ran} and not {of_tests}"),
        )?);
        let incidents = alert::look(logbook)?.open;
        let about = incidents.iter().filter_map(|it| manifest.find(&it.node_id));
        let tested = |index: NodeIndex| {
            if manifest.nodes[index].is_any_test() {
                manifest.parents[index].clone()
            } else {
                vec![index]
            }
        };
        let since = now.checked_sub(PLOTTED).unwrap_or(Timestamp::UNIX_EPOCH);
        Ok(Self {
            is_known: true,
            troubled: about.flat_map(tested).collect(),
            results: results
                .into_iter()
                .into_group_map_by(|it| it.node_id.clone())
                .into_iter()
                .collect(),
            monitors: monitor::read_current(logbook, "true")?,
            days: daily_costs(logbook, since)?,
            invocations: logbook.read("true order by recorded_at desc limit 15")?,
            incidents,
            ..Self::default()
        })
    }

    pub(super) fn is_troubled(&self, index: NodeIndex) -> bool {
        self.troubled.contains(&index)
    }

    pub(super) fn incident_count(&self) -> Option<usize> {
        self.is_known.then_some(self.incidents.len())
    }

    fn last(&self, node: &Node, is_wanted: impl Fn(&PastResult) -> bool) -> Option<&PastResult> {
        self.results
            .get(node.id.as_str())?
            .iter()
            .rfind(|it| is_wanted(it))
    }

    pub(super) fn status(&self, node: &Node) -> Option<Status> {
        self.last(node, is_build).map(|it| it.status)
    }

    pub(super) fn of_node(
        &self,
        catalog: &Catalog<'_>,
        node: &Node,
        tests: &[&Node],
    ) -> Option<Json> {
        let is_about = |it: &&Alert| {
            [node]
                .iter()
                .chain(tests)
                .any(|node| it.node_id == node.id.as_str())
        };
        let runs = self
            .results
            .get(node.id.as_str())
            .into_iter()
            .flatten()
            .filter(|it| is_build(it));
        self.is_known.then(|| {
            json!({
                "incidents": self.incidents.iter().filter(is_about).map(|it| incident(catalog, it)).collect_vec(),
                "runs": runs.map(run).collect_vec(),
                "drift": self.last(node, |it| it.command == "verify").map(run),
                "isMonitored": self.monitors.contains_key(node.id.as_str()),
                "advice": self.advice.iter().filter(|it| it.id == node.id.as_str()).map(|it| &it.message).collect_vec(),
            })
        })
    }

    /// A private model shows only its volume, freshness and schema. No model shows a least or a greatest value,
    /// or a metric in SQL that might pick one row.
    fn may_show(&self, node: &Node, point: &MonitorPoint) -> bool {
        let distinct = |column: &str| {
            let points = self
                .monitors
                .get(&point.node_id)?
                .get(&format!("{column}.distinct"))?;
            points[points
                .binary_search_by_key(&point.bucket_start, |it| it.bucket_start)
                .ok()?]
            .observed
        };
        match point.metric.rsplit_once('.') {
            None if ["volume", "freshness"].contains(&&*point.metric) => true,
            _ if node.config.is_private() || point.metric == "schema" => false,
            Some((_, "min" | "max")) => false,
            Some((column, "mean" | "deviation")) => distinct(column).is_some_and(|it| it >= CROWD),
            Some((_, "null_share" | "distinct")) => true,
            _ => {
                let metrics = node.monitors().ok().flatten().unwrap_or_default().metrics;
                let function = metrics
                    .iter()
                    .find(|it| it.0 == point.metric)
                    .and_then(|it| monitor::sole_call(&it.1))
                    .map(|it| it.0);
                let hides_rows = point
                    .contributors
                    .is_some_and(|it| it == 0 || it as f64 >= CROWD);
                function.is_some_and(|it| {
                    it.starts_with("count") || hides_rows && ["sum", "avg"].contains(&&*it)
                })
            }
        }
    }

    pub(super) fn series(&self, node: &Node) -> Option<Json> {
        let point = |it: &MonitorPoint| {
            json!([
                it.bucket_start.as_second(),
                it.observed,
                it.lower_bound,
                it.upper_bound,
                it.is_anomaly()
            ])
        };
        let plotted = self
            .monitors
            .get(node.id.as_str())?
            .iter()
            .map(|(metric, points)| {
                let recent = points[points.len().saturating_sub(MOST_POINTS)..]
                    .iter()
                    .filter(|it| self.may_show(node, it));
                (metric, recent.map(point).collect_vec())
            });
        let plotted = plotted
            .rev()
            .filter(|it| it.1.iter().any(|it| !it[1].is_null()))
            .sorted_by_key(|it| it.0.contains('.'));
        Some(
            plotted
                .map(|(metric, points)| json!({"metric": metric, "points": points}))
                .collect(),
        )
    }

    /// By the column's name in lower case: from a scan of the table, or else its last bucket with rows.
    pub(super) fn statistics(&self, node: &Node) -> BTreeMap<String, Json> {
        let mut all: BTreeMap<String, Json> = BTreeMap::new();
        for points in self
            .monitors
            .get(node.id.as_str())
            .into_iter()
            .flat_map(Series::values)
        {
            let last = points
                .iter()
                .rfind(|it| it.observed.is_some())
                .filter(|it| self.may_show(node, it));
            if let Some((point, (column, statistic))) =
                last.and_then(|it| Some((it, it.metric.rsplit_once('.')?)))
            {
                all.entry(key(column)).or_default()[statistic] = json!(point.observed);
            }
        }
        for it in self
            .profiles
            .get(node.id.as_str())
            .into_iter()
            .flatten()
            .filter(|_| !node.config.is_private())
        {
            let [mean, deviation] = [it.mean, it.deviation]
                .map(|value| value.filter(|_| it.distinct.is_some_and(|it| it as f64 >= CROWD)));
            all.insert(key(&it.name), json!({"null_share": it.null_share, "distinct": it.distinct, "mean": mean, "deviation": deviation}));
        }
        all
    }

    pub(super) fn overview(&self, catalog: &Catalog<'_>) -> Json {
        let nodes = &catalog.loaded.manifest.nodes;
        let section = |is_wanted: &dyn Fn(&PastResult) -> bool| {
            let latest = nodes
                .iter()
                .enumerate()
                .filter_map(|(index, it)| Some((index, self.last(it, is_wanted)?)))
                .collect_vec();
            let worst = latest
                .iter()
                .sorted_by_key(|(_, it)| (it.status.is_ok(), it.status != Status::Warn))
                .take(MOST_ROWS);
            let row = |&(index, result): &(NodeIndex, &PastResult)| json!({"name": result.name, "node": page_of(catalog, index), "run": run(result)});
            json!({"total": latest.len(), "failing": latest.iter().filter(|it| !it.1.status.is_ok() || it.1.status == Status::Warn).count(), "rows": worst.map(row).collect_vec()})
        };
        let advice = |it: &Advice| json!({"node": catalog.loaded.manifest.find(&it.id).and_then(|it| page_of(catalog, it)), "owner": it.owner, "share": it.share, "message": &it.message});
        let invocation = |it: &PastRun| json!({"at": it.started_at, "command": it.command, "status": it.status, "nodes": it.nodes, "failed": it.failed, "seconds": it.seconds});
        json!({
            "isKnown": self.is_known,
            "incidents": self.incidents.iter().map(|it| incident(catalog, it)).collect_vec(),
            "tests": section(&|it| matches!(it.resource_type, ResourceType::Test | ResourceType::UnitTest)),
            "freshness": section(&|it| it.command == "source freshness" && it.resource_type == ResourceType::Source),
            "drift": section(&|it| it.command == "verify"),
            "monitors": section(&|it| it.command == "monitor"),
            "days": self.days,
            "invocations": self.invocations.iter().map(invocation).collect_vec(),
            "coverage": self.coverage(catalog),
            "advice": self.advice.iter().take(MOST_ROWS).map(advice).collect_vec(),
        })
    }

    fn coverage(&self, catalog: &Catalog<'_>) -> Vec<Json> {
        let models = catalog
            .shown
            .iter()
            .copied()
            .filter(|&it| matches!(catalog.node(it).kind, Kind::Model));
        let teams = models
            .into_group_map_by(|&it| &catalog.owners[it])
            .into_iter()
            .sorted_by_key(|(owner, all)| (std::cmp::Reverse(all.len()), *owner));
        let team = |(owner, models): (_, Vec<NodeIndex>)| {
            let count =
                |has: &dyn Fn(NodeIndex) -> bool| models.iter().filter(|&&it| has(it)).count();
            json!({
                "owner": owner,
                "models": models.len(),
                "described": count(&|it| !catalog.node(it).description().is_empty()),
                "tested": count(&|it| catalog.tests(it).next().is_some()),
                "monitored": count(&|it| catalog.node(it).monitors().is_ok_and(|it| it.is_some())),
            })
        };
        teams.map(team).collect()
    }
}

/// A test's page is that of what it tests.
fn page_of(catalog: &Catalog<'_>, index: NodeIndex) -> Option<Json> {
    let manifest = &catalog.loaded.manifest;
    let tested = manifest
        .attached_node(catalog.node(index))
        .into_iter()
        .chain(manifest.parents[index].iter().copied());
    let candidates = [index]
        .into_iter()
        .chain(tested.filter(|_| catalog.node(index).is_any_test()));
    candidates
        .into_iter()
        .find(|&it| has_page(catalog.node(it)))
        .map(|it| catalog.reference(it))
}

fn incident(catalog: &Catalog<'_>, alert: &Alert) -> Json {
    let index = catalog.loaded.manifest.find(&alert.node_id);
    let has_statistics = alert.kind == IncidentKind::Anomaly
        && index.is_some_and(|it| catalog.node(it).config.is_private());
    json!({
        "summary": alert.summary,
        "detail": if has_statistics { String::new() } else { alert.detail.clone() },
        "severity": alert.severity,
        "owner": alert.owner,
        "at": alert.occurred_at,
        "blocked": alert.blocked,
        "node": index.and_then(|it| page_of(catalog, it)),
    })
}

/// An error's message may quote a row, so only an incident tells it.
fn run(result: &PastResult) -> Json {
    let age = (result.command == "source freshness" && result.status != Status::Error)
        .then_some(&result.message);
    json!({
        "at": result.finished_at,
        "status": result.status,
        "seconds": result.seconds,
        "rows": result.rows_affected,
        "failures": result.failures,
        "bytes": result.bytes_billed,
        "reason": age.or(result.plan_reason.as_ref().filter(|_| result.status.is_ok())),
    })
}

fn daily_costs(logbook: &Logbook<'_>, since: Timestamp) -> Result<Vec<[f64; 3]>> {
    let dialect = logbook.session.dialect();
    if !logbook.has::<PastResult>()? {
        return Ok(Vec::new());
    }
    let rows = logbook.session.rows(&format!(
        "select {} as day_number, sum(seconds), sum(bytes_billed) from {} and {} group by 1 order by 1",
        dialect.divide(&dialect.microseconds("finished_at"), 86_400_000_000),
        logbook.rows::<PastResult>(),
        logbook.compare("finished_at", ">=", since),
    ))?;
    Ok(rows
        .iter()
        .map(|row| [0, 1, 2].map(|it| row.number(it)))
        .collect())
}
