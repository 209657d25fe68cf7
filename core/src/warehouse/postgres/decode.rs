//! PostgreSQL's types as Arrow's, and its text for a value as that value.

use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::types::{
    Date32Type, IntervalMonthDayNanoType, Time64MicrosecondType, TimestampMicrosecondType,
};
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, BinaryArray, ListArray, PrimitiveArray, StringArray,
};
use arrow_buffer::OffsetBuffer;
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{
    DECIMAL128_MAX_PRECISION, DECIMAL256_MAX_PRECISION, DataType, IntervalUnit, TimeUnit,
};
use tokio_postgres::types::{Kind, Type};

use super::time;

/// A type that Arrow lacks is text. `all_values` are given where the whole result has been read.
pub(super) fn data_type(
    kind: &Type,
    modifier: i32,
    all_values: Option<&[&StringArray]>,
) -> DataType {
    match (kind, kind.kind()) {
        (&Type::BOOL, _) => DataType::Boolean,
        (&Type::INT2, _) => DataType::Int16,
        (&Type::INT4, _) => DataType::Int32,
        (&Type::INT8, _) => DataType::Int64,
        (&Type::OID, _) => DataType::UInt32,
        (&Type::FLOAT4, _) => DataType::Float32,
        (&Type::FLOAT8, _) => DataType::Float64,
        (&Type::BYTEA, _) => DataType::Binary,
        (&Type::DATE, _) => DataType::Date32,
        (&Type::TIME, _) => DataType::Time64(TimeUnit::Microsecond),
        (&Type::TIMESTAMP, _) => DataType::Timestamp(TimeUnit::Microsecond, None),
        (&Type::TIMESTAMPTZ, _) => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        (&Type::INTERVAL, _) => DataType::Interval(IntervalUnit::MonthDayNano),
        (&Type::NUMERIC, _) => declared_decimal(modifier)
            .or_else(|| fitting_decimal(all_values?))
            .unwrap_or(DataType::Utf8),
        // Boxes alone are listed with semicolons, and the two vectors with spaces.
        (&Type::BOX_ARRAY | &Type::INT2_VECTOR | &Type::OID_VECTOR, _) => DataType::Utf8,
        (_, Kind::Array(item)) => DataType::new_list(data_type(item, modifier, all_values), true),
        (_, Kind::Domain(base)) => data_type(base, modifier, all_values),
        _ => DataType::Utf8,
    }
}

fn decimal(precision: usize, scale: usize) -> Option<DataType> {
    let (precision, scale) = (u8::try_from(precision).ok()?, i8::try_from(scale).ok()?);
    match precision {
        _ if scale.unsigned_abs() > precision => None,
        _ if precision <= DECIMAL128_MAX_PRECISION => Some(DataType::Decimal128(precision, scale)),
        ..=DECIMAL256_MAX_PRECISION => Some(DataType::Decimal256(precision, scale)),
        _ => None,
    }
}

fn declared_decimal(modifier: i32) -> Option<DataType> {
    let sizes = usize::try_from(modifier).ok()?.checked_sub(4)?;
    decimal(sizes >> 16, sizes & 0xffff)
}

/// The decimal that holds every number in these texts, which may be arrays.
fn fitting_decimal(texts: &[&StringArray]) -> Option<DataType> {
    let values = texts.iter().flat_map(|text| text.iter().flatten());
    let (mut whole, mut scale) = (0, 0);
    for number in values.flat_map(|text| text.split(['{', ',', '}', '-'])) {
        let (before, after) = number.split_once('.').unwrap_or((number, ""));
        (whole, scale) = (whole.max(before.len()), scale.max(after.len()));
    }
    let widths = [DECIMAL128_MAX_PRECISION, DECIMAL256_MAX_PRECISION].map(usize::from);
    decimal(
        widths.into_iter().find(|width| whole + scale <= *width)?,
        scale,
    )
}

/// `None` if any value does not fit.
pub(super) fn array(texts: &StringArray, data_type: &DataType) -> Option<ArrayRef> {
    Some(match data_type {
        DataType::Date32 => Arc::new(parsed::<Date32Type>(texts, time::date)?),
        DataType::Time64(_) => Arc::new(parsed::<Time64MicrosecondType>(texts, time::time_of_day)?),
        DataType::Timestamp(_, zone) => Arc::new(
            parsed::<TimestampMicrosecondType>(texts, time::timestamp)?
                .with_timezone_opt(zone.clone()),
        ),
        DataType::Interval(_) => {
            Arc::new(parsed::<IntervalMonthDayNanoType>(texts, time::interval)?)
        }
        DataType::Binary => Arc::new(each::<_, BinaryArray>(texts, bytes)?),
        DataType::List(item) => {
            let (mut items, mut lengths) = (StringBuilder::new(), Vec::new());
            for text in texts {
                lengths.push(text.map_or(Some(0), |text| add_items(text, &mut items))?);
            }
            let values = array(&items.finish(), item.data_type())?;
            let offsets = OffsetBuffer::from_lengths(lengths);
            Arc::new(
                ListArray::try_new(Arc::clone(item), offsets, values, texts.nulls().cloned())
                    .ok()?,
            )
        }
        _ => {
            let strict = CastOptions {
                safe: false,
                ..CastOptions::default()
            };
            cast_with_options(texts, data_type, &strict).ok()?
        }
    })
}

fn each<T, A: FromIterator<Option<T>>>(
    texts: &StringArray,
    parse: fn(&str) -> Option<T>,
) -> Option<A> {
    texts
        .iter()
        .map(|text| text.map_or(Some(None), |text| parse(text).map(Some)))
        .collect()
}

fn parsed<T: ArrowPrimitiveType>(
    texts: &StringArray,
    parse: fn(&str) -> Option<T::Native>,
) -> Option<PrimitiveArray<T>> {
    each::<_, Vec<_>>(texts, parse).map(PrimitiveArray::from_iter)
}

fn bytes(text: &str) -> Option<Vec<u8>> {
    let digits = text.strip_prefix("\\x")?;
    let byte = |start| u8::from_str_radix(digits.get(start..start + 2)?, 16).ok();
    (0..digits.len()).step_by(2).map(byte).collect()
}

/// Reads `{a,"b c",NULL}`, and counts its items. More dimensions, or other bounds, fit no list.
fn add_items(text: &str, items: &mut StringBuilder) -> Option<usize> {
    let mut rest = text.strip_prefix('{')?.strip_suffix('}')?.chars();
    let mut count = 0;
    while !rest.as_str().is_empty() {
        let (mut item, mut in_quotes, mut was_quoted) = (String::new(), false, false);
        while let Some(character) = rest.next() {
            match character {
                '"' => (in_quotes, was_quoted) = (!in_quotes, true),
                '\\' => item.push(rest.next()?),
                '{' if !in_quotes => return None,
                ',' if !in_quotes => break,
                _ => item.push(character),
            }
        }
        items.append_option((was_quoted || item != "NULL").then_some(item));
        count += 1;
    }
    Some(count)
}
