//! `adapter.add_query`: a statement with values in place of its markers.

use minijinja::value::ValueKind;
use regex::regex;

use super::text;
use crate::context::node::Context;
use crate::context::statements;
use crate::template::{self, Arguments, Fault, Value};
use crate::warehouse::{Dialect, Session};

pub(super) fn add_query(
    _: &Context,
    session: &Session,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let names = ["sql", "auto_begin", "bindings", "abridge_sql_log"];
    let [sql, auto_begin, bindings, _] = arguments.bind("add_query", names, 1)?;
    let mut sql = text(sql);
    if let Some(bindings) = bindings.filter(Value::is_true) {
        let values: Vec<Value> = bindings.try_iter()?.collect();
        sql = with_values(session.dialect(), &sql, &values)?;
    }
    let begins = auto_begin.is_none_or(|begin| begin.is_true());
    statements::send(session, &sql, begins, None)
}

/// The markers are `%s`, or `?` in a statement that has none of those.
fn with_values(dialect: &dyn Dialect, sql: &str, values: &[Value]) -> Result<String, Fault> {
    // Texts, quoted names and comments are matched too, so that a marker inside one is passed over.
    let token_pattern = regex!(r#"'[^']*'|"[^"]*"|--[^\n]*|(?s:/\*.*?\*/)|%s|\?"#);
    let find = |marker: &str| -> Vec<_> {
        let tokens = token_pattern.find_iter(sql);
        tokens.filter(|token| token.as_str() == marker).collect()
    };
    let markers = Some(find("%s")).filter(|found| !found.is_empty());
    let markers = markers.unwrap_or_else(|| find("?"));
    if markers.len() != values.len() {
        return Err(template::fault(format!(
            "add_query() was given {} values for {} markers",
            values.len(),
            markers.len()
        )));
    }
    let (mut filled, mut copied) = (String::new(), 0);
    for (marker, value) in markers.iter().zip(values) {
        filled.push_str(&sql[copied..marker.start()]);
        filled.push_str(&literal(dialect, value));
        copied = marker.end();
    }
    Ok(filled + &sql[copied..])
}

/// Whatever is not a whole number or a boolean is text, which the warehouse casts.
fn literal(dialect: &dyn Dialect, value: &Value) -> String {
    match value.kind() {
        ValueKind::None | ValueKind::Undefined => "null".to_owned(),
        ValueKind::Bool => value.is_true().to_string(),
        // A minus sign before a negative number would start a comment.
        ValueKind::Number if value.is_integer() => format!("({value})"),
        _ => dialect.string_literal(&template::to_str(value)),
    }
}
