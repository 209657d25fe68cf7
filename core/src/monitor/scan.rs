//! Measures the buckets of one table, all metrics in one scan.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use jiff::Timestamp;

use super::statistics::{Aggregate, MOST_AGGREGATES, number};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::warehouse::{SeedType, Session};

const MICROSECONDS: i64 = 1_000_000;

/// A table, and how its rows fall into buckets. Buckets are numbered from 1970, in UTC.
pub(super) struct Scan<'a> {
    pub(super) session: &'a Session,
    pub(super) table: &'a str,
    pub(super) bucket_seconds: i64,
    /// SQL for when a row happened: as it is written, and in microseconds.
    time: Option<(String, String)>,
}

/// A bucket that has rows.
pub(super) struct Measured {
    pub(super) rows: f64,
    /// In seconds from 1970.
    pub(super) newest: Option<f64>,
    /// One for each aggregate.
    pub(super) values: Vec<Option<f64>>,
}

impl<'a> Scan<'a> {
    pub(super) fn new(
        session: &'a Session,
        table: &'a str,
        time: Option<&str>,
        bucket_seconds: i64,
    ) -> Result<Self> {
        let dialect = session.dialect();
        let in_microseconds = |time: &str| {
            let columns =
                session.query_columns(&format!("select {time} as weirline_time from {table}"))?;
            let Some(family) = columns
                .first()
                .map(|it| dialect.family(it))
                .filter(|it| it.is_time())
            else {
                let message = format!(
                    "monitors need a date or a timestamp for each row, and {time} is neither"
                );
                return Err(Diagnostic::new(Code::InvalidConfig, message)
                    .with_hint("set event_time to a column that is")
                    .into());
            };
            let time = format!("({time})");
            Ok((
                time.clone(),
                dialect.microseconds(&dialect.in_utc(&time, family)),
            ))
        };
        let time: Result<_> = time.map(in_microseconds).transpose();
        Ok(Self {
            session,
            table,
            bucket_seconds,
            time: time?,
        })
    }

    pub(super) fn has_time(&self) -> bool {
        self.time.is_some()
    }

    pub(super) fn start_of(&self, step: i64) -> Timestamp {
        Timestamp::from_second(step * self.bucket_seconds).unwrap_or(Timestamp::MAX)
    }

    pub(super) fn step_of(&self, instant: Timestamp) -> i64 {
        instant.as_second().div_euclid(self.bucket_seconds)
    }

    /// The last bucket before `end` that has rows.
    pub(super) fn last_before(&self, end: i64) -> Result<Option<i64>> {
        let Some((time, microseconds)) = &self.time else {
            return Ok(None);
        };
        let before = self
            .session
            .dialect()
            .compare_time(time, "<", self.start_of(end));
        let row = self.session.row(&format!(
            "select max({microseconds}) from {} where {before}",
            self.table
        ))?;
        let seconds =
            number(row.text(0).as_ref()).map(|it| (it / MICROSECONDS as f64).floor() as i64);
        Ok(seconds.map(|it| it.div_euclid(self.bucket_seconds)))
    }

    /// Without a time, the whole table stands for the last bucket.
    pub(super) fn measure(
        &self,
        aggregates: &[Aggregate],
        steps: Range<i64>,
    ) -> Result<BTreeMap<i64, Measured>> {
        let mut buckets: BTreeMap<i64, Measured> = BTreeMap::new();
        let parts = aggregates.chunks(MOST_AGGREGATES).pad_using(1, |_| &[]);
        for (part, aggregates) in parts.enumerate() {
            for row in self.session.texts(&self.query(aggregates, &steps))? {
                let mut values = row.iter().map(|it| number(it.as_ref()));
                let [position, rows, newest] = [(); 3].map(|()| values.next().flatten());
                let step = position.map_or(steps.end - 1, |it| steps.start + it as i64);
                let bucket = buckets.entry(step).or_insert(Measured {
                    rows: rows.unwrap_or(0.0),
                    newest: newest.map(|it| it / MICROSECONDS as f64),
                    values: Vec::new(),
                });
                bucket.values.resize(part * MOST_AGGREGATES, None);
                bucket.values.extend(values);
            }
        }
        Ok(buckets)
    }

    fn query(&self, aggregates: &[Aggregate], steps: &Range<i64>) -> String {
        let (dialect, table) = (self.session.dialect(), self.table);
        let list = aggregates
            .iter()
            .enumerate()
            .map(|(position, it)| format!(",\n    {} as a{position}", it.sql))
            .join("");
        let Some((time, microseconds)) = &self.time else {
            let nothing = format!("cast(null as {})", dialect.seed_type(SeedType::Number));
            return format!(
                "select {nothing} as weirline_bucket, count(*) as n, {nothing} as newest{list}\nfrom {table}"
            );
        };
        let [start, end] = [steps.start, steps.end].map(|it| self.start_of(it));
        let since_start = format!("({microseconds} - ({}))", start.as_microsecond());
        format!(
            "select {} as weirline_bucket, count(*) as n, max({microseconds}) as newest{list}
from {table}
where {} and {}
group by 1",
            dialect.divide(&since_start, (self.bucket_seconds * MICROSECONDS) as u128),
            dialect.compare_time(time, ">=", start),
            dialect.compare_time(time, "<", end),
        )
    }
}
