//! The configs that deal with time: snapshots, microbatch and source freshness.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::Config;
use crate::diagnostic::{Code, Diagnostic, Error, Result};

/// Loading has checked that an enabled snapshot has what its strategy needs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct SnapshotConfig<'a> {
    pub(crate) strategy: SnapshotStrategy<'a>,
    /// As written: one text may be an expression, and is not split at its commas.
    pub(crate) unique_key: Vec<&'a str>,
    pub(crate) updated_at: Option<&'a str>,
    pub(crate) check_cols: CheckColumns<'a>,
    pub(crate) hard_deletes: HardDeletes,
    pub(crate) columns: SnapshotColumns<'a>,
    /// SQL for the `valid_to` of open versions, in place of null.
    pub(crate) dbt_valid_to_current: Option<&'a str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SnapshotStrategy<'a> {
    Timestamp,
    Check,
    Custom(&'a str),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum CheckColumns<'a> {
    All,
    Listed(Vec<&'a str>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum HardDeletes {
    Ignore,
    Invalidate,
    NewRecord,
}

/// The names of the columns that a snapshot adds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct SnapshotColumns<'a> {
    pub(crate) scd_id: &'a str,
    pub(crate) updated_at: &'a str,
    pub(crate) valid_from: &'a str,
    pub(crate) valid_to: &'a str,
    pub(crate) is_deleted: &'a str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Microbatch<'a> {
    pub(crate) event_time: &'a str,
    pub(crate) begin: Timestamp,
    pub(crate) batch_size: BatchSize,
    pub(crate) lookback: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BatchSize {
    Hour,
    Day,
    Month,
    Year,
}

/// How old a source's newest row may be. At least one of the two thresholds is set.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Freshness<'a> {
    pub(crate) warn_after: Option<Threshold>,
    pub(crate) error_after: Option<Threshold>,
    pub(crate) filter: Option<&'a str>,
    pub(crate) loaded_at_field: Option<&'a str>,
    /// A template.
    pub(crate) loaded_at_query: Option<&'a str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Threshold {
    pub(crate) count: u32,
    pub(crate) period: Period,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Period {
    Minute,
    Hour,
    Day,
}

impl Threshold {
    pub(crate) fn duration(self) -> SignedDuration {
        let minutes = match self.period {
            Period::Minute => 1,
            Period::Hour => 60,
            Period::Day => 24 * 60,
        };
        SignedDuration::from_mins(minutes * i64::from(self.count))
    }
}

impl Config {
    pub(crate) fn snapshot(&self) -> SnapshotConfig<'_> {
        let filled = |key: &str| self.text(key).filter(|text| !text.is_empty());
        let column = |name: &'static str| {
            let renamed = self.get("snapshot_meta_column_names");
            let renamed = renamed.and_then(|names| names[name].as_str());
            renamed.filter(|it| !it.is_empty()).unwrap_or(name)
        };
        SnapshotConfig {
            strategy: match self.text("strategy").unwrap_or_default() {
                "timestamp" => SnapshotStrategy::Timestamp,
                "check" => SnapshotStrategy::Check,
                other => SnapshotStrategy::Custom(other),
            },
            unique_key: self.texts("unique_key"),
            updated_at: filled("updated_at"),
            check_cols: match self.text("check_cols") {
                Some("all") => CheckColumns::All,
                _ => CheckColumns::Listed(self.texts("check_cols")),
            },
            hard_deletes: match self.text("hard_deletes") {
                Some("new_record") => HardDeletes::NewRecord,
                Some("invalidate") => HardDeletes::Invalidate,
                _ if self.flag("invalidate_hard_deletes") == Some(true) => HardDeletes::Invalidate,
                _ => HardDeletes::Ignore,
            },
            columns: SnapshotColumns {
                scd_id: column("dbt_scd_id"),
                updated_at: column("dbt_updated_at"),
                valid_from: column("dbt_valid_from"),
                valid_to: column("dbt_valid_to"),
                is_deleted: column("dbt_is_deleted"),
            },
            dbt_valid_to_current: filled("dbt_valid_to_current"),
        }
    }

    /// The error has no place yet.
    pub(crate) fn microbatch(&self) -> Result<Microbatch<'_>> {
        let needs = |key: &str, example: &str| -> Error {
            let message = match self.explicit(key) {
                Some(value) => format!("a microbatch model cannot have the '{key}' {value}"),
                None => format!("a microbatch model needs the config '{key}'"),
            };
            let problem = Diagnostic::new(Code::InvalidConfig, message);
            problem.with_hint(format!("for example: {example}")).into()
        };
        let batch_size = self.get("batch_size").map(BatchSize::deserialize);
        let lookback = self.explicit("lookback").map_or(Some(1), Json::as_u64);
        Ok(Microbatch {
            event_time: self
                .text("event_time")
                .ok_or_else(|| needs("event_time", "event_time='created_at'"))?,
            begin: self
                .text("begin")
                .and_then(instant)
                .ok_or_else(|| needs("begin", "begin='2024-01-01'"))?,
            batch_size: batch_size
                .and_then(Result::ok)
                .ok_or_else(|| needs("batch_size", "batch_size='day', or hour, month or year"))?,
            lookback: lookback
                .and_then(|count| count.try_into().ok())
                .ok_or_else(|| needs("lookback", "lookback=3"))?,
        })
    }

    /// `None` for a source whose freshness is not checked.
    pub(crate) fn freshness(&self) -> Option<Freshness<'_>> {
        let written = self.explicit("freshness")?;
        let [warn_after, error_after] =
            ["warn_after", "error_after"].map(|key| Threshold::deserialize(&written[key]).ok());
        warn_after.or(error_after).map(|_| Freshness {
            warn_after,
            error_after,
            filter: written["filter"].as_str(),
            loaded_at_field: self.text("loaded_at_field"),
            loaded_at_query: self.text("loaded_at_query"),
        })
    }
}

/// An ISO date or time, which is in UTC unless it has an offset.
pub(crate) fn instant(text: &str) -> Option<Timestamp> {
    let in_utc = || {
        TimeZone::UTC
            .to_timestamp(text.parse::<DateTime>().ok()?)
            .ok()
    };
    text.parse().ok().or_else(in_utc)
}
