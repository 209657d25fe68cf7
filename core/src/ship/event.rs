//! Reads one event, or says why it cannot be stored. No reason quotes the event.

use std::borrow::Cow;

use indexmap::IndexMap;
use jiff::Timestamp;
use regex::regex;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::Line;
use crate::manifest::{EventPolicy, instant};

const LONGEST_NAME: usize = 256;

/// The members of an object, each as it was written, so that no number is rounded.
pub(super) type Members<'a> = IndexMap<String, &'a RawValue, foldhash::fast::RandomState>;

pub(super) struct Event<'a> {
    pub(super) line: &'a Line,
    pub(super) id: String,
    pub(super) occurred_at: Timestamp,
    /// A JSON object.
    pub(super) payload: Cow<'a, str>,
}

pub(super) fn members(json: &str) -> Option<Members<'_>> {
    serde_json::from_str(json).ok()
}

/// A string's characters, or a number's digits.
pub(super) fn scalar(value: &RawValue) -> Option<String> {
    match value.get().as_bytes()[0] {
        b'"' => serde_json::from_str(value.get()).ok(),
        b'-' | b'0'..=b'9' => Some(value.get().to_owned()),
        _ => None,
    }
}

impl<'a> Event<'a> {
    /// With its type.
    pub(super) fn read(line: &'a Line, policy: &EventPolicy) -> Result<(String, Self), String> {
        if line.length > policy.max_bytes {
            return Err(format!("it has over {} bytes", policy.max_bytes));
        }
        let text = str::from_utf8(&line.bytes).map_err(|_| "it is not UTF-8")?;
        // Warehouses refuse what only this finds: half a character, a number out of range, deep nesting.
        serde_json::from_str::<Json>(text)
            .map_err(|_| "it is not one line of valid JSON, nested under 128 deep")?;
        if is_unstorable(text) {
            return Err("it holds the character NUL, or a number of over 1,000 digits".to_owned());
        }
        let (members, names) = (
            members(text).ok_or("it is not a JSON object")?,
            &policy.fields,
        );
        let field = |name: &String| {
            members
                .get(name)
                .copied()
                .ok_or_else(|| format!("it has no '{name}'"))
        };
        let word = |name: &String| {
            let word = scalar(field(name)?).filter(|it| (1..=LONGEST_NAME).contains(&it.len()));
            word.ok_or_else(|| {
                format!("its '{name}' is not a text or a number of 1 to {LONGEST_NAME} bytes")
            })
        };
        let (id, kind, payload) = (
            word(&names.id)?,
            word(&names.kind)?,
            field(&names.payload)?.get(),
        );
        let occurred_at = time(&word(&names.timestamp)?).ok_or_else(|| {
            format!(
                "its '{}' is not an ISO 8601 time, or seconds or milliseconds from 1970",
                names.timestamp
            )
        })?;
        match payload.starts_with('{') {
            true => Ok((
                kind,
                Self {
                    line,
                    id,
                    occurred_at,
                    payload: payload.into(),
                },
            )),
            false => Err(format!("its '{}' is not an object", names.payload)),
        }
    }
}

/// PostgreSQL refuses both, even in a member that a later one of its name replaces.
fn is_unstorable(json: &str) -> bool {
    let nul = regex!(r#"[^\\](\\\\)*\\u0000"#);
    let string = regex!(r#""([^"\\]|\\.)*""#);
    let huge = regex!(r"(?-u)[eE]-?\+?0*[1-9]\d{3}|\d{1000}");
    let has_huge = || {
        json.split(['"'])
            .step_by(if json.contains('\\') { 1 } else { 2 })
            .any(|it| huge.is_match(it))
            && huge.is_match(&string.replace_all(json, ""))
    };
    json.contains("\\u0000") && nul.is_match(json) || has_huge()
}

fn time(text: &str) -> Option<Timestamp> {
    // By its digits, so that 20260302080100 is not taken for a count.
    let counted = || {
        let microseconds = match text.split('.').next()?.len() {
            9 | 10 => 1e6,
            12 | 13 => 1e3,
            _ => return None,
        };
        let number = text
            .parse::<f64>()
            .ok()
            .filter(|it| (1e8..1e13).contains(it))?;
        Timestamp::from_microsecond((number * microseconds).round() as i64).ok()
    };
    // The year 1, before which no warehouse counts.
    instant(text)
        .or_else(counted)
        .filter(|it| it.as_second() >= -62_135_596_800)
}
