//! Values to and from JSON.

use std::fmt::Write;

use minijinja::Value;
use serde_json::Value as Json;

use super::types::{Number, Type, type_name, type_of};
use super::{dict, entries, items, list, print, sort, text, tuple, unpack};
use crate::template::fault::{Fault, Outcome, fault};
use crate::template::limits::{self, Level};

/// A copy that templates can change at every level.
pub(crate) fn from_json(json: &Json) -> Value {
    match json {
        Json::Null => ().into(),
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => match number.as_i128() {
            Some(whole) => super::int(whole),
            None => number.as_f64().unwrap_or(f64::NAN).into(),
        },
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => list(items.iter().map(from_json)),
        Json::Object(entries) => {
            let entries = entries.iter();
            dict(entries.map(|(key, value)| (key.as_str().into(), from_json(value))))
        }
    }
}

/// Undefined becomes null. Operands, other objects and numbers that JSON lacks become their text.
pub(crate) fn to_json(value: &Value) -> Result<Json, Fault> {
    let _level = Level::enter(limits::STEPS)?;
    convert(value, 0, &mut 0)
}

/// `size` bounds the copy, which can be far larger than a value that shares its parts.
fn convert(value: &Value, depth: usize, size: &mut usize) -> Outcome<Json> {
    *size += 16 + value.as_bytes().map_or(0, <[u8]>::len);
    limits::text(*size)?;
    let number = match Number::of(value) {
        Some(Number::Int(whole)) => serde_json::Number::from_i128(whole),
        Some(Number::Float(float)) => serde_json::Number::from_f64(float),
        None => None,
    };
    Ok(match (type_of(value), number) {
        (Type::Undefined | Type::None, _) => Json::Null,
        (Type::Bool, _) => value.is_true().into(),
        (_, Some(number)) => number.into(),
        (Type::Dict, _) => {
            let depth = limits::descend(depth)?;
            let mut object = serde_json::Map::new();
            for (key, item) in entries(value)? {
                let key = key_text(&key)?;
                *size += key.len();
                object.insert(key, convert(&item, depth, size)?);
            }
            object.into()
        }
        (Type::List | Type::Tuple | Type::Set | Type::View | Type::Range | Type::Generator, _) => {
            let depth = limits::descend(depth)?;
            let items = items(value)?;
            let items = items.iter().map(|item| convert(item, depth, size));
            Json::Array(items.collect::<Outcome<_>>()?)
        }
        _ => text(value)?.into(),
    })
}

fn key_text(key: &Value) -> Outcome<String> {
    Ok(match type_of(key) {
        Type::None => "null".to_owned(),
        Type::Bool => key.is_true().to_string(),
        _ => text(key)?.into_owned(),
    })
}

/// Python's `json.dumps`, except that the host's objects become their number or their text.
pub(crate) fn dumps(
    value: &Value,
    sort_keys: bool,
    indent: Option<usize>,
) -> Result<String, Fault> {
    let _level = Level::enter(limits::STEPS)?;
    let mut dump = Dump {
        out: String::new(),
        sort_keys,
        indent,
    };
    dump.value(value, 0)?;
    Ok(dump.out)
}

struct Dump {
    out: String,
    sort_keys: bool,
    indent: Option<usize>,
}

impl Dump {
    fn value(&mut self, value: &Value, depth: usize) -> Outcome<()> {
        match (type_of(value), Number::like(value)) {
            (Type::None | Type::Bool, _) => self.out.push_str(&key_text(value)?),
            (_, Some(Number::Int(whole))) => write!(self.out, "{whole}")?,
            (_, Some(Number::Float(float))) => {
                let text = print::float(float).replace("inf", "Infinity");
                self.out.push_str(&text.replace("nan", "NaN"));
            }
            (Type::Str | Type::Operand | Type::Other, _) => self.string(&text(value)?)?,
            (Type::List | Type::Tuple, _) => {
                self.members(['[', ']'], &items(value)?, depth, Self::value)?
            }
            (Type::Dict, _) => {
                let pairs = entries(value)?.into_iter();
                let mut pairs: Vec<Value> = pairs.map(|(key, item)| tuple([key, item])).collect();
                if self.sort_keys {
                    pairs = sort(pairs, false, |pair| pair.get_item_by_index(0))?;
                }
                self.members(['{', '}'], &pairs, depth, Self::entry)?;
            }
            _ => {
                let name = type_name(value);
                return Err(fault(format!(
                    "a value of type {name} cannot be written as JSON"
                )));
            }
        }
        limits::text(self.out.len())
    }

    fn entry(&mut self, pair: &Value, depth: usize) -> Outcome<()> {
        let pair = unpack(pair, 2)?;
        self.string(&key_text(&pair[0])?)?;
        self.out.push_str(": ");
        self.value(&pair[1], depth)
    }

    fn members(
        &mut self,
        [open, close]: [char; 2],
        members: &[Value],
        depth: usize,
        write: fn(&mut Self, &Value, usize) -> Outcome<()>,
    ) -> Outcome<()> {
        let inner = limits::descend(depth)?;
        self.out.push(open);
        for (index, member) in members.iter().enumerate() {
            if index > 0 {
                self.out
                    .push_str(if self.indent.is_some() { "," } else { ", " });
            }
            self.new_line(inner)?;
            write(self, member, inner)?;
        }
        if !members.is_empty() {
            self.new_line(depth)?;
        }
        self.out.push(close);
        Ok(())
    }

    fn new_line(&mut self, depth: usize) -> Outcome<()> {
        if let Some(indent) = self.indent {
            let width = indent.saturating_mul(depth);
            limits::text(self.out.len().saturating_add(width))?;
            self.out.push('\n');
            self.out.extend(std::iter::repeat_n(' ', width));
        }
        Ok(())
    }

    fn string(&mut self, text: &str) -> Outcome<()> {
        for character in Json::from(text).to_string().chars() {
            if character < '\x7f' {
                self.out.push(character);
                continue;
            }
            for unit in character.encode_utf16(&mut [0; 2]) {
                write!(self.out, "\\u{unit:04x}")?;
            }
        }
        Ok(())
    }
}
