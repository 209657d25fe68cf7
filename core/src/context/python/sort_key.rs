//! The order of agate's cells, in which `None` comes last.

use std::collections::BTreeMap;

use bigdecimal::BigDecimal;
use minijinja::value::ValueKind;

use super::argument::as_float;
use super::class::Class;
use super::decimal::{Decimal, exact_number};
use super::time::{DateTime, Delta};
use crate::template::{self, Value};

/// Unlike the values themselves, any two keys can be compared.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SortKey {
    NegativeInfinity,
    Number(BigDecimal),
    Infinity,
    Microseconds(i128),
    /// Dates too, whose text sorts as they do.
    Text(String),
    Several(Vec<SortKey>),
    NotANumber,
    Null,
}

impl SortKey {
    pub(super) fn of(value: &Value) -> Self {
        match value.try_iter() {
            Ok(items) if value.kind() == ValueKind::Seq => {
                Self::Several(items.map(|item| Self::of_scalar(&item)).collect())
            }
            _ => Self::of_scalar(value),
        }
    }

    fn of_scalar(value: &Value) -> Self {
        if value.is_none() {
            return Self::Null;
        }
        if let Some(number) = exact_number(value) {
            return Self::Number(number);
        }
        let microseconds = DateTime::of(value).map(|moment| moment.position());
        if let Some(microseconds) = microseconds.or_else(|| Some(Delta::of(value)?.microseconds)) {
            return Self::Microseconds(microseconds);
        }
        match Decimal::of(value).map_or_else(|| as_float(value), |it| Some(it.to_float())) {
            Some(f64::NEG_INFINITY) => Self::NegativeInfinity,
            Some(f64::INFINITY) => Self::Infinity,
            Some(_) => Self::NotANumber,
            None => Self::Text(template::to_str(value)),
        }
    }
}

/// The positions of equal values, in the order in which the values first occur.
pub(super) fn group_equal(values: &[Value]) -> Vec<Vec<usize>> {
    let mut groups = BTreeMap::<SortKey, Vec<usize>>::new();
    for (position, value) in values.iter().enumerate() {
        groups.entry(SortKey::of(value)).or_default().push(position);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort();
    groups
}
