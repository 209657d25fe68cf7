//! The statistics of a table's columns, in one scan.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::detector::Scale;
use crate::diagnostic::Result;
use crate::warehouse::{Column, Dialect, Family, SeedType, Session};

/// PostgreSQL gives 1,664 columns in a result. A wider table takes a scan for each so many.
pub(super) const MOST_AGGREGATES: usize = 1_600;

/// The statistics of one table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TableProfile {
    /// The node's `unique_id`.
    pub id: String,
    /// The node's name.
    pub name: String,
    /// How many rows it has.
    pub rows: u64,
    /// Its columns, in order.
    pub columns: Vec<ColumnProfile>,
}

/// The statistics of one column. Only numbers have the last four.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ColumnProfile {
    /// The column's name.
    pub name: String,
    /// Its type in the warehouse.
    pub data_type: String,
    /// The share of the rows in which it is NULL, from 0 to 1.
    pub null_share: Option<f64>,
    /// How many different values it has. Nested values are not counted.
    pub distinct: Option<u64>,
    /// The least value.
    pub min: Option<f64>,
    /// The greatest value.
    pub max: Option<f64>,
    /// The mean.
    pub mean: Option<f64>,
    /// The standard deviation of the population.
    pub deviation: Option<f64>,
}

/// A number that a scan computes for some rows.
pub(super) struct Aggregate {
    /// Empty for the contributors of the aggregate before it.
    pub(super) metric: String,
    pub(super) scale: Scale,
    pub(super) sql: String,
    /// Whether a bucket with no rows has zero for it, and not nothing.
    pub(super) adds_up: bool,
}

impl Aggregate {
    fn new(dialect: &dyn Dialect, metric: String, scale: Scale, sql: &str) -> Self {
        let sql = format!("cast(({sql}\n) as {})", dialect.seed_type(SeedType::Number));
        Self {
            metric,
            scale,
            sql,
            adds_up: scale == Scale::Count,
        }
    }

    /// A metric in SQL and, for a sum or a mean, the number of its `contributors`.
    pub(super) fn written(dialect: &dyn Dialect, metric: &str, sql: &str) -> Vec<Self> {
        let (function, argument, filter) = sole_call(sql).unwrap_or_default();
        let scale = if function.starts_with("count") {
            Scale::Count
        } else {
            Scale::Amount
        };
        let mut all = vec![Self::new(dialect, metric.to_owned(), scale, sql)];
        all[0].adds_up |= function == "sum";
        if ["sum", "avg"].contains(&&*function)
            && !argument.trim_start().to_lowercase().starts_with("distinct")
        {
            let counted = format!(
                "count(case when cast(({argument}
) as {}) <> 0 then 1 end) {filter}",
                dialect.seed_type(SeedType::Number)
            );
            all.push(Self::new(dialect, String::new(), Scale::Count, &counted));
        }
        all
    }

    /// Each is named `<column>.<statistic>`.
    pub(super) fn of_column(dialect: &dyn Dialect, column: &Column) -> Vec<Self> {
        let (name, family) = (dialect.quote(&column.name), dialect.family(column));
        let double = dialect.seed_type(SeedType::Number);
        let mut all = vec![(
            "null_share",
            Scale::Share,
            format!("avg(cast(case when {name} is null then 1 else 0 end as {double}))"),
        )];
        let is_plain = !column.is_nested()
            && (family != Family::Other || column.data_type.eq_ignore_ascii_case("uuid"));
        if is_plain {
            all.push(("distinct", Scale::Count, format!("count(distinct {name})")));
        }
        if family.is_number() {
            // Some warehouses refuse a deviation of values that are not finite.
            let value = format!(
                "case when abs(cast({name} as {double})) < 1e150 then cast({name} as {double}) end"
            );
            let functions = [
                ("min", "min", Scale::Extreme),
                ("max", "max", Scale::Extreme),
                ("mean", "avg", Scale::Amount),
                ("deviation", "stddev_pop", Scale::Extreme),
            ];
            all.extend(functions.map(|(statistic, function, scale)| {
                (statistic, scale, format!("{function}({value})"))
            }));
        }
        let named = |(statistic, scale, sql): (&str, Scale, String)| {
            Self::new(dialect, format!("{}.{statistic}", column.name), scale, &sql)
        };
        all.into_iter().map(named).collect()
    }
}

/// If one call is all of an expression: its function in lower case, its argument, and its `filter`.
pub(crate) fn sole_call(sql: &str) -> Option<(String, &str, &str)> {
    let (name, rest) = sql.trim().split_once('(')?;
    let mut depth = 1;
    let end = rest.find(|it| {
        depth += i32::from(it == '(') - i32::from(it == ')');
        depth == 0
    })?;
    let after = rest[end + 1..].trim_start();
    let is_filter =
        after.to_lowercase().starts_with("filter") && after.ends_with(')') && !after.contains('/');
    (after.is_empty() || is_filter).then(|| (name.trim().to_lowercase(), &rest[..end], after))
}

pub(super) fn number(text: Option<&String>) -> Option<f64> {
    text?.parse().ok().filter(|it: &f64| it.is_finite())
}

/// The number of rows, and each column's statistics.
pub(crate) fn profile(session: &Session, table: &str) -> Result<(u64, Vec<ColumnProfile>)> {
    let (mut rows, mut profiles) = (0, Vec::new());
    for columns in session
        .query_columns(&format!("select * from {table}"))?
        .chunks(MOST_AGGREGATES / 6)
    {
        let aggregates = columns
            .iter()
            .map(|it| Aggregate::of_column(session.dialect(), it))
            .collect_vec();
        let list = aggregates
            .iter()
            .flatten()
            .enumerate()
            .map(|(position, it)| format!("{} as a{position}", it.sql));
        let row = session.row(&format!(
            "select count(*) as n, {} from {table}",
            list.format(", ")
        ))?;
        let mut values = (1..).map(|position| number(row.text(position).as_ref()));
        rows = row.count(0);
        for (column, aggregates) in columns.iter().zip(&aggregates) {
            let mut own = values
                .by_ref()
                .take(aggregates.len())
                .collect_vec()
                .into_iter();
            let mut next = || own.next().flatten();
            profiles.push(ColumnProfile {
                name: column.name.clone(),
                data_type: column.data_type.clone(),
                null_share: next(),
                distinct: next().map(|it| it as u64),
                min: next(),
                max: next(),
                mean: next(),
                deviation: next(),
            });
        }
    }
    Ok((rows, profiles))
}
