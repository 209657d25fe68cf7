//! Filters for HTML, URLs and JSON.

use std::fmt::Write;

use minijinja::Value;
use minijinja::value::ValueKind;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::regex;

use crate::template::arguments::{Args, given};
use crate::template::fault::{Outcome, fault};
use crate::template::limits;
use crate::template::python::{self, string, text};

pub(super) fn escape(input: &Value, args: Args) -> Outcome {
    args.none("escape")?;
    string::escape(input)
}

pub(super) fn force_escape(input: &Value, args: Args) -> Outcome {
    args.none("forceescape")?;
    string::escape(&text(input)?.into())
}

pub(super) fn safe(input: &Value, args: Args) -> Outcome {
    args.none("safe")?;
    Ok(Value::from_safe_string(text(input)?.into_owned()))
}

/// Jinja's JSON is sorted, and safe to put in HTML.
pub(super) fn to_json(input: &Value, args: Args) -> Outcome {
    let [indent] = args.bind("tojson", ["indent"], 0)?;
    let indent = given(indent).map(python::count).transpose()?;
    let escapes = [
        ("<", "\\u003c"),
        (">", "\\u003e"),
        ("&", "\\u0026"),
        ("'", "\\u0027"),
    ];
    string::substitute(&python::dumps(input, true, indent)?, &escapes)
}

pub(super) fn strip_tags(input: &Value, args: Args) -> Outcome {
    args.none("striptags")?;
    let marked = text(input)?;
    limits::items(marked.len())?;
    let bare = regex!("(?s)<!--.*?-->|<[^>]*>").replace_all(&marked, "");
    let spaced = bare.split_whitespace().collect::<Vec<_>>().join(" ");
    let entities = [
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&quot;", "\""),
        ("&#34;", "\""),
        ("&#39;", "'"),
        ("&nbsp;", "\u{a0}"),
        ("&amp;", "&"),
    ];
    Ok(string::substitute(&spaced, &entities)?.to_string().into())
}

pub(super) fn url_encode(input: &Value, args: Args) -> Outcome {
    args.none("urlencode")?;
    let mut out = String::new();
    let pairs = match input.kind() {
        ValueKind::Map => python::items(&super::sequence::pairs(input, args)?)?,
        ValueKind::Seq | ValueKind::Iterable => python::items(input)?,
        _ => return percent_encode(&mut out, input, false).map(|()| out.into()),
    };
    for (index, pair) in pairs.iter().enumerate() {
        let pair = python::unpack(pair, 2)?;
        out.push_str(if index == 0 { "" } else { "&" });
        percent_encode(&mut out, &pair[0], true)?;
        out.push('=');
        percent_encode(&mut out, &pair[1], true)?;
    }
    Ok(out.into())
}

fn percent_encode(out: &mut String, value: &Value, in_query: bool) -> Outcome<()> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'_')
        .remove(b'.')
        .remove(b'-')
        .remove(b'~');
    let encoded = utf8_percent_encode(&text(value)?, ESCAPED).to_string();
    let encoded = match in_query {
        true => encoded.replace("%20", "+"),
        false => encoded.replace("%2F", "/"),
    };
    out.push_str(&encoded);
    limits::text(out.len())
}

pub(super) fn xml_attributes(input: &Value, args: Args) -> Outcome {
    let [leading_space] = args.bind("xmlattr", ["autospace"], 0)?;
    let mut out = String::new();
    for (name, value) in python::entries(input)? {
        if value.is_none() || python::is_undefined(&value) {
            continue;
        }
        if text(&name)?.contains(|c: char| c.is_ascii_whitespace() || "/>=".contains(c)) {
            return Err(fault(format!(
                "{} is no attribute name",
                python::repr(&name)
            )));
        }
        if !out.is_empty() || leading_space.is_none_or(Value::is_true) {
            out.push(' ');
        }
        write!(
            out,
            "{}=\"{}\"",
            string::escape(&name)?,
            string::escape(&value)?
        )?;
        limits::text(out.len())?;
    }
    Ok(out.into())
}
