//! `decimal.Decimal`, which is what a query's fractional numbers become.

use std::cmp::Ordering;
use std::fmt;
use std::num::NonZeroU64;

use bigdecimal::{BigDecimal, RoundingMode, Signed, ToPrimitive, Zero};

use super::argument::{as_float, as_integer, only};
use super::class::{Class, Method, Outcome};
use super::sequence::Sequence;
use crate::template::{self, BinaryOp, Value, fault};

/// Python's default context keeps this many digits of a result.
const PRECISION: NonZeroU64 = NonZeroU64::new(28).unwrap();
/// Adding two numbers takes memory in proportion to the gap between their exponents.
const MAX_EXPONENT: i64 = 10_000;

#[derive(Debug, Clone)]
pub(super) enum Decimal {
    Finite(BigDecimal),
    /// An infinity or NaN.
    Special(f64),
}

/// The exact value of an integer, a finite float or a finite decimal.
pub(super) fn exact_number(value: &Value) -> Option<BigDecimal> {
    match Decimal::of(value) {
        Some(decimal) => decimal.finite().cloned(),
        None => match as_integer(value) {
            Some(integer) => Some(integer.into()),
            None => as_float(value)?.try_into().ok(),
        },
    }
}

impl Decimal {
    /// The decimal that is written as Python writes the float.
    pub(super) fn from_float(float: f64) -> Self {
        let written = format!("{float:?}").parse();
        written.map_or(Self::Special(float), Self::Finite)
    }

    pub(super) fn finite(&self) -> Option<&BigDecimal> {
        match self {
            Self::Finite(number) => Some(number),
            Self::Special(_) => None,
        }
    }

    pub(super) fn to_float(&self) -> f64 {
        match self {
            // Through text, which is rounded correctly.
            Self::Finite(_) => self.to_string().parse().unwrap_or(f64::NAN),
            Self::Special(float) => *float,
        }
    }

    /// Python does no arithmetic between a decimal and a float.
    fn operand(value: &Value) -> Option<Self> {
        match Self::of(value) {
            Some(decimal) => Some(Self::clone(&decimal)),
            None => Some(Self::Finite(as_integer(value)?.into())),
        }
    }

    fn map(&self, change: impl FnOnce(&BigDecimal) -> BigDecimal) -> Outcome {
        let changed = self.finite().map(change).map(Self::Finite);
        Ok(changed.unwrap_or_else(|| self.clone()).into_value())
    }

    fn as_tuple(&self) -> Value {
        let (digits, exponent) = match self {
            Self::Finite(number) => (digits(number), (-number.fractional_digit_count()).into()),
            Self::Special(float) if float.is_nan() => (String::new(), "n".into()),
            Self::Special(_) => ("0".to_owned(), "F".into()),
        };
        let digits = digits.bytes().map(|digit| Value::from(digit - b'0'));
        let fields = [
            ("sign", u8::from(self.to_float() < 0.0).into()),
            ("digits", template::tuple(digits)),
            ("exponent", exponent),
        ];
        Sequence::named_tuple("DecimalTuple", fields)
    }
}

fn digits(number: &BigDecimal) -> String {
    number.as_bigint_and_scale().0.magnitude().to_string()
}

fn rounded(number: BigDecimal) -> BigDecimal {
    match number.digits() > PRECISION.get() {
        true => number.with_precision_round(PRECISION, RoundingMode::HalfEven),
        false => number,
    }
}

/// An exact result shows as many places as the operation suggests; bigdecimal may drop some.
fn with_places(number: BigDecimal, places: i64) -> BigDecimal {
    let needed = number.normalized().fractional_digit_count();
    rounded(match number.is_zero() {
        true => BigDecimal::new(0.into(), places),
        false => number.with_scale(places.max(needed)),
    })
}

fn arithmetic(op: BinaryOp, left: &BigDecimal, right: &BigDecimal) -> Outcome<BigDecimal> {
    let (left_places, right_places) = (
        left.fractional_digit_count(),
        right.fractional_digit_count(),
    );
    let most_places = left_places.max(right_places);
    let result = match op {
        BinaryOp::Add => with_places(left + right, most_places),
        BinaryOp::Sub => with_places(left - right, most_places),
        BinaryOp::Mul => with_places(left * right, left_places + right_places),
        _ if right.is_zero() => return Err(fault("division by zero")),
        BinaryOp::Div => with_places(left / right, left_places - right_places),
        // Unlike Python's integers, its decimals round a quotient towards zero.
        BinaryOp::FloorDiv => with_places((left - left % right) / right, 0),
        BinaryOp::Rem => with_places(left % right, most_places),
    };
    match result.fractional_digit_count().abs() {
        0..=MAX_EXPONENT => Ok(result),
        _ => Err(fault("the decimal is too large or too small")),
    }
}

/// Arithmetic with an infinity or NaN follows that of floats.
fn special_arithmetic(op: BinaryOp, left: f64, right: f64) -> Decimal {
    Decimal::from_float(match op {
        BinaryOp::Add => left + right,
        BinaryOp::Sub => left - right,
        BinaryOp::Mul => left * right,
        BinaryOp::Div => left / right,
        BinaryOp::FloorDiv => (left / right).trunc(),
        BinaryOp::Rem => left % right,
    })
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = match self {
            Self::Finite(number) => number,
            Self::Special(float) => {
                return f.write_str(&float.to_string().replace("inf", "Infinity"));
            }
        };
        let (digits, places) = (digits(number), number.fractional_digit_count());
        let exponent = digits.len() as i64 - 1 - places;
        if places >= 0 && exponent >= -6 {
            return f.write_str(&number.to_plain_string());
        }
        let sign = if number.is_negative() { "-" } else { "" };
        let (first, rest) = digits.split_at(1);
        let point = if rest.is_empty() { "" } else { "." };
        write!(f, "{sign}{first}{point}{rest}E{exponent:+}")
    }
}

impl Class for Decimal {
    fn repr(&self) -> String {
        format!("Decimal('{self}')")
    }

    fn method(&self, name: &str) -> Option<Method<Self>> {
        Some(match name {
            "normalize" => |this, _, _| this.map(|number| rounded(number.clone()).normalized()),
            "copy_abs" => |this, _, _| this.map(BigDecimal::abs),
            "to_integral" | "to_integral_value" => {
                |this, _, _| this.map(|number| number.with_scale_round(0, RoundingMode::HalfEven))
            }
            "quantize" => |this, _, arguments| {
                let model = only(&arguments, "quantize", "exp")?;
                let places = Self::operand(&model.value())
                    .and_then(|model| Some(model.finite()?.fractional_digit_count()))
                    .ok_or_else(|| model.is_not("a decimal"))?;
                this.map(|number| number.with_scale_round(places, RoundingMode::HalfEven))
            },
            "as_tuple" => |this, _, _| Ok(this.as_tuple()),
            "is_zero" => |this, _, _| Ok((!this.is_true()).into()),
            "is_finite" => |this, _, _| Ok(this.finite().is_some().into()),
            "is_nan" => |this, _, _| Ok(this.to_float().is_nan().into()),
            "is_infinite" => |this, _, _| Ok(this.to_float().is_infinite().into()),
            _ => return None,
        })
    }

    fn is_true(&self) -> bool {
        !self.finite().is_some_and(BigDecimal::is_zero)
    }

    fn binary(&self, op: BinaryOp, other: &Value, reflected: bool) -> Option<Outcome> {
        let other = Self::operand(other)?;
        let (left, right) = if reflected {
            (&other, self)
        } else {
            (self, &other)
        };
        let result = match (left.finite(), right.finite()) {
            (Some(left), Some(right)) => arithmetic(op, left, right).map(Self::Finite),
            _ => Ok(special_arithmetic(op, left.to_float(), right.to_float())),
        };
        Some(result.map(Self::into_value))
    }

    fn compare(&self, other: &Value) -> Option<Ordering> {
        if let (Some(this), Some(other)) = (self.finite(), exact_number(other)) {
            return Some(this.cmp(&other));
        }
        let other = Self::of(other).map_or_else(|| as_float(other), |it| Some(it.to_float()))?;
        self.to_float().partial_cmp(&other)
    }

    /// A whole number stays exact, since a float cannot hold every one.
    fn as_number(&self) -> Option<Value> {
        let whole = self.finite().filter(|it| it.fractional_digit_count() == 0);
        Some(match whole.and_then(BigDecimal::to_i128) {
            Some(integer) => integer.into(),
            None => self.to_float().into(),
        })
    }
}
