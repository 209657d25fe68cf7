//! `datetime.timedelta`.

use std::cmp::Ordering;
use std::fmt;

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive, Zero};

use super::super::argument::{Argument, as_integer, bind};
use super::super::class::{self, Class, Method, Outcome};
use super::super::decimal::exact_number;
use super::{DAY, SECOND};
use crate::template::{Arguments, BinaryOp, Fault, Value, fault};

const MAX_DAYS: i128 = 999_999_999;
const UNITS: [(&str, i128); 7] = [
    ("days", DAY),
    ("seconds", SECOND),
    ("microseconds", 1),
    ("milliseconds", 1000),
    ("minutes", 60 * SECOND),
    ("hours", 3600 * SECOND),
    ("weeks", 7 * DAY),
];

/// A length of time.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Delta {
    pub(crate) microseconds: i128,
}

pub(super) fn class() -> Value {
    class::class("datetime.timedelta", construct, |name| {
        let microseconds = match name {
            "min" => -MAX_DAYS * DAY,
            "max" => (MAX_DAYS + 1) * DAY - 1,
            "resolution" => 1,
            _ => return None,
        };
        Some(Delta { microseconds }.into_value())
    })
}

fn construct(arguments: Arguments) -> Outcome {
    let amounts = bind(&arguments, "timedelta", UNITS.map(|(name, _)| name), 0)?;
    let mut total = BigDecimal::zero();
    for (amount, (_, unit)) in amounts.iter().zip(UNITS) {
        if amount.is_given() {
            total += finite(amount)? * BigDecimal::from(unit);
        }
    }
    Delta::checked(round(&total)?)
}

pub(super) fn finite(amount: &Argument) -> Outcome<BigDecimal> {
    exact_number(&amount.value()).ok_or_else(|| amount.is_not("a finite number"))
}

pub(super) fn round(microseconds: &BigDecimal) -> Outcome<i128> {
    let whole = microseconds.with_scale_round(0, RoundingMode::HalfEven);
    whole.to_i128().ok_or_else(too_long)
}

fn too_long() -> Fault {
    fault(format!("a timedelta cannot exceed {MAX_DAYS} days"))
}

fn floor_divide(dividend: i128, divisor: i128) -> i128 {
    let rounds_up = dividend % divisor != 0 && (dividend < 0) != (divisor < 0);
    dividend / divisor - i128::from(rounds_up)
}

impl Delta {
    pub(super) fn checked(microseconds: i128) -> Outcome {
        match microseconds.div_euclid(DAY).abs() {
            0..=MAX_DAYS => Ok(Self { microseconds }.into_value()),
            _ => Err(too_long()),
        }
    }

    pub(super) fn days(self) -> i128 {
        self.microseconds.div_euclid(DAY)
    }

    fn parts(self) -> [(&'static str, i128); 3] {
        [
            ("days", self.days()),
            ("seconds", self.microseconds.rem_euclid(DAY) / SECOND),
            ("microseconds", self.microseconds.rem_euclid(SECOND)),
        ]
    }

    fn with_delta(self, op: BinaryOp, other: i128) -> Option<Outcome> {
        Some(match op {
            BinaryOp::Add => Self::checked(self.microseconds + other),
            BinaryOp::Sub => Self::checked(self.microseconds - other),
            BinaryOp::Div | BinaryOp::FloorDiv | BinaryOp::Rem if other == 0 => {
                Err(fault("division by zero"))
            }
            BinaryOp::Div => Ok((self.microseconds as f64 / other as f64).into()),
            BinaryOp::FloorDiv => Ok(floor_divide(self.microseconds, other).into()),
            BinaryOp::Rem => {
                Self::checked(self.microseconds - floor_divide(self.microseconds, other) * other)
            }
            _ => return None,
        })
    }

    fn with_number(self, op: BinaryOp, other: &Value) -> Option<Outcome> {
        let (this, number) = (BigDecimal::from(self.microseconds), exact_number(other)?);
        let microseconds = match op {
            BinaryOp::Mul => round(&(this * number)),
            BinaryOp::Div | BinaryOp::FloorDiv if number.is_zero() => {
                Err(fault("division by zero"))
            }
            BinaryOp::Div => round(&(this / number)),
            BinaryOp::FloorDiv => Ok(floor_divide(self.microseconds, as_integer(other)?)),
            _ => return None,
        };
        Some(microseconds.and_then(Self::checked))
    }
}

impl fmt::Display for Delta {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [(_, days), (_, seconds), (_, microseconds)] = self.parts();
        match days {
            0 => {}
            1 | -1 => write!(f, "{days} day, ")?,
            _ => write!(f, "{days} days, ")?,
        }
        let (hours, minutes) = (seconds / 3600, seconds / 60 % 60);
        write!(f, "{hours}:{minutes:02}:{:02}", seconds % 60)?;
        if microseconds != 0 {
            write!(f, ".{microseconds:06}")?;
        }
        Ok(())
    }
}

impl Class for Delta {
    fn repr(&self) -> String {
        if self.microseconds == 0 {
            return "datetime.timedelta(0)".to_owned();
        }
        let parts = self.parts().into_iter().filter(|(_, part)| *part != 0);
        let parts: Vec<_> = parts.map(|(name, part)| format!("{name}={part}")).collect();
        format!("datetime.timedelta({})", parts.join(", "))
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        let (_, part) = self.parts().into_iter().find(|(part, _)| *part == name)?;
        Some(Value::from(part as i64))
    }

    fn method(&self, name: &str) -> Option<Method<Self>> {
        match name {
            "total_seconds" => Some(|this, _, _| Ok((this.microseconds as f64 / 1e6).into())),
            _ => None,
        }
    }

    fn is_true(&self) -> bool {
        self.microseconds != 0
    }

    fn binary(&self, op: BinaryOp, other: &Value, reflected: bool) -> Option<Outcome> {
        match (Self::of(other), reflected) {
            (Some(other), false) => self.with_delta(op, other.microseconds),
            (None, false) => self.with_number(op, other),
            (None, true) if matches!(op, BinaryOp::Mul) => self.with_number(op, other),
            _ => None,
        }
    }

    fn compare(&self, other: &Value) -> Option<Ordering> {
        Some(self.microseconds.cmp(&Self::of(other)?.microseconds))
    }
}
