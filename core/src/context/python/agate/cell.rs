//! One element of an Arrow array, as a Python value or as JSON.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int64Type, IntervalMonthDayNanoType};
use arrow_array::{Array, ArrayRef};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{ArrowError, DataType, IntervalUnit, TimeUnit};
use bigdecimal::BigDecimal;
use serde_json::Value as Json;

use super::super::class::{Class, Outcome};
use super::super::decimal::Decimal;
use super::super::time::{DAY, Date, DateTime, Delta, Time, Zone};
use super::cell_type::jsonify;
use crate::template::{self, Fault, Value, fault};

/// What an element is made of.
enum Shape {
    Null,
    Scalar,
    /// It stands for the one element of this array.
    Encoded(ArrayRef),
    List(ArrayRef),
    /// Each field's name, and the array and row that hold its value.
    Fields(Vec<(String, ArrayRef, usize)>),
}

fn shape(array: &dyn Array, row: usize) -> Result<Shape, ArrowError> {
    let decoded = |to: &DataType| arrow_cast::cast(&array.slice(row, 1), to).map(Shape::Encoded);
    Ok(match array.data_type() {
        DataType::Null => Shape::Null,
        _ if array.is_null(row) => Shape::Null,
        DataType::Dictionary(_, values) => decoded(values)?,
        DataType::RunEndEncoded(_, values) => decoded(values.data_type())?,
        DataType::Union(..) => Shape::Encoded(array.as_union().value(row)),
        DataType::List(_) => Shape::List(array.as_list::<i32>().value(row)),
        DataType::LargeList(_) => Shape::List(array.as_list::<i64>().value(row)),
        DataType::ListView(_) => Shape::List(array.as_list_view::<i32>().value(row)),
        DataType::LargeListView(_) => Shape::List(array.as_list_view::<i64>().value(row)),
        DataType::FixedSizeList(..) => Shape::List(array.as_fixed_size_list().value(row)),
        DataType::Struct(fields) => {
            let names = fields.iter().map(|field| field.name().clone());
            let fields = names.zip(array.as_struct().columns());
            Shape::Fields(fields.map(|(name, it)| (name, it.clone(), row)).collect())
        }
        DataType::Map(..) => {
            let pairs = array.as_map().value(row);
            let field = |index| {
                Ok((
                    display(pairs.column(0), index)?,
                    pairs.column(1).clone(),
                    index,
                ))
            };
            Shape::Fields(
                (0..pairs.len())
                    .map(field)
                    .collect::<Result<_, ArrowError>>()?,
            )
        }
        _ => Shape::Scalar,
    })
}

fn display(array: &dyn Array, row: usize) -> Result<String, ArrowError> {
    let formatter = ArrayFormatter::try_new(array, &FormatOptions::new())?;
    formatter.value(row).try_to_string()
}

fn unreadable(error: ArrowError) -> Fault {
    fault(format!(
        "cannot read a value of the query's result: {error}"
    ))
}

/// The cell of an agate table: a float is a decimal, and what agate has no type for is text.
pub(super) fn cell(array: &dyn Array, row: usize) -> Outcome {
    match shape(array, row).map_err(unreadable)? {
        Shape::Null => Ok(Value::from(())),
        Shape::Encoded(decoded) => cell(&decoded, 0),
        Shape::Scalar => match float(array, row) {
            Some(float) => Ok(Decimal::from_float(float).into_value()),
            None => scalar(array, row),
        },
        _ => Ok(template::dumps(&nested(array, row)?, false, None)?.into()),
    }
}

/// A list or a struct, or what is inside one, ready to be written as JSON.
fn nested(array: &dyn Array, row: usize) -> Outcome {
    Ok(match shape(array, row).map_err(unreadable)? {
        Shape::Null => Value::from(()),
        Shape::Encoded(decoded) => nested(&decoded, 0)?,
        Shape::Scalar => jsonify(&cell(array, row)?),
        Shape::List(items) => {
            let items = (0..items.len()).map(|index| nested(&items, index));
            template::list(items.collect::<Outcome<Vec<_>>>()?)
        }
        Shape::Fields(fields) => {
            let pair = |(name, array, row): (_, ArrayRef, _)| {
                Ok((Value::from(name), nested(&array, row)?))
            };
            template::dict(fields.into_iter().map(pair).collect::<Outcome<Vec<_>>>()?)
        }
    })
}

fn float(array: &dyn Array, row: usize) -> Option<f64> {
    match array.data_type() {
        DataType::Float32 => Some(array.as_primitive::<Float32Type>().value(row).into()),
        DataType::Float64 => Some(array.as_primitive::<Float64Type>().value(row)),
        _ => None,
    }
}

fn scalar(array: &dyn Array, row: usize) -> Outcome {
    let text = || display(array, row).map_err(unreadable);
    let data_type = array.data_type();
    // Drivers send integers of more than 64 bits as decimals.
    if data_type.is_integer() || matches!(data_type, DataType::Decimal128(38, 0)) {
        let text = text()?;
        return Ok(text.parse::<i128>().map_or(text.into(), Value::from));
    }
    Ok(match data_type {
        DataType::Boolean => array.as_boolean().value(row).into(),
        DataType::Utf8 => array.as_string::<i32>().value(row).into(),
        DataType::Binary => bytes(array.as_binary::<i32>().value(row)),
        DataType::LargeBinary => bytes(array.as_binary::<i64>().value(row)),
        DataType::BinaryView => bytes(array.as_binary_view().value(row)),
        _ if data_type.is_numeric() => {
            let text = text()?;
            text.parse()
                .map_or(text.into(), |it| Decimal::Finite(it).into_value())
        }
        _ => match temporal(array, row) {
            Some(value) => value,
            None => text()?.into(),
        },
    })
}

/// Bytes as Python prints them.
fn bytes(bytes: &[u8]) -> Value {
    let escaped = bytes.escape_ascii().to_string();
    match bytes.contains(&b'\'') && !bytes.contains(&b'"') {
        true => format!("b\"{}\"", escaped.replace("\\'", "'")).into(),
        false => format!("b'{}'", escaped.replace("\\\"", "\"")).into(),
    }
}

/// `None` for other types, and for a year that Python does not have.
fn temporal(array: &dyn Array, row: usize) -> Option<Value> {
    let count = || {
        let counts = arrow_cast::cast(&array.slice(row, 1), &DataType::Int64).ok()?;
        Some(counts.as_primitive::<Int64Type>().value(0))
    };
    let duration = |microseconds| Value::from(Delta { microseconds }.to_string());
    Some(match array.data_type() {
        DataType::Date32 => date(count()?)?.into_value(),
        DataType::Date64 => date(count()?.div_euclid(86_400_000))?.into_value(),
        DataType::Timestamp(unit, zone) => {
            timestamp(count()?, *unit, zone.as_deref())?.into_value()
        }
        DataType::Time32(unit) | DataType::Time64(unit) => {
            let since_midnight = microseconds(count()?, *unit).try_into().ok()?;
            Time::from_microseconds(since_midnight).to_string().into()
        }
        DataType::Duration(unit) => duration(microseconds(count()?, *unit)),
        DataType::Interval(IntervalUnit::MonthDayNano) => {
            let interval = array.as_primitive::<IntervalMonthDayNanoType>().value(row);
            let days = i128::from(interval.months) * 30 + i128::from(interval.days);
            duration(days * DAY + microseconds(interval.nanoseconds, TimeUnit::Nanosecond))
        }
        _ => return None,
    })
}

fn microseconds(count: i64, unit: TimeUnit) -> i128 {
    let count = i128::from(count);
    match unit {
        TimeUnit::Second => count * 1_000_000,
        TimeUnit::Millisecond => count * 1000,
        TimeUnit::Microsecond => count,
        TimeUnit::Nanosecond => count.div_euclid(1000),
    }
}

/// The largest count stands for `infinity`, which Python's drivers give as the last moment.
fn infinity(count: i64, largest: i64) -> Option<DateTime> {
    let end = if count > 0 {
        DateTime::MAX
    } else {
        DateTime::MIN
    };
    (count.saturating_abs() >= largest).then_some(end)
}

fn date(days: i64) -> Option<Date> {
    let infinite = infinity(days, i32::MAX.into()).map(|end| end.date());
    infinite.or_else(|| Date::from_epoch_days(days.into()).ok())
}

fn timestamp(count: i64, unit: TimeUnit, zone: Option<&str>) -> Option<DateTime> {
    let instant = microseconds(count, unit);
    infinity(count, i64::MAX).or_else(|| match zone {
        Some(zone) => DateTime::from_instant(instant, Some(&Zone::of_arrow(zone))).ok(),
        None => DateTime::from_microseconds(instant, None).ok(),
    })
}

/// A number or a boolean where JSON holds it exactly, lists and structs nested, the rest as text.
pub(crate) fn cell_json(array: &dyn Array, row: usize) -> Json {
    match shape(array, row) {
        Ok(Shape::Null) => Json::Null,
        Ok(Shape::Encoded(decoded)) => cell_json(&decoded, 0),
        Ok(Shape::List(items)) => (0..items.len()).map(|it| cell_json(&items, it)).collect(),
        Ok(Shape::Fields(fields)) => {
            let pair = |(name, array, row): (String, ArrayRef, _)| (name, cell_json(&array, row));
            fields.into_iter().map(pair).collect()
        }
        Ok(Shape::Scalar) | Err(_) => scalar_json(array, row),
    }
}

fn scalar_json(array: &dyn Array, row: usize) -> Json {
    if let Some(booleans) = array.as_boolean_opt() {
        return booleans.value(row).into();
    }
    // Arrow cannot print an infinite date, and says so.
    let text = display(array, row).unwrap_or_else(|error| match temporal(array, row) {
        Some(value) => value.to_string(),
        None => error.to_string(),
    });
    let number = array.data_type().is_numeric().then(|| exact_number(&text));
    number.flatten().unwrap_or(text.into())
}

fn exact_number(text: &str) -> Option<Json> {
    if !text.contains(['.', 'e']) {
        let signed = text.parse::<i64>().map(Json::from);
        return signed.or_else(|_| text.parse::<u64>().map(Json::from)).ok();
    }
    let (float, written): (f64, BigDecimal) = (text.parse().ok()?, text.parse().ok()?);
    (Decimal::from_float(float).finite() == Some(&written)).then(|| float.into())
}
