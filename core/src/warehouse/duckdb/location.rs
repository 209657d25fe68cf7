//! A source's `external_location`, with the source's own fields filled in.

use regex::{Regex, regex};
use serde_json::{Map, Value as Json};

use super::dialect::DUCKDB;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::warehouse::Dialect;
use crate::yaml::text_of;

/// The placeholders of one of Python's formatters. A match with no group is an escaped mark.
fn placeholder_of(formatter: &str) -> Option<&'static Regex> {
    match formatter {
        "newstyle" => Some(regex!(r"\{\{|\}\}|\{([^{}]*)\}")),
        "oldstyle" => Some(regex!(r"%%|%\(([^)]*)\)[sd]")),
        "template" => Some(regex!(r"(?-u)\$\$|\$\{(\w+)\}|\$(\w+)")),
        _ => None,
    }
}

pub(super) fn source_expression(fields: &Map<String, Json>) -> Result<Option<String>> {
    if fields.contains_key("plugin") {
        let message = "a source that a 'plugin' loads is not supported";
        return Err(Error::new(Code::Unsupported, message));
    }
    let Some(location) = fields.get("external_location").filter(|it| !it.is_null()) else {
        return Ok(None);
    };
    let location = filled(&text_of(location), fields)?;
    let is_sql = location.contains('(') || location.starts_with('\'');
    Ok(Some(match is_sql {
        true => location,
        false => DUCKDB.string_literal(&location),
    }))
}

fn filled(template: &str, fields: &Map<String, Json>) -> Result<String> {
    let formatter = fields
        .get("formatter")
        .map_or("newstyle".to_owned(), text_of);
    let Some(placeholder) = placeholder_of(&formatter) else {
        let message = format!("there is no 'formatter' named {formatter}");
        let problem = Diagnostic::new(Code::InvalidConfig, message);
        return Err(problem
            .with_hint("use newstyle, oldstyle or template")
            .into());
    };
    let (mut location, mut copied) = (String::new(), 0);
    for found in placeholder.captures_iter(template) {
        let whole = found.get_match();
        location += &template[copied..whole.start()];
        copied = whole.end();
        match found.iter().skip(1).flatten().next() {
            Some(name) => location += &field(name.as_str(), fields)?,
            None => location += &whole.as_str()[..1],
        }
    }
    Ok(location + &template[copied..])
}

fn field(name: &str, fields: &Map<String, Json>) -> Result<String> {
    let missing = || {
        let message = format!("'external_location' uses '{name}', which the source does not have");
        let hint =
            "add it to the source's meta, or set formatter: oldstyle to keep braces as they are";
        let names = fields.keys().map(String::as_str);
        Diagnostic::new(Code::InvalidConfig, message).with_near_match(name, names, hint)
    };
    Ok(text_of(fields.get(name).ok_or_else(missing)?))
}
