//! The type of an agate column, which dbt infers from the values in it.

use std::fmt;

use minijinja::value::ValueKind;

use super::super::argument::only;
use super::super::class::{Class, Method};
use super::super::decimal::Decimal;
use super::super::time::{Date, DateTime};
use crate::template::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum CellType {
    Integer,
    Number,
    Boolean,
    Date,
    DateTime,
    Text,
}

impl CellType {
    /// A column of nothing but nulls is one of integers.
    pub(super) fn infer<'a>(mut cells: impl Iterator<Item = &'a Value>) -> Self {
        match cells.find(|cell| !cell.is_none()) {
            None => Self::Integer,
            Some(cell) if cell.kind() == ValueKind::Bool => Self::Boolean,
            Some(cell) if cell.is_integer() => Self::Integer,
            Some(cell) if Decimal::of(cell).is_some() => Self::Number,
            Some(cell) if Date::of(cell).is_some() => Self::Date,
            Some(cell) if DateTime::of(cell).is_some() => Self::DateTime,
            Some(_) => Self::Text,
        }
    }
}

/// A cell as a value that JSON can hold.
pub(super) fn jsonify(cell: &Value) -> Value {
    if let Some(decimal) = Decimal::of(cell) {
        return decimal.to_float().into();
    }
    match cell.kind() {
        ValueKind::Plain => csvify(cell),
        _ => cell.clone(),
    }
}

/// A cell as text, unless it is `None`.
pub(super) fn csvify(cell: &Value) -> Value {
    match DateTime::of(cell) {
        Some(moment) => moment.isoformat("T", None).into(),
        None if cell.is_none() => cell.clone(),
        None => cell.to_string().into(),
    }
}

/// Templates tell the types apart by this text.
impl fmt::Display for CellType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let module = match self {
            Self::Integer | Self::Number => "dbt_common.clients.agate_helper",
            Self::Boolean => "agate.data_types.boolean",
            Self::Date => "agate.data_types.date",
            Self::DateTime => "agate.data_types.date_time",
            Self::Text => "agate.data_types.text",
        };
        write!(f, "<{module}.{self:?} object>")
    }
}

impl Class for CellType {
    fn method(&self, name: &str) -> Option<Method<Self>> {
        Some(match name {
            "jsonify" => |_, _, arguments| Ok(jsonify(&only(&arguments, "jsonify", "d")?.value())),
            "csvify" => |_, _, arguments| Ok(csvify(&only(&arguments, "csvify", "d")?.value())),
            _ => return None,
        })
    }
}
