//! YAML as dbt reads it: YAML 1.1's scalars, anchors and merge keys, with line numbers.

mod problem;
mod read;
mod scalar;
#[cfg(test)]
mod tests;

use serde_json::Value as Json;

pub(crate) use read::parse;
pub(crate) use scalar::{reads_as_text, text_of};

/// A value and the place where it was written.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Yaml {
    pub(crate) value: YamlValue,
    /// Counted from 1. For a block scalar, its first line of text.
    pub(crate) line: usize,
}

/// Dates, timestamps and integers past `i64` are `Text`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum YamlValue {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    List(Vec<Yaml>),
    /// In the order written. No key occurs twice.
    Map(Vec<Entry>),
}

/// One key of a mapping, with its value.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Entry {
    /// The key as written, even where YAML would read it as a number or a boolean.
    pub(crate) key: String,
    pub(crate) line: usize,
    pub(crate) value: Yaml,
}

impl Yaml {
    /// The value of a key, unless it is absent or null.
    pub(crate) fn get(&self, key: &str) -> Option<&Yaml> {
        let entry = self.entries().iter().find(|entry| entry.key == key)?;
        (entry.value.value != YamlValue::Null).then_some(&entry.value)
    }

    pub(crate) fn as_str(&self) -> Option<&str> {
        match &self.value {
            YamlValue::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Empty unless this is a mapping.
    pub(crate) fn entries(&self) -> &[Entry] {
        match &self.value {
            YamlValue::Map(entries) => entries,
            _ => &[],
        }
    }

    /// Empty unless this is a list.
    pub(crate) fn items(&self) -> &[Yaml] {
        match &self.value {
            YamlValue::List(items) => items,
            _ => &[],
        }
    }

    pub(crate) fn to_json(&self) -> Json {
        match &self.value {
            YamlValue::List(items) => items.iter().map(Yaml::to_json).collect(),
            YamlValue::Map(entries) => entries
                .iter()
                .map(|entry| (entry.key.clone(), entry.value.to_json()))
                .collect(),
            _ => self.clone().into_json(),
        }
    }

    /// JSON has no infinity and no NaN, so those become text.
    pub(crate) fn into_json(self) -> Json {
        match self.value {
            YamlValue::Null => Json::Null,
            YamlValue::Bool(value) => value.into(),
            YamlValue::Integer(value) => value.into(),
            YamlValue::Float(value) if value.is_finite() => value.into(),
            YamlValue::Float(value) => value.to_string().to_lowercase().into(),
            YamlValue::Text(text) => text.into(),
            YamlValue::List(items) => items.into_iter().map(Yaml::into_json).collect(),
            YamlValue::Map(entries) => entries
                .into_iter()
                .map(|entry| (entry.key, entry.value.into_json()))
                .collect(),
        }
    }

    /// `json`, with every part of it placed on `line`.
    pub(crate) fn from_json(json: Json, line: usize) -> Yaml {
        let nested = |json| Yaml::from_json(json, line);
        let entry = |(key, json)| Entry {
            key,
            line,
            value: nested(json),
        };
        let value = match json {
            Json::Null => YamlValue::Null,
            Json::Bool(value) => YamlValue::Bool(value),
            Json::Number(number) => match (number.as_i64(), number.as_f64()) {
                (Some(value), _) => YamlValue::Integer(value),
                (_, Some(value)) if number.is_f64() => YamlValue::Float(value),
                _ => YamlValue::Text(number.to_string()),
            },
            Json::String(text) => YamlValue::Text(text),
            Json::Array(items) => YamlValue::List(items.into_iter().map(nested).collect()),
            Json::Object(entries) => YamlValue::Map(entries.into_iter().map(entry).collect()),
        };
        Yaml { value, line }
    }

    /// What this is, to follow "found" in a message.
    pub(crate) fn kind(&self) -> &'static str {
        match self.value {
            YamlValue::Null => "nothing",
            YamlValue::Bool(_) => "a boolean",
            YamlValue::Integer(_) | YamlValue::Float(_) => "a number",
            YamlValue::Text(_) => "text",
            YamlValue::List(_) => "a list",
            YamlValue::Map(_) => "a mapping",
        }
    }
}
