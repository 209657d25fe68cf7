//! Filters that make or take numbers.

use minijinja::Value;

use crate::template::arguments::{Args, flag};
use crate::template::fault::{Outcome, fault, undefined};
use crate::template::python::{self, Comparison, Number, integer, misuse, string};

fn number(input: &Value) -> Outcome<Number> {
    Number::like(input).ok_or_else(|| misuse(input, "expected a number, not '{}'"))
}

/// The digits of a number as Python reads it, without its underscores.
fn digits(text: &str) -> Option<String> {
    let text = text.trim_matches(string::is_space);
    let is_digit = |c: char| c.is_ascii_alphanumeric();
    let joins_digits =
        |at: usize| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit);
    let is_valid = text.match_indices('_').all(|(at, _)| joins_digits(at));
    is_valid.then(|| text.replace('_', ""))
}

fn parse_float(input: &Value) -> Outcome<Option<f64>> {
    if python::is_undefined(input) {
        return Err(undefined());
    }
    Ok(match input.as_str() {
        Some(text) => digits(text).and_then(|it| it.parse().ok()),
        None => Number::like(input).map(Number::float),
    })
}

fn parse_int(text: &str, base: i64) -> Option<i128> {
    let text = digits(text)?.to_lowercase();
    let (sign, unsigned) = text.split_at(usize::from(text.starts_with(['+', '-'])));
    let (base, unsigned) = match (base, unsigned.split_at_checked(2)) {
        (0 | 16, Some(("0x", rest))) => (16, rest),
        (0 | 8, Some(("0o", rest))) => (8, rest),
        (0 | 2, Some(("0b", rest))) => (2, rest),
        (0, _) => (10, unsigned),
        (2..=36, _) => (base as u32, unsigned),
        _ => return None,
    };
    i128::from_str_radix(&[sign, unsigned].concat(), base).ok()
}

pub(super) fn int(input: &Value, args: Args) -> Outcome {
    let [default, base] = args.bind("int", ["default", "base"], 0)?;
    let base = base.map_or(Ok(10), integer)?;
    let parsed = input.as_str().and_then(|text| parse_int(text, base));
    let exact = parsed.map(Number::Int).or_else(|| Number::like(input));
    let number = match exact {
        Some(number) => Some(number),
        None => parse_float(input)?
            .filter(|it| it.is_finite())
            .map(Number::Float),
    };
    match number.filter(|number| !number.float().is_nan()) {
        Some(number) => number.truncated().map(Value::from),
        None => Ok(default.cloned().unwrap_or(0.into())),
    }
}

pub(super) fn float(input: &Value, args: Args) -> Outcome {
    let [default] = args.bind("float", ["default"], 0)?;
    let parsed = parse_float(input)?.map(Value::from);
    Ok(parsed.or_else(|| default.cloned()).unwrap_or(0.0.into()))
}

pub(super) fn abs(input: &Value, args: Args) -> Outcome {
    args.none("abs")?;
    match Number::of(input) {
        Some(Number::Float(float)) => Ok(float.abs().into()),
        _ if Comparison::Less.holds(input, &python::negate(input)?)? => python::negate(input),
        Some(whole) => Ok(whole.into()),
        None => Ok(input.clone()),
    }
}

pub(super) fn round(input: &Value, args: Args) -> Outcome {
    let [precision, method] = args.bind("round", ["precision", "method"], 0)?;
    // No float has a digit further from the point than this.
    let precision = precision.map_or(Ok(0), integer)?.clamp(-308, 400) as i32;
    let scale = 10_f64.powi(precision);
    Ok(
        match (
            method.map_or(Ok("common"), string::argument)?,
            number(input)?,
        ) {
            ("floor", number) => ((number.float() * scale).floor() / scale + 0.0).into(),
            ("ceil", number) => ((number.float() * scale).ceil() / scale + 0.0).into(),
            ("common", Number::Int(whole)) => python::int(round_whole(whole, precision)),
            ("common", Number::Float(float)) => round_float(float, precision).into(),
            _ => return Err(fault("the method must be 'common', 'ceil' or 'floor'")),
        },
    )
}

/// A tie goes to the even neighbour.
fn round_whole(whole: i128, precision: i32) -> i128 {
    let Some(unit) = 10_i128.checked_pow(precision.min(0).unsigned_abs()) else {
        return 0;
    };
    let (below, rest) = (whole.div_euclid(unit), whole.rem_euclid(unit));
    let is_up = rest > unit - rest || rest == unit - rest && below % 2 != 0;
    (below + i128::from(is_up)).saturating_mul(unit)
}

/// Printing rounds the exact value, where scaling would round twice.
fn round_float(float: f64, precision: i32) -> f64 {
    if let Ok(places) = usize::try_from(precision) {
        return format!("{float:.places$}").parse().unwrap_or(float);
    }
    let unit = 10_f64.powi(-precision);
    (float / unit).round_ties_even() * unit
}

pub(super) fn file_size(input: &Value, args: Args) -> Outcome {
    let [binary] = args.bind("filesizeformat", ["binary"], 0)?;
    let bytes = parse_float(input)?.ok_or_else(|| misuse(input, "this '{}' is no number"))?;
    let (base, prefixes, suffix) = if flag(binary) {
        (1024.0, "KMGTPEZY", "iB")
    } else {
        (1000.0, "kMGTPEZY", "B")
    };
    if bytes == 1.0 {
        return Ok("1 Byte".into());
    }
    if bytes < base {
        return Ok(format!("{} Bytes", bytes as i64).into());
    }
    let power = (1..8)
        .find(|power| bytes < f64::powi(base, power + 1))
        .unwrap_or(8);
    let prefix = &prefixes[power as usize - 1..][..1];
    Ok(format!("{:.1} {prefix}{suffix}", bytes / base.powi(power)).into())
}
