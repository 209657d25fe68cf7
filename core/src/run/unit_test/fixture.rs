//! The rows of a fixture as a typed query. A value is only ever a literal in it.

use itertools::Itertools;
use serde_json::Value as Json;

use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::Settings;
use crate::warehouse::{Column, Dialect};

/// A query that can stand between parentheses.
pub(super) fn bare_query(sql: &str) -> &str {
    sql.trim_end().trim_end_matches(';')
}

/// Every column of every row, NULL where a row says nothing.
pub(super) fn query(dialect: &dyn Dialect, rows: &[Settings], columns: &[Column]) -> String {
    let cells = |row: &Settings| {
        let cell = |column| typed(dialect, value_of(row, column, columns), column);
        columns.iter().map(cell).collect_vec()
    };
    let names = columns
        .iter()
        .map(|it| dialect.quote(&it.name))
        .collect_vec();
    match rows {
        [] => dialect.literal_rows(&names, &[cells(&Settings::new())]) + " limit 0",
        _ => dialect.literal_rows(&names, &rows.iter().map(cells).collect_vec()),
    }
}

/// The columns that some row gives a value, or all of them if none does.
pub(super) fn columns_named(rows: &[Settings], columns: &[Column]) -> Vec<Column> {
    let keys = rows.iter().flat_map(Settings::keys).unique();
    let named = keys.filter_map(|key| find(columns, key));
    let named: Vec<Column> = named.unique_by(|it| &it.name).cloned().collect();
    match named.is_empty() {
        true => columns.to_vec(),
        false => named,
    }
}

pub(super) fn unknown_column(
    rows: &[Settings],
    columns: &[Column],
    owner: &str,
) -> Option<Diagnostic> {
    let mut keys = rows.iter().flat_map(Settings::keys);
    let key = keys.find(|key| find(columns, key).is_none())?;
    let names = || columns.iter().map(|column| column.name.as_str());
    let hint = format!("its columns are {}", names().join(", "));
    let message = format!("the fixture has a column '{key}', and {owner} does not");
    Some(Diagnostic::new(Code::InvalidConfig, message).with_near_match(key, names(), &hint))
}

/// Case matters only between columns that differ in nothing else.
fn find<'a>(columns: &'a [Column], key: &str) -> Option<&'a Column> {
    let in_any_case = |column: &&Column| column.name.to_lowercase() == key.to_lowercase();
    let exact = columns.iter().find(|column| column.name == key);
    exact.or_else(|| columns.iter().find(in_any_case))
}

fn value_of<'a>(row: &'a Settings, column: &Column, columns: &[Column]) -> &'a Json {
    let in_other_case = || {
        let (_, value) = row.iter().find(|(key, _)| {
            key.to_lowercase() == column.name.to_lowercase() && find(columns, key) == Some(column)
        })?;
        Some(value)
    };
    row.get(&column.name)
        .or_else(in_other_case)
        .unwrap_or(&Json::Null)
}

fn typed(dialect: &dyn Dialect, value: &Json, column: &Column) -> String {
    let family = column.data_type.to_lowercase();
    let literal = match value {
        Json::Null | Json::String(_) => literal(dialect, value),
        _ if family == "json" || family == "jsonb" => dialect.string_literal(&value.to_string()),
        _ => literal(dialect, value),
    };
    // A cast to `varchar(n)` would cut a longer text short, and say nothing.
    let data_type = match family.split_once('(') {
        Some((unsized_type @ ("varchar" | "character varying"), size)) if size.ends_with(')') => {
            unsized_type
        }
        _ => &column.data_type,
    };
    format!("cast({literal} as {data_type})")
}

fn literal(dialect: &dyn Dialect, value: &Json) -> String {
    match value {
        Json::Null | Json::Bool(_) | Json::Number(_) => value.to_string(),
        Json::String(text) => dialect.string_literal(text),
        Json::Array(items) => {
            let mut items = items.iter().map(|item| literal(dialect, item));
            format!("array[{}]", items.join(", "))
        }
        Json::Object(fields) => {
            let mut fields = fields.iter().map(|(name, value)| {
                let name = dialect.string_literal(name);
                format!("{name}: {}", literal(dialect, value))
            });
            format!("{{{}}}", fields.join(", "))
        }
    }
}
