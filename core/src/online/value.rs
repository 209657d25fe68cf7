//! A metric's value, its form in JSON, and a text that sorts as it does.

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Float64Type, Int64Type, TimestampMicrosecondType};
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, TimeUnit};
use bigdecimal::num_bigint::Sign;
use bigdecimal::{BigDecimal, ToPrimitive};
use jiff::civil::{self, Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value as Json;

use crate::diagnostic::{Code, Error, Result};
use crate::state::digest;
use crate::warehouse::{Family, rows_error};

/// Longer texts are ordered by this many characters, and are equal only if all are.
const SORTED_CHARACTERS: usize = 256;
/// JavaScript reads larger integers wrongly.
const LARGEST_PLAIN: u64 = (1 << 53) - 1;
const LARGEST_EXPONENT: i64 = 4_999;

/// One value of one metric.
///
/// In JSON, what has no exact form there is a pair of its kind and a text, as in `["decimal", "1.50"]`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum MetricValue {
    /// SQL's NULL.
    Null,
    /// True or false.
    Boolean(bool),
    /// A whole number.
    Integer(i64),
    /// A binary fraction, which may be infinite or NaN.
    Float(f64),
    /// An exact number, with its scale.
    Decimal(BigDecimal),
    /// A text, a UUID or a JSON document.
    Text(String),
    /// A day.
    Date(Date),
    /// A time in UTC. Unlike an instant, it reaches the end of 9999, which often stands for "never".
    Timestamp(DateTime),
}

macro_rules! conversions {
    ($($from:ty => $kind:ident),*) => {$(
        impl From<$from> for MetricValue {
            fn from(value: $from) -> Self {
                Self::$kind(value.into())
            }
        }
    )*};
}
conversions!(bool => Boolean, i32 => Integer, i64 => Integer, f64 => Float, BigDecimal => Decimal);
conversions!(&str => Text, String => Text, Date => Date, DateTime => Timestamp);

impl From<Timestamp> for MetricValue {
    fn from(instant: Timestamp) -> Self {
        TimeZone::UTC.to_datetime(instant).into()
    }
}

impl Serialize for MetricValue {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => to.serialize_none(),
            Self::Boolean(it) => it.serialize(to),
            Self::Text(it) => it.serialize(to),
            Self::Integer(it) if it.unsigned_abs() <= LARGEST_PLAIN => it.serialize(to),
            Self::Float(it) if it.is_finite() => it.serialize(to),
            Self::Integer(it) => ("integer", it.to_string()).serialize(to),
            Self::Float(it) => ("float", it.to_string().replace("inf", "Infinity")).serialize(to),
            Self::Decimal(it) => ("decimal", it.to_plain_string()).serialize(to),
            Self::Date(it) => ("date", it).serialize(to),
            Self::Timestamp(it) => ("timestamp", format!("{it}Z")).serialize(to),
        }
    }
}

impl<'de> Deserialize<'de> for MetricValue {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let value = match Json::deserialize(from)? {
            Json::Null => Some(Self::Null),
            Json::Bool(it) => Some(it.into()),
            Json::String(it) => Some(it.into()),
            Json::Number(it) if it.is_f64() => it.as_f64().map(Self::Float),
            Json::Number(it) => Self::exact(&it.to_string()),
            Json::Array(pair) => match &pair[..] {
                [Json::String(kind), Json::String(text)] => Self::of_kind(kind, text),
                _ => None,
            },
            Json::Object(_) => None,
        };
        value.ok_or_else(|| {
            serde::de::Error::custom(
                "a value must be null, a boolean, a number, a text, a date or a time",
            )
        })
    }
}

fn decimal(text: &str) -> Option<BigDecimal> {
    let number: BigDecimal = text.parse().ok()?;
    (number.digits() as i64
        + number
            .fractional_digit_count()
            .saturating_abs()
            .min(LARGEST_EXPONENT)
        < LARGEST_EXPONENT)
        .then_some(number)
}

impl MetricValue {
    fn of_kind(kind: &str, text: &str) -> Option<Self> {
        match kind {
            "integer" => Self::exact(text),
            "float" => text.parse().ok().map(Self::Float),
            "decimal" => decimal(text).map(Self::Decimal),
            "date" => text.parse().ok().map(Self::Date),
            "timestamp" => crate::manifest::instant(text).map(Self::from).or_else(|| {
                text.trim_end_matches("+00:00")
                    .trim_end_matches('Z')
                    .parse()
                    .ok()
                    .map(Self::Timestamp)
            }),
            _ => None,
        }
    }

    /// Several warehouses give a sum of integers, or any integer, as a decimal with no fraction.
    fn exact(text: &str) -> Option<Self> {
        let Some(number) = decimal(text) else {
            return Self::of_kind("float", text);
        };
        let whole = number
            .to_i64()
            .filter(|_| number.fractional_digit_count() == 0);
        Some(whole.map_or(Self::Decimal(number), Self::Integer))
    }

    /// A text whose bytes are in the order of the values. Its first letter is the value's kind.
    /// All numbers are one kind, in which a float counts as the decimal that it prints as, and so
    /// are dates and timestamps.
    pub fn sort_key(&self) -> String {
        let time = |it: DateTime| format!("t{:021}", it.duration_since(DateTime::MIN).as_nanos());
        match self {
            Self::Null => "0".to_owned(),
            Self::Boolean(it) => format!("b{it}"),
            Self::Integer(it) => number_key(&BigDecimal::from(*it)),
            Self::Decimal(it) => number_key(it),
            Self::Float(it) if it.is_nan() => "?".to_owned(),
            Self::Float(it) => decimal(&format!("{it:e}")).map_or_else(
                || if *it < 0.0 { "n0" } else { "n4" }.to_owned(),
                |it| number_key(&it),
            ),
            Self::Text(it) => match it.char_indices().nth(SORTED_CHARACTERS) {
                Some((end, _)) => format!("s{}{}", &it[..end], digest([it])),
                None => format!("s{it}"),
            },
            Self::Date(it) => time((*it).into()),
            Self::Timestamp(it) => time(*it),
        }
    }
}

/// The sign, the exponent and the digits. Those of a negative number are turned around.
fn number_key(number: &BigDecimal) -> String {
    let (whole, scale) = number.as_bigint_and_scale();
    let digits = whole.magnitude().to_string();
    let exponent = (digits.len() as i64 - scale).clamp(-LARGEST_EXPONENT, LARGEST_EXPONENT);
    let digits = digits.trim_end_matches('0');
    match whole.sign() {
        Sign::Minus => {
            let turned: String = digits
                .bytes()
                .map(|it| char::from(b'9' - it + b'0'))
                .collect();
            format!("n1{:04}{turned}~", 5_000 - exponent)
        }
        Sign::NoSign => "n2".to_owned(),
        Sign::Plus => format!("n3{:04}{digits}", 5_000 + exponent),
    }
}

/// Infinity becomes the first or the last time that every language has.
fn from_1970(length: SignedDuration) -> DateTime {
    let [first, last] = [
        civil::datetime(1, 1, 1, 0, 0, 0, 0),
        civil::datetime(9999, 12, 31, 23, 59, 59, 999_999_000),
    ];
    let end = if length.is_negative() { first } else { last };
    civil::datetime(1970, 1, 1, 0, 0, 0, 0)
        .checked_add(length)
        .unwrap_or(end)
        .clamp(first, last)
}

/// `family` is the warehouse's word for the column, whose values may have come as text.
pub(crate) fn values_of(column: &ArrayRef, family: Family) -> Result<Vec<MetricValue>> {
    use MetricValue as V;
    fn each<T>(
        cells: impl Iterator<Item = Option<T>>,
        read: impl Fn(T) -> Option<V>,
    ) -> Option<Vec<V>> {
        cells.map(|it| it.map_or(Some(V::Null), &read)).collect()
    }
    let options = arrow_cast::CastOptions {
        safe: false,
        ..Default::default()
    };
    let cast = |to| arrow_cast::cast_with_options(column, &to, &options).map_err(rows_error);
    let texts = |read: &dyn Fn(&str) -> Option<V>| {
        cast(DataType::Utf8).map(|it| each(it.as_string::<i32>().iter(), read))
    };
    let values = match (column.data_type(), family) {
        (DataType::Boolean, _) => each(column.as_boolean().iter(), |it| Some(it.into())),
        (DataType::Int32 | DataType::Int64, _) => each(
            cast(DataType::Int64)?.as_primitive::<Int64Type>().iter(),
            |it| Some(it.into()),
        ),
        (DataType::Float64, _) => each(column.as_primitive::<Float64Type>().iter(), |it| {
            Some(it.into())
        }),
        (kind, _) if kind.is_floating() => texts(&|it| V::of_kind("float", it))?,
        (kind, _) if kind.is_numeric() => texts(&V::exact)?,
        (_, Family::Decimal(_) | Family::Integer { .. }) => texts(&V::exact)?,
        (DataType::Date32 | DataType::Date64, _) => {
            let day = |days: i32| {
                Some(from_1970(SignedDuration::from_hours(24 * i64::from(days))).date())
            };
            each(
                cast(DataType::Date32)?.as_primitive::<Date32Type>().iter(),
                |it| day(it).map(V::Date),
            )
        }
        (DataType::Timestamp(_, zone), _) => {
            let times = cast(DataType::Timestamp(TimeUnit::Microsecond, zone.clone()))?;
            let instant = |it| from_1970(SignedDuration::from_micros(it));
            each(
                times.as_primitive::<TimestampMicrosecondType>().iter(),
                |it| Some(instant(it).into()),
            )
        }
        _ => texts(&|it| Some(it.into()))?,
    };
    values.ok_or_else(|| Error::new(Code::InvalidData, "a value is out of range"))
}
