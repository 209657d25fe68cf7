//! Python's `str()` and `repr()`.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::Object;

use super::dict::Namespace;
use super::operand::Hosted;
use super::types::{Number, Type, type_name, type_of};
use super::{entries, items};
use crate::template::fault::Outcome;
use crate::template::limits::{self, Level};

/// What stands for a value that is too deep or too large to print, where printing cannot fail.
const UNPRINTABLE: &str = "[...]";

/// Python's `str()`.
pub(crate) fn to_str(value: &Value) -> String {
    text(value).map_or_else(|_| UNPRINTABLE.to_owned(), Cow::into_owned)
}

/// Python's `repr()`.
pub(crate) fn repr(value: &Value) -> String {
    checked_repr(value).unwrap_or_else(|_| UNPRINTABLE.to_owned())
}

pub(super) fn render<T: Object + 'static>(object: &Arc<T>, f: &mut fmt::Formatter) -> fmt::Result {
    f.write_str(&repr(&Value::from_dyn_object(Arc::clone(object))))
}

pub(crate) fn text(value: &Value) -> Outcome<Cow<'_, str>> {
    Ok(match type_of(value) {
        Type::Str => value.as_str().unwrap_or_default().into(),
        Type::Undefined => "".into(),
        Type::None | Type::Bool | Type::Int | Type::Operand => value.to_string().into(),
        _ => checked_repr(value)?.into(),
    })
}

pub(crate) fn checked_repr(value: &Value) -> Outcome<String> {
    let _level = Level::enter(limits::STEPS)?;
    let mut out = String::new();
    write(&mut out, value, 0)?;
    Ok(out)
}

pub(crate) fn join(separator: &str, parts: &[Value]) -> Outcome {
    let mut joined = String::new();
    for (index, part) in parts.iter().enumerate() {
        let part = text(part)?;
        let separator = if index == 0 { "" } else { separator };
        limits::text(joined.len() + separator.len() + part.len())?;
        joined.extend([separator, &part]);
    }
    Ok(joined.into())
}

fn write(out: &mut String, value: &Value, depth: usize) -> Outcome<()> {
    if let Some(namespace) = value.downcast_object_ref::<Namespace>() {
        out.push_str("<Namespace ");
        write(out, &namespace.attributes, depth)?;
        return Ok(out.write_char('>')?);
    }
    match type_of(value) {
        Type::Undefined => out.push_str("Undefined"),
        Type::Str if value.is_safe() => {
            out.push_str("Markup(");
            quote(out, value.as_str().unwrap_or_default());
            out.push(')');
        }
        Type::Str => quote(out, value.as_str().unwrap_or_default()),
        Type::Float => out.push_str(&float(Number::of(value).map_or(f64::NAN, Number::float))),
        Type::Bytes => write!(out, "{value:?}")?,
        Type::List => sequence(out, value, ["[", "]"], depth)?,
        Type::Tuple if value.len() == Some(1) => sequence(out, value, ["(", ",)"], depth)?,
        Type::Tuple => sequence(out, value, ["(", ")"], depth)?,
        Type::Set if !value.is_true() => out.push_str("set()"),
        Type::Set => sequence(out, value, ["{", "}"], depth)?,
        Type::View => {
            out.push_str(type_name(value));
            sequence(out, value, ["([", "])"], depth)?;
        }
        Type::Dict => mapping(out, value, depth)?,
        Type::Generator => out.push_str("<generator object>"),
        _ => match Hosted::hooks(value).and_then(|hooks| hooks.repr()) {
            Some(repr) => out.push_str(&repr),
            None => write!(out, "{value}")?,
        },
    }
    limits::text(out.len())
}

fn sequence(out: &mut String, value: &Value, ends: [&str; 2], depth: usize) -> Outcome<()> {
    let depth = limits::descend(depth)?;
    out.push_str(ends[0]);
    for (index, item) in items(value)?.iter().enumerate() {
        out.push_str(if index == 0 { "" } else { ", " });
        write(out, item, depth)?;
    }
    out.push_str(ends[1]);
    Ok(())
}

fn mapping(out: &mut String, value: &Value, depth: usize) -> Outcome<()> {
    let depth = limits::descend(depth)?;
    out.push('{');
    for (index, (key, item)) in entries(value)?.iter().enumerate() {
        out.push_str(if index == 0 { "" } else { ", " });
        write(out, key, depth)?;
        out.push_str(": ");
        write(out, item, depth)?;
    }
    out.push('}');
    Ok(())
}

/// Rust chooses the same digits and the same notation, but spells the exponent differently.
pub(super) fn float(number: f64) -> String {
    let text = format!("{number:?}").to_lowercase();
    match text.split_once('e') {
        Some((digits, exponent)) => match exponent.strip_prefix('-') {
            Some(exponent) => format!("{digits}e-{exponent:0>2}"),
            None => format!("{digits}e+{exponent:0>2}"),
        },
        None => text,
    }
}

fn quote(out: &mut String, text: &str) {
    let mark = if text.contains('\'') && !text.contains('"') {
        '"'
    } else {
        '\''
    };
    out.push(mark);
    for character in text.chars() {
        match character {
            '\n' | '\r' | '\t' | '\\' => out.extend(character.escape_default()),
            _ if character == mark => out.extend(['\\', mark]),
            _ if is_printable(character) => out.push(character),
            _ => out.push_str(&escaped(character)),
        }
    }
    out.push(mark);
}

pub(super) fn escaped(character: char) -> String {
    match u32::from(character) {
        code @ ..=0xff => format!("\\x{code:02x}"),
        code @ ..=0xffff => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    }
}

pub(super) fn is_printable(character: char) -> bool {
    if character.is_ascii() {
        return !character.is_ascii_control();
    }
    // Rust escapes the same characters as Python, except at the start of a string.
    String::from_iter([' ', character]).escape_debug().count() == 2
}
