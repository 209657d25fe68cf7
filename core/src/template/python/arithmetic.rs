//! The arithmetic operators, on numbers and on everything else that Python gives them a meaning for.

use minijinja::Value;

use super::compare::is_set_like;
use super::operand::Hosted;
use super::types::{Number, Type, count, int, misuse, type_name, type_of};
use super::{append_all, is_undefined, items, list, printf, set, string, tuple};
use crate::template::fault::{Fault, Outcome, fault, hinted, undefined};
use crate::template::limits;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    FloorDiv,
    Rem,
}

impl BinaryOp {
    fn sign(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::Div => "/",
            Self::FloorDiv => "//",
            Self::Rem => "%",
        }
    }
}

pub(crate) fn binary(op: BinaryOp, left: &Value, right: &Value) -> Outcome {
    if let (Some(a), Some(b)) = (Number::of(left), Number::of(right)) {
        return numeric(op, a, b);
    }
    match (op, type_of(left), type_of(right)) {
        (BinaryOp::Add, Type::Str, Type::Str) => add_texts(left, right),
        (BinaryOp::Add, Type::List, Type::List) => Ok(list(joined(left, right)?)),
        (BinaryOp::Add, Type::Tuple, Type::Tuple) => Ok(tuple(joined(left, right)?)),
        (BinaryOp::Mul, Type::Str | Type::List | Type::Tuple, Type::Int | Type::Bool) => {
            repeat(left, count(right)?)
        }
        (BinaryOp::Mul, Type::Int | Type::Bool, Type::Str | Type::List | Type::Tuple) => {
            repeat(right, count(left)?)
        }
        (BinaryOp::Rem, Type::Str, _) => printf(left.as_str().unwrap_or_default(), right),
        (BinaryOp::Sub, Type::Set, Type::Set)
        | (BinaryOp::Sub, Type::View, _)
        | (BinaryOp::Sub, _, Type::View)
            if is_set_like(left) || is_set_like(right) =>
        {
            set::combine("difference", left, std::slice::from_ref(right))
        }
        _ => {
            let forward = || Hosted::hooks(left)?.binary(op, right, false);
            let reflected = || Hosted::hooks(right)?.binary(op, left, true);
            let outcome = forward().or_else(reflected);
            outcome.unwrap_or_else(|| Err(unsupported(op.sign(), left, right)))
        }
    }
}

fn unsupported(sign: &str, left: &Value, right: &Value) -> Fault {
    if is_undefined(left) || is_undefined(right) {
        return undefined();
    }
    let (a, b) = (type_name(left), type_name(right));
    let message = format!("'{sign}' is not supported between '{a}' and '{b}'");
    if sign == "+" && (a == "str" || b == "str") {
        return hinted(message, "`~` joins any values as text");
    }
    fault(message)
}

/// Text that is added to markup, such as the result of `tojson`, is escaped, as in Jinja.
fn add_texts(left: &Value, right: &Value) -> Outcome {
    if !left.is_safe() && !right.is_safe() {
        return super::join("", &[left.clone(), right.clone()]);
    }
    let sum = super::join("", &[string::escape(left)?, string::escape(right)?])?;
    Ok(Value::from_safe_string(sum.to_string()))
}

fn joined(left: &Value, right: &Value) -> Outcome<Vec<Value>> {
    let mut all = items(left)?;
    append_all(&mut all, right)?;
    Ok(all)
}

fn repeat(value: &Value, times: usize) -> Outcome {
    if let Some(text) = value.as_str() {
        limits::text(text.len().saturating_mul(times))?;
        return Ok(text.repeat(times).into());
    }
    let once = items(value)?;
    let length = once.len().saturating_mul(times);
    limits::items(length)?;
    let all = once.iter().cycle().take(length).cloned();
    Ok(match type_of(value) {
        Type::Tuple => tuple(all),
        _ => list(all),
    })
}

pub(super) fn too_large() -> Fault {
    limits::exceeded(
        "a whole number has more than 38 digits",
        "calculate with floats, or in SQL",
    )
}

fn numeric(op: BinaryOp, left: Number, right: Number) -> Outcome {
    let (a, b) = (left.float(), right.float());
    if b == 0.0 && matches!(op, BinaryOp::Div | BinaryOp::FloorDiv | BinaryOp::Rem) {
        return Err(fault("division by zero"));
    }
    if let (Number::Int(a), Number::Int(b)) = (left, right)
        && op != BinaryOp::Div
    {
        return whole(op, a, b).map(int).ok_or_else(too_large);
    }
    Ok(Value::from(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a * b,
        BinaryOp::Div => a / b,
        BinaryOp::FloorDiv => ((a - remainder(a, b)) / b).round(),
        BinaryOp::Rem => remainder(a, b),
    }))
}

fn whole(op: BinaryOp, a: i128, b: i128) -> Option<i128> {
    // Rust rounds a quotient towards zero, and Python downwards.
    let is_rounded_up = || {
        a.checked_rem(b)
            .is_some_and(|it| it != 0 && (it < 0) != (b < 0))
    };
    match op {
        BinaryOp::Add => a.checked_add(b),
        BinaryOp::Sub => a.checked_sub(b),
        BinaryOp::Mul => a.checked_mul(b),
        BinaryOp::Div | BinaryOp::FloorDiv => Some(a.checked_div(b)? - i128::from(is_rounded_up())),
        BinaryOp::Rem => Some(a.checked_rem(b)? + b * i128::from(is_rounded_up())),
    }
}

/// It has the sign of the divisor.
fn remainder(a: f64, b: f64) -> f64 {
    let rest = a % b;
    if rest == 0.0 {
        return 0.0_f64.copysign(b);
    }
    if (rest < 0.0) == (b < 0.0) {
        rest
    } else {
        rest + b
    }
}

pub(crate) fn power(left: &Value, right: &Value) -> Outcome {
    let (Some(base), Some(exponent)) = (Number::like(left), Number::like(right)) else {
        return Err(unsupported("**", left, right));
    };
    if let (Number::Int(base), Number::Int(exponent @ 0..)) = (base, exponent) {
        // Beyond this only the parity matters, to the bases that do not overflow.
        let exponent = exponent.min(200 + exponent % 2) as u32;
        return base.checked_pow(exponent).map(int).ok_or_else(too_large);
    }
    let (base, exponent) = (base.float(), exponent.float());
    let result = base.powf(exponent);
    if result.is_finite() || !base.is_finite() || !exponent.is_finite() {
        return Ok(result.into());
    }
    Err(fault(format!(
        "{base} to the power of {exponent} is no finite real number"
    )))
}

pub(crate) fn negate(value: &Value) -> Outcome {
    match Number::of(value) {
        Some(Number::Int(whole)) => whole.checked_neg().map(int).ok_or_else(too_large),
        Some(Number::Float(float)) => Ok((-float).into()),
        None => {
            let negated =
                Hosted::hooks(value).and_then(|it| it.binary(BinaryOp::Mul, &int(-1), false));
            negated.unwrap_or_else(|| Err(misuse(value, "a '{}' cannot have a sign")))
        }
    }
}
