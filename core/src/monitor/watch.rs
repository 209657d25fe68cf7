//! Brings the series of one table up to date.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::json;

use super::detector::{Detector, Judgement, Past, Scale};
use super::points::{Series, open_anomalies};
use super::scan::{Measured, Scan};
use super::statistics::Aggregate;
use super::{MonitorPoint, PointMark, PointVerdict};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{Monitors, Node};
use crate::state::digest;
use crate::warehouse::{Column, Session, find_column};

/// No run looks further back, whatever it has missed.
const MOST_BUCKETS: i64 = 2_000;

pub(super) struct Watch<'a> {
    node: &'a Node,
    monitors: &'a Monitors,
    scan: Scan<'a>,
    columns: Vec<Column>,
    /// Of the metrics that are monitored now.
    pub(super) series: Series,
    pub(super) added: Vec<MonitorPoint>,
}

impl<'a> Watch<'a> {
    pub(super) fn new(
        node: &'a Node,
        monitors: &'a Monitors,
        session: &'a Session,
        table: &'a str,
    ) -> Result<Self> {
        let time = ["event_time", "loaded_at_field"]
            .into_iter()
            .find_map(|it| node.config.text(it));
        Ok(Self {
            node,
            monitors,
            columns: session.query_columns(&format!("select * from {table}"))?,
            scan: Scan::new(session, table, time, monitors.bucket.as_secs())?,
            series: Series::new(),
            added: Vec::new(),
        })
    }

    pub(super) fn has_time(&self) -> bool {
        self.scan.has_time()
    }

    pub(super) fn update(&mut self, mut stored: Series, now: Timestamp) -> Result<()> {
        let aggregates = self.aggregates()?;
        let own = [
            ("volume", self.monitors.volume),
            ("freshness", self.monitors.freshness && self.has_time()),
            ("schema", self.monitors.schema),
        ];
        let metrics = own
            .iter()
            .filter(|it| it.1)
            .map(|it| it.0)
            .chain(aggregates.iter().map(|it| &*it.metric));
        for metric in metrics.filter(|it| !it.is_empty()) {
            let mut points = stored.remove(metric).unwrap_or_default();
            points.retain(|it| it.bucket_seconds == self.scan.bucket_seconds);
            self.series.insert(metric.to_owned(), points);
        }
        if self.monitors.schema {
            self.compare_schema(now);
        }
        // Without a time, the table as it stands is the point of the bucket that has begun.
        let end = match self.has_time() {
            true => self
                .scan
                .step_of(now.checked_sub(self.monitors.delay).unwrap_or(now)),
            false => self.scan.step_of(now) + 1,
        };
        let Some(start) = self.first_unmeasured(end).filter(|it| *it < end) else {
            return Ok(());
        };
        let buckets = self.measure(&aggregates, start, end)?;
        let is_new = self.numbers().all(|(_, points)| points.is_empty());
        // Before its first row, a table had not begun.
        let first = buckets.keys().next().copied();
        let start = if is_new { first.unwrap_or(end) } else { start };
        self.judge(&aggregates, &buckets, start..end);
        Ok(())
    }

    /// The added anomalies of the series that are healthy now, and whose last earlier point was too.
    pub(super) fn passed(&self) -> Vec<MonitorPoint> {
        let of_series = |added: &[MonitorPoint]| {
            let all = &self.series[&added[0].metric];
            let before = all[..all.len() - added.len()]
                .iter()
                .rfind(|it| it.observed.is_some());
            let is_news =
                before.is_some_and(|it| !it.is_anomaly()) && open_anomalies(all).is_empty();
            added
                .iter()
                .filter(|it| is_news && it.is_anomaly())
                .cloned()
                .collect_vec()
        };
        self.added
            .chunk_by(|a, b| a.metric == b.metric)
            .flat_map(of_series)
            .collect()
    }

    fn aggregates(&self) -> Result<Vec<Aggregate>> {
        let dialect = self.scan.session.dialect();
        let named = |name: &String| {
            find_column(dialect, &self.columns, name).ok_or_else(|| {
                let problem = Diagnostic::new(
                    Code::InvalidConfig,
                    format!("'monitors' names the column '{name}', which the table lacks"),
                );
                Error::from(self.node.place_at_config(
                    "monitors",
                    problem.with_near_match(
                        name,
                        self.columns.iter().map(|it| &*it.name),
                        "remove it from the list",
                    ),
                ))
            })
        };
        let columns = match &self.monitors.columns {
            None => Vec::new(),
            Some(names) if names.is_empty() => self.columns.iter().collect(),
            Some(names) => names.iter().map(named).try_collect()?,
        };
        let own = self
            .monitors
            .metrics
            .iter()
            .flat_map(|(name, sql)| Aggregate::written(dialect, name, sql));
        Ok(columns
            .into_iter()
            .flat_map(|it| Aggregate::of_column(dialect, it))
            .chain(own)
            .collect())
    }

    fn numbers(&self) -> impl Iterator<Item = (&String, &Vec<MonitorPoint>)> {
        self.series.iter().filter(|(metric, _)| *metric != "schema")
    }

    fn detector(&self, scale: Scale) -> Detector {
        Detector {
            scale,
            steps_a_day: (86_400 / self.scan.bucket_seconds) as usize,
        }
    }

    /// How many buckets a new series is filled with.
    fn filling(&self) -> i64 {
        self.detector(Scale::Count).memory() as i64 + 4
    }

    fn first_unmeasured(&self, end: i64) -> Option<i64> {
        let next = |(_, points): (_, &Vec<MonitorPoint>)| {
            points.last().map_or(end - self.filling(), |it| {
                self.scan.step_of(it.bucket_start) + 1
            })
        };
        let most = if self.has_time() { MOST_BUCKETS } else { 1 };
        Some(self.numbers().map(next).min()?.max(end - most))
    }

    /// A first run that finds an outage under way goes back for the healthy time before it.
    fn measure(
        &self,
        aggregates: &[Aggregate],
        start: i64,
        end: i64,
    ) -> Result<BTreeMap<i64, Measured>> {
        let mut buckets = self.scan.measure(aggregates, start..end)?;
        let last = buckets.keys().last().copied();
        if self.numbers().all(|(_, it)| it.is_empty())
            && last.is_none_or(|it| it < start + self.filling() / 2)
            && self.has_time()
        {
            let last = last.map_or_else(|| self.scan.last_before(start), |it| Ok(Some(it)))?;
            if let Some(earlier) = last.map(|it| (it - self.filling()).max(end - MOST_BUCKETS)) {
                buckets.extend(self.scan.measure(aggregates, earlier..start)?);
            }
        }
        Ok(buckets)
    }

    fn judge(
        &mut self,
        aggregates: &[Aggregate],
        buckets: &BTreeMap<i64, Measured>,
        steps: std::ops::Range<i64>,
    ) {
        let rows = |step| buckets.get(&step).map_or(0.0, |it| it.rows);
        self.extend("volume", Scale::Count, steps.clone(), &rows, |step| {
            Some(rows(step))
        });
        let seconds = self.scan.bucket_seconds as f64;
        let last = self.series.get("freshness").and_then(|it| it.last());
        let earlier =
            last.and_then(|it| Some(it.bucket_start.as_second() as f64 + seconds - it.observed?));
        self.extend(
            "freshness",
            Scale::Age(seconds / 4.0),
            steps.clone(),
            &rows,
            |step| {
                let newest = buckets
                    .range(..=step)
                    .next_back()
                    .and_then(|(_, it)| it.newest);
                Some((step + 1) as f64 * seconds - newest.or(earlier)?)
            },
        );
        for (position, aggregate) in aggregates.iter().enumerate() {
            let value = |step| match buckets.get(&step) {
                Some(bucket) => *bucket.values.get(position)?,
                None => aggregate.adds_up.then_some(0.0),
            };
            self.extend(
                &aggregate.metric,
                aggregate.scale,
                steps.clone(),
                &rows,
                value,
            );
            if aggregate.metric.is_empty() {
                let own = self
                    .added
                    .iter_mut()
                    .rev()
                    .take_while(|it| it.metric == aggregates[position - 1].metric);
                own.for_each(|it| {
                    it.contributors = value(self.scan.step_of(it.bucket_start)).map(|it| it as i64)
                });
            }
        }
    }

    fn extend(
        &mut self,
        metric: &str,
        scale: Scale,
        steps: std::ops::Range<i64>,
        rows: &dyn Fn(i64) -> f64,
        value: impl Fn(i64) -> Option<f64>,
    ) {
        let Some(points) = self.series.get(metric) else {
            return;
        };
        let start = points.last().map_or(steps.start, |it| {
            steps.start.max(self.scan.step_of(it.bucket_start) + 1)
        });
        let mut earlier = points.iter().filter_map(|it| self.past(it)).collect_vec();
        // A series that is added later begins with the table's rows, too.
        let is_new = points.is_empty() && self.has_time();
        for step in (start..steps.end).skip_while(|it| is_new && rows(*it) == 0.0) {
            let observed = value(step);
            let judged =
                observed.map(|it| self.detector(scale).judge(&earlier, step, (it, rows(step))));
            let Judgement { verdict, interval } = judged.unwrap_or(Judgement {
                verdict: PointVerdict::Learning,
                interval: None,
            });
            let point = MonitorPoint {
                observed,
                lower_bound: interval.map(|it| it[0]),
                expected: interval.map(|it| it[1]),
                upper_bound: interval.map(|it| it[2]),
                ..self.point(metric, self.scan.start_of(step), verdict)
            };
            earlier.extend(self.past(&point));
            self.add(point);
        }
    }

    fn past(&self, point: &MonitorPoint) -> Option<Past> {
        Some(Past {
            step: self.scan.step_of(point.bucket_start),
            value: point.observed?,
            expected: point.expected,
            verdict: point.verdict,
            is_normal: point.mark.map(|it| it == PointMark::Normal),
        })
    }

    /// A change stays open for the length of a bucket, after which the new columns are the normal ones.
    fn compare_schema(&mut self, now: Timestamp) {
        let columns = BTreeMap::from_iter(self.columns.iter().map(|it| (&it.name, &it.data_type)));
        let detail = Some(json!(columns).to_string());
        let (verdict, at) = match self.series["schema"].last() {
            None => (PointVerdict::Learning, now),
            Some(last) if last.detail != detail => (
                PointVerdict::Anomaly,
                now.max(last.bucket_start + jiff::SignedDuration::from_millis(1)),
            ),
            Some(last)
                if last.verdict != PointVerdict::Learning
                    && now.duration_since(last.bucket_start) < self.monitors.bucket =>
            {
                return;
            }
            Some(last) if now <= last.bucket_start => return,
            Some(_) => (PointVerdict::Normal, now),
        };
        self.add(MonitorPoint {
            observed: Some(self.columns.len() as f64),
            detail,
            ..self.point("schema", at, verdict)
        });
    }

    fn point(&self, metric: &str, bucket_start: Timestamp, verdict: PointVerdict) -> MonitorPoint {
        let bucket_seconds = self.scan.bucket_seconds;
        let id = digest([
            self.node.id.as_str(),
            metric,
            &bucket_start.to_string(),
            &bucket_seconds.to_string(),
        ]);
        MonitorPoint {
            id: id[..14].to_owned(),
            node_id: self.node.id.to_string(),
            metric: metric.to_owned(),
            bucket_start,
            bucket_seconds,
            contributors: None,
            observed: None,
            expected: None,
            lower_bound: None,
            upper_bound: None,
            verdict,
            mark: None,
            detail: None,
        }
    }

    fn add(&mut self, point: MonitorPoint) {
        self.series
            .entry(point.metric.clone())
            .or_default()
            .push(point.clone());
        self.added.push(point);
    }
}
