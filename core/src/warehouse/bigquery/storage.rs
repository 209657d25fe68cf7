//! What a model's config says about how BigQuery stores it.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::diagnostic::{Code, Diagnostic, Result};
use crate::warehouse::capabilities::as_sql;
use crate::warehouse::cloud::escaped_literal;
use crate::warehouse::{RelationKind, TableOptions};

/// Configs whose value is that of the option of the same name.
const OF_TABLES: [&str; 2] = ["partition_expiration_days", "enable_change_history"];
const OF_MATERIALIZED_VIEWS: [&str; 4] = [
    "enable_refresh",
    "refresh_interval_minutes",
    "max_staleness",
    "allow_non_incremental_definition",
];

/// `partition_by`.
#[derive(Deserialize)]
pub(super) struct Partitioning {
    pub(super) field: String,
    data_type: Option<String>,
    granularity: Option<String>,
    range: Option<Range>,
}

#[derive(Deserialize)]
struct Range {
    start: Json,
    end: Json,
    interval: Json,
}

impl Partitioning {
    pub(super) fn of(options: TableOptions) -> Result<Option<Self>> {
        let read = options
            .get("partition_by")
            .map(Self::deserialize)
            .transpose();
        read.map_err(|cause| invalid(&cause.to_string()))
    }

    fn expression(&self) -> Result<String> {
        let lower =
            |it: &Option<String>, default: &str| it.as_deref().unwrap_or(default).to_lowercase();
        let (field, granularity) = (&self.field, lower(&self.granularity, "day"));
        match (lower(&self.data_type, "date").as_str(), &self.range) {
            ("date", _) if granularity == "day" => Ok(field.clone()),
            (time @ ("date" | "datetime" | "timestamp"), _) => {
                Ok(format!("{time}_trunc({field}, {granularity})"))
            }
            (
                "int64",
                Some(Range {
                    start,
                    end,
                    interval,
                }),
            ) => {
                let bounds = [start, end, interval].map(as_sql).join(", ");
                Ok(format!("range_bucket({field}, generate_array({bounds}))"))
            }
            _ => Err(invalid(
                "its data_type must be date, datetime, timestamp, or int64 with a range",
            )),
        }
    }
}

fn invalid(problem: &str) -> crate::diagnostic::Error {
    let problem = Diagnostic::new(
        Code::InvalidConfig,
        format!("'partition_by' is wrong: {problem}"),
    );
    problem
        .with_hint("write it as {'field': 'day', 'data_type': 'date'}")
        .into()
}

/// All that stands between a relation's name, or its columns, and `as`.
pub(super) fn clauses(options: TableOptions, kind: RelationKind) -> Result<String> {
    let mut clauses = Vec::new();
    if kind != RelationKind::View {
        if let Some(partitioning) = Partitioning::of(options)? {
            clauses.push(format!("partition by {}", partitioning.expression()?));
        }
        clauses.extend(
            options
                .sql("cluster_by")
                .map(|it| format!("cluster by {it}")),
        );
    }
    let settings = settings(options, kind)
        .into_iter()
        .map(|(name, value)| format!("{name} = {value}"))
        .join(", ");
    clauses.extend((!settings.is_empty()).then(|| format!("options ({settings})")));
    Ok(clauses.iter().map(|it| format!("\n{it}")).collect())
}

fn settings(options: TableOptions, kind: RelationKind) -> Vec<(&'static str, String)> {
    let hours = if options.temporary {
        Some("12".into())
    } else {
        options.sql("hours_to_expiration")
    };
    let expiry = hours.map(|it| format!("timestamp_add(current_timestamp(), interval {it} hour)"));
    let from_meta = options
        .get("meta")
        .filter(|_| options.get("labels_from_meta") == Some(&Json::Bool(true)));
    // Staged rows need the same key as stored ones.
    let key = options
        .config
        .and_then(|it| it.get("kms_key_name")?.as_str());
    let mut settings = vec![
        ("expiration_timestamp", expiry),
        ("labels", pairs([from_meta, options.get("labels")])),
        ("tags", pairs([options.get("resource_tags"), None])),
        (
            "kms_key_name",
            key.filter(|_| kind != RelationKind::View)
                .map(escaped_literal),
        ),
    ];
    let plain = |name: &'static str| (name, options.sql(name));
    match kind {
        RelationKind::Table => {
            settings.extend(OF_TABLES.map(plain));
            settings.extend(
                options
                    .get("partition_by")
                    .filter(|_| !options.is_scratch)
                    .map(|_| plain("require_partition_filter")),
            );
        }
        RelationKind::MaterializedView => settings.extend(OF_MATERIALIZED_VIEWS.map(plain)),
        RelationKind::View => {}
    }
    settings
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .collect()
}

/// The entries of the second win.
fn pairs(mappings: [Option<&Json>; 2]) -> Option<String> {
    let entries = mappings
        .into_iter()
        .flatten()
        .filter_map(Json::as_object)
        .flatten();
    let entries = indexmap::IndexMap::<_, _>::from_iter(entries);
    let pair = |(name, value): (&&String, &&Json)| {
        format!(
            "({}, {})",
            escaped_literal(name),
            escaped_literal(&as_sql(value))
        )
    };
    (!entries.is_empty()).then(|| format!("[{}]", entries.iter().map(pair).format(", ")))
}
