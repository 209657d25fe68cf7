//! Anomalies in words.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::SignedDuration;

use super::MonitorPoint;
use super::points::{Series, open_anomalies};

/// A line for each metric with an open anomaly. Without `shows_values`, none holds what a row might.
pub(crate) fn describe(series: &Series, shows_values: bool) -> Vec<String> {
    let line = |(metric, points): (&String, &Vec<MonitorPoint>)| {
        let open = open_anomalies(points);
        let (first, last) = (open.first()?, open.last()?);
        if metric == "schema" {
            let before = points
                .iter()
                .rfind(|it| it.bucket_start < first.bucket_start);
            return Some(format!("the schema has changed: {}", changes(before, last)));
        }
        let when = when(first, open.len());
        let [value, low, high] = [last.observed, last.lower_bound, last.upper_bound]
            .map(|it| it.map(|it| shown(metric, it)));
        Some(match (value, low, high) {
            (Some(value), Some(low), Some(high)) if shows_values || !last.may_be_a_value() => {
                format!("{metric} is unusual {when}: {value}, where {low} to {high} is normal")
            }
            _ => format!("{metric} is unusual {when}"),
        })
    };
    let is_of_a_column = |(metric, _): &(&String, _)| metric.contains('.');
    series
        .iter()
        .rev()
        .sorted_by_key(is_of_a_column)
        .filter_map(line)
        .collect()
}

/// A line for each metric of anomalies that were over when they were found.
pub(crate) fn describe_passed(passed: &[MonitorPoint]) -> String {
    let line = |points: &[MonitorPoint]| {
        format!(
            "{} was unusual {}, and has recovered",
            points[0].metric,
            when(&points[0], points.len())
        )
    };
    passed
        .chunk_by(|a, b| a.metric == b.metric)
        .map(line)
        .join("\n")
}

fn when(first: &MonitorPoint, count: usize) -> String {
    let format = if first.bucket_seconds < 86_400 {
        "%Y-%m-%d %H:%M"
    } else {
        "%Y-%m-%d"
    };
    let start = first.bucket_start.strftime(format);
    match count {
        1 => format!("on {start}"),
        _ => format!("in {count} buckets since {start}"),
    }
}

fn shown(metric: &str, value: f64) -> String {
    match metric {
        "freshness" if value >= 3.0 * 86_400.0 => format!("{:.0} days", value / 86_400.0),
        "freshness" => format!("{:#}", SignedDuration::from_mins((value / 60.0) as i64)),
        _ if metric.ends_with(".null_share") => format!("{:.1}%", value * 100.0),
        _ if metric == "volume" || metric.ends_with(".distinct") || value.abs() >= 1000.0 => {
            format!("{value:.0}")
        }
        _ => format!("{}", (value * 1000.0).round() / 1000.0),
    }
}

fn changes(before: Option<&MonitorPoint>, after: &MonitorPoint) -> String {
    let columns = |point: Option<&MonitorPoint>| -> BTreeMap<String, String> {
        point
            .and_then(|it| serde_json::from_str(it.detail.as_ref()?).ok())
            .unwrap_or_default()
    };
    let (before, after) = (columns(before), columns(Some(after)));
    let change = |name: &String| match (before.get(name), after.get(name)) {
        (None, _) => Some(format!("{name} was added")),
        (_, None) => Some(format!("{name} was removed")),
        (Some(old), Some(new)) => (old != new).then(|| format!("{name} was {old} and is {new}")),
    };
    let changes = before
        .keys()
        .merge(after.keys())
        .dedup()
        .filter_map(change)
        .join(", ");
    if changes.is_empty() {
        "it has since changed back".to_owned()
    } else {
        changes
    }
}
