//! What an unquoted scalar means in YAML 1.1, and a scalar as text.

use std::borrow::Cow;

use regex::{Regex, regex};
use serde_json::Value as Json;

use super::YamlValue;

/// Unlike in most languages, the point is required, and so is the sign of an exponent.
fn float_pattern() -> &'static Regex {
    regex!(r"^([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?$")
}

fn base_sixty_pattern() -> &'static Regex {
    regex!(r"^[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?$")
}

fn timestamp_pattern() -> &'static Regex {
    regex!(
        r"(?x)^([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})(?:[Tt]|[\x20\t]+)
        ([0-9]{1,2}):([0-9]{2}:[0-9]{2})(?:\.([0-9]*))?
        (?:[\x20\t]*(?:(Z)|([-+])([0-9]{1,2})(?::([0-9]{2}))?))?$"
    )
}

pub(super) fn resolve(text: Cow<'_, str>) -> YamlValue {
    typed(&text).unwrap_or_else(|| YamlValue::Text(text.into_owned()))
}

/// Whether every reader of YAML 1.1 takes `text` for a string when it has no quotes.
pub(crate) fn reads_as_text(text: &str) -> bool {
    let digit_as_zero = |byte: u8| if byte.is_ascii_digit() { b'0' } else { byte };
    let is_date = text.bytes().map(digit_as_zero).eq(*b"0000-00-00");
    !is_date && !matches!(text, "<<" | "=") && typed(text).is_none()
}

/// The value of a scalar that is more than its own text.
fn typed(text: &str) -> Option<YamlValue> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => YamlValue::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => {
            YamlValue::Bool(true)
        }
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => {
            YamlValue::Bool(false)
        }
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => YamlValue::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => YamlValue::Float(f64::NEG_INFINITY),
        ".nan" | ".NaN" | ".NAN" => YamlValue::Float(f64::NAN),
        _ if !unsigned(text).starts_with(|c: char| c.is_ascii_digit() || c == '.') => return None,
        _ if text.contains(':') => return base_sixty(text).or_else(|| timestamp(text)),
        _ if text.contains('.') => return float(text),
        _ => return integer(text),
    })
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['-', '+']).unwrap_or(text)
}

fn integer(text: &str) -> Option<YamlValue> {
    let (radix, digits) = match unsigned(text).as_bytes() {
        [b'0', b'x', ..] => (16, &unsigned(text)[2..]),
        [b'0', b'b', ..] => (2, &unsigned(text)[2..]),
        [b'0', ..] => (8, unsigned(text)),
        _ => (10, unsigned(text)),
    };
    if digits.is_empty() || !digits.chars().all(|c| c == '_' || c.is_digit(radix)) {
        return None;
    }
    let sign = if text.starts_with('-') { "-" } else { "" };
    let signed = format!("{sign}{}", digits.replace('_', ""));
    Some(match i64::from_str_radix(&signed, radix) {
        Ok(value) => YamlValue::Integer(value),
        Err(_) => YamlValue::Text(text.to_owned()),
    })
}

fn float(text: &str) -> Option<YamlValue> {
    if !float_pattern().is_match(text) {
        return None;
    }
    text.replace('_', "").parse().ok().map(YamlValue::Float)
}

/// `1:30` is 90.
fn base_sixty(text: &str) -> Option<YamlValue> {
    if !base_sixty_pattern().is_match(text) {
        return None;
    }
    let digits = unsigned(text).replace('_', "");
    let sign = if text.starts_with('-') { -1 } else { 1 };
    if digits.contains('.') {
        let total = digits.split(':').try_fold(0.0, |total, part| {
            Some(total * 60.0 + part.parse::<f64>().ok()?)
        })?;
        return Some(YamlValue::Float(total * sign as f64));
    }
    if digits.starts_with('0') {
        return None;
    }
    let total = digits.split(':').try_fold(0_i64, |total, part| {
        total.checked_mul(60)?.checked_add(part.parse().ok()?)
    })?;
    Some(YamlValue::Integer(total * sign))
}

/// A timestamp as Python prints the `datetime` that dbt reads it into.
fn timestamp(text: &str) -> Option<YamlValue> {
    let parts = timestamp_pattern().captures(text)?;
    let part = |index| parts.get(index).map_or("", |found| found.as_str());
    let (year, month, day, hour, rest) = (part(1), part(2), part(3), part(4), part(5));
    let mut printed = format!("{year}-{month:0>2}-{day:0>2} {hour:0>2}:{rest}");
    let microseconds = format!("{:0<6.6}", part(6));
    if microseconds != "000000" {
        printed += &format!(".{microseconds}");
    }
    match (part(7), part(8)) {
        ("", "") => {}
        ("", sign) => printed += &format!("{sign}{:0>2}:{:0>2}", part(9), part(10)),
        _ => printed += "+00:00",
    }
    Some(YamlValue::Text(printed))
}

/// The value of a scalar under one of YAML's own tags, such as `!!str`.
pub(super) fn tagged(tag: &str, text: &str) -> Option<YamlValue> {
    match (tag, typed(text)) {
        ("null", _) => Some(YamlValue::Null),
        ("timestamp", Some(value @ YamlValue::Text(_)))
        | ("bool", Some(value @ YamlValue::Bool(_)))
        | ("int", Some(value @ YamlValue::Integer(_)))
        | ("float", Some(value @ YamlValue::Float(_))) => Some(value),
        ("float", _) => text.parse().ok().map(YamlValue::Float),
        ("str" | "timestamp", _) => Some(YamlValue::Text(text.to_owned())),
        _ => None,
    }
}

/// A text as it is, and any other value as JSON writes it.
pub(crate) fn text_of(value: &Json) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}
