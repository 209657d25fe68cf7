//! When two values count as the same.

use super::Tolerance;
use crate::warehouse::{Column, Dialect, Family};

/// A column of each table, in forms that are equal exactly where the values are.
pub(super) fn forms(dialect: &dyn Dialect, [a, b]: [&Column; 2]) -> [String; 2] {
    [form(dialect, a, b), form(dialect, b, a)]
}

fn form(dialect: &dyn Dialect, own: &Column, other: &Column) -> String {
    let value = dialect.quote(&own.name);
    match (own.family(), other.family()) {
        (Family::Text(_), Family::Text(_)) => dialect.exact_text(&value),
        (Family::Json, Family::Json) => dialect.document(&value),
        (Family::Other, _) if own.data_type == other.data_type => {
            dialect.exact_value(&value, &own.data_type)
        }
        _ if own.data_type == other.data_type => value,
        (mine, theirs) if mine.is_number() && theirs.is_number() => {
            match wider(own, other).or_else(|| wider(other, own)) {
                Some(data_type) => format!("cast({value} as {data_type})"),
                None => dialect.any_number(&value, own),
            }
        }
        // A date, or a time with no zone, is read as UTC.
        (Family::Timestamp { zoned: true }, Family::Date | Family::Timestamp { zoned: false }) => {
            format!("({value} at time zone 'UTC')")
        }
        (Family::Date, theirs) if theirs.is_time() => format!("cast({value} as timestamp)"),
        (mine, theirs) if mine.is_time() && theirs.is_time() => value,
        _ if own.is_nested() && other.is_nested() => dialect.document(&value),
        _ => dialect.exact_text(&value),
    }
}

fn wider<'a>(column: &'a Column, other: &Column) -> Option<&'a str> {
    column.holds(other).then_some(&column.data_type)
}

/// How near the two values of a column must be.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Closeness {
    Equal,
    Within {
        distance: f64,
        /// Both values have one type, in which they can be subtracted without rounding.
        has_one_type: bool,
    },
    Noise {
        /// The share of a value by which it may be off.
        share: f64,
        /// The most that may be left of a sum whose terms cancel.
        residue: f64,
    },
}

const DOUBLE_NOISE: Closeness = Closeness::Noise {
    share: 1e-11,
    residue: 1e-7,
};

const SINGLE_NOISE: Closeness = Closeness::Noise {
    share: 1e-5,
    residue: 1e-4,
};

impl Closeness {
    pub(super) fn of(tolerance: Tolerance, [a, b]: [&Column; 2]) -> Self {
        let families = [a.family(), b.family()];
        let has_floats = |bits| families.contains(&Family::Float { bits });
        match tolerance {
            _ if !families.iter().all(|it| it.is_number()) => Self::Equal,
            Tolerance::Within(distance) if distance > 0.0 => Self::Within {
                distance,
                has_one_type: a.holds(b) || b.holds(a),
            },
            Tolerance::Rounding if has_floats(32) => SINGLE_NOISE,
            Tolerance::Rounding if has_floats(64) => DOUBLE_NOISE,
            _ => Self::Equal,
        }
    }

    /// An aggregate for the `magnitude` of `holds`.
    pub(super) fn magnitude(self, value: &str) -> String {
        let size = format!("abs({})", double(value));
        match self {
            Self::Noise { .. } => format!("max(case when {size} < 1e300 then {size} end)"),
            _ => "0".to_owned(),
        }
    }

    /// The value as something that sorts as a number does.
    pub(super) fn sortable(self, value: &str) -> String {
        match self {
            Self::Equal
            | Self::Within {
                has_one_type: true, ..
            } => value.to_owned(),
            _ => double(value),
        }
    }

    /// A condition that is never NULL. `magnitude` is that of the column's greatest value.
    pub(super) fn holds(self, a: &str, b: &str, magnitude: f64) -> String {
        let equal = format!("{a} is not distinct from {b}");
        let (x, y) = (double(a), double(b));
        let (distance, allowance) = match self {
            Self::Equal => return format!("({equal})"),
            // 1.01 less 1.00 is a little more than 0.01 in binary.
            Self::Within { distance, .. } => (distance * (1.0 + 1e-9), String::new()),
            Self::Noise { share, residue } => (
                residue.min(magnitude * share / 100.0),
                format!(" + {share:e} * greatest(least(abs({x}), abs({y})), 1e-200)"),
            ),
        };
        let (low, high) = (self.sortable(a), self.sortable(b));
        let gap = double(&format!("greatest({low}, {high}) - least({low}, {high})"));
        // Numbers of one sign cannot overflow when subtracted, and NaN is greater than any limit.
        format!(
            "(case when {equal} then true
                when {a} is null or {b} is null then false
                when ({x} < 0) = ({y} < 0) then {gap} <= {distance:e}{allowance}
                when greatest(abs({x}), abs({y})) > {distance:e} then false
                else abs({x}) + abs({y}) <= {distance:e} end)"
        )
    }
}

fn double(value: &str) -> String {
    format!("cast({value} as double precision)")
}
