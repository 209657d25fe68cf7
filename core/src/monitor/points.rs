//! What monitors have measured and what people have said of it, in the warehouse.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Code, Diagnostic, Result};
use crate::host;
use crate::state::{Entry, Logbook};
use crate::warehouse::SeedType::{self, BigInteger, Number, Text, Timestamp as Time};

/// Points are kept for as long as the history, and at least for this long.
const LEAST_KEPT: SignedDuration = SignedDuration::from_hours(120 * 24);

/// What a monitor made of a point.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PointVerdict {
    /// There was too little history to judge it.
    Learning,
    /// It lies in its interval.
    Normal,
    /// It lies outside.
    Anomaly,
    /// It is normal only because a point like it was.
    Tolerated,
    /// The series has stayed at this level, which is normal from now on.
    NewLevel,
}

/// What a person says of a point.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum PointMark {
    /// It is fine, and so are values like it.
    Normal,
    /// It is a fault, and so are values like it.
    Anomaly,
}

/// One metric of one table in one bucket of time. It is a row of the table `monitor_points`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MonitorPoint {
    /// What `monitor mark` takes.
    pub id: String,
    /// The `unique_id` of the model or source.
    pub node_id: String,
    /// `volume`, `freshness`, `schema`, `<column>.<statistic>`, or a metric's own name.
    pub metric: String,
    /// When the bucket starts.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub bucket_start: Timestamp,
    /// How long it is.
    pub bucket_seconds: i64,
    /// For a `sum` or an `avg` in SQL: how many rows have added something to it.
    pub contributors: Option<i64>,
    /// The value. A bucket with no rows has only counts and sums.
    pub observed: Option<f64>,
    /// The forecast.
    pub expected: Option<f64>,
    /// The least value that is normal.
    pub lower_bound: Option<f64>,
    /// The greatest.
    pub upper_bound: Option<f64>,
    /// What the monitor made of it.
    pub verdict: PointVerdict,
    /// What a person has said of it. The table `monitor_marks` holds these.
    #[serde(default)]
    pub mark: Option<PointMark>,
    /// For `schema`: the columns and their types, as JSON.
    pub detail: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Marking {
    point_id: String,
    mark: PointMark,
    marked_by: Option<String>,
    recorded_at: Timestamp,
}

impl Entry for MonitorPoint {
    const TABLE: &'static str = "monitor_points";
    const COLUMNS: &'static [(&'static str, SeedType)] = &[
        ("id", Text),
        ("node_id", Text),
        ("metric", Text),
        ("bucket_start", Time),
        ("bucket_seconds", BigInteger),
        ("contributors", BigInteger),
        ("observed", Number),
        ("expected", Number),
        ("lower_bound", Number),
        ("upper_bound", Number),
        ("verdict", Text),
        ("detail", Text),
    ];
}

impl Entry for Marking {
    const TABLE: &'static str = "monitor_marks";
    const COLUMNS: &'static [(&'static str, SeedType)] = &[
        ("point_id", Text),
        ("mark", Text),
        ("marked_by", Text),
        ("recorded_at", Time),
    ];
}

impl MonitorPoint {
    pub(crate) fn is_anomaly(&self) -> bool {
        self.mark
            .map_or(self.verdict == PointVerdict::Anomaly, |it| {
                it == PointMark::Anomaly
            })
    }

    /// Whether its value may be that of a single row.
    pub(crate) fn may_be_a_value(&self) -> bool {
        let statistic = self.metric.rsplit_once('.').map(|it| it.1);
        !matches!(
            (&*self.metric, statistic),
            ("volume" | "freshness", _) | (_, Some("null_share" | "distinct"))
        )
    }
}

/// One table's points, by metric and in order.
pub(crate) type Series = BTreeMap<String, Vec<MonitorPoint>>;

/// The anomalies that no healthy point has followed.
pub(crate) fn open_anomalies(points: &[MonitorPoint]) -> Vec<MonitorPoint> {
    let measured = points.iter().rev().filter(|it| it.observed.is_some());
    let mut open = measured
        .take_while(|it| it.is_anomaly())
        .cloned()
        .collect_vec();
    open.reverse();
    open
}

/// The points that meet a condition, with their marks, by node.
pub(crate) fn read(logbook: &Logbook<'_>, condition: &str) -> Result<HashMap<String, Series>> {
    let marks: Vec<Marking> = logbook.read("true order by recorded_at")?;
    let marks = HashMap::from_iter(marks.into_iter().map(|it| (it.point_id, it.mark)));
    let points: Vec<MonitorPoint> = logbook.read(&format!("{condition} order by bucket_start"))?;
    let mut by_node: HashMap<String, Series> = HashMap::default();
    for mut point in points {
        point.mark = marks.get(&point.id).copied();
        let series = by_node
            .entry(point.node_id.clone())
            .or_default()
            .entry(point.metric.clone())
            .or_default();
        // Two runs at once may both have measured a bucket.
        if series.last().is_none_or(|it| it.id != point.id) {
            series.push(point);
        }
    }
    Ok(by_node)
}

/// Like `read`, without the series that the last `monitor` of their table has passed over.
pub(crate) fn read_current(
    logbook: &Logbook<'_>,
    condition: &str,
) -> Result<HashMap<String, Series>> {
    let mut tables = read(logbook, condition)?;
    for series in tables.values_mut() {
        let end = |points: &[MonitorPoint]| points.last().map(|it| it.bucket_start);
        let latest = series
            .iter()
            .filter(|(metric, _)| *metric != "schema")
            .filter_map(|(_, it)| end(it))
            .max();
        series.retain(|metric, points| metric == "schema" || end(points) == latest);
    }
    Ok(tables)
}

/// Gives the points, as they now stand.
pub(crate) fn mark(
    logbook: &Logbook<'_>,
    ids: &[String],
    mark: PointMark,
    by: Option<&str>,
) -> Result<Vec<MonitorPoint>> {
    let found: Vec<MonitorPoint> = logbook.read(&logbook.among("id", ids))?;
    if let Some(unknown) = ids.iter().find(|id| found.iter().all(|it| it.id != **id)) {
        let message = format!(
            "the monitors of the target '{}' have no point '{unknown}'",
            logbook.target
        );
        return Err(Diagnostic::new(Code::InvalidOption, message)
            .with_hint("`weirline monitor` gives the id of each anomaly")
            .into());
    }
    let marking = |id: &String| Marking {
        point_id: id.clone(),
        mark,
        marked_by: by.map(str::to_owned),
        recorded_at: host::wall_clock(),
    };
    logbook.append(&ids.iter().map(marking).collect_vec())?;
    Ok(found
        .into_iter()
        .map(|it| MonitorPoint {
            mark: Some(mark),
            ..it
        })
        .collect())
}

/// A table keeps its old points for as long as one of its series has few newer healthy ones, or a
/// long outage would become its own baseline.
pub(crate) fn expire(logbook: &Logbook<'_>, cutoff: Timestamp) -> Result<()> {
    let cutoff = cutoff.min(host::wall_clock() - LEAST_KEPT);
    let [old, new] = ["<", ">="].map(|sign| logbook.compare("bucket_start", sign, cutoff));
    let rows = logbook.rows::<MonitorPoint>();
    logbook.delete::<MonitorPoint>(&format!(
        "{old} and node_id not in (
    select node_id from {rows} and {new}
    group by node_id, metric
    having sum(case when verdict = 'anomaly' or observed is null then 0 else bucket_seconds end) < 28 * 86400
        and sum(case when verdict = 'anomaly' then 1 else 0 end) > 0
)"
    ))?;
    match logbook.has::<MonitorPoint>()? {
        true => logbook.delete::<Marking>(&format!("point_id not in (select id from {rows})")),
        false => Ok(()),
    }
}
