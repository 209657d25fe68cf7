//! The Python objects and functions that dbt hands to templates.

mod agate;
mod argument;
mod class;
mod column;
mod decimal;
mod functions;
mod itertools;
mod re;
mod sequence;
mod sort_key;
#[cfg(test)]
mod tests;
mod time;
mod yaml_text;

use std::sync::Arc;

pub(crate) use agate::{cell_json, column_type, empty_table, table, table_of};
pub(crate) use column::{column, column_class, leaves};
pub(crate) use functions::{FUNCTIONS, function};
pub(crate) use re::Cache as Patterns;
pub(crate) use time::utc_datetime;

use crate::template::Value;

/// The current time. It is called only when a template asks for that.
pub(crate) type Clock = Arc<dyn Fn() -> jiff::Timestamp + Send + Sync>;

/// dbt's `modules`.
pub(crate) fn modules(clock: Clock, patterns: &Arc<Patterns>) -> Value {
    let patterns = Arc::clone(patterns);
    class::module("modules", move |name| match name {
        "datetime" => Some(time::module(clock.clone())),
        "pytz" => Some(time::pytz()),
        "re" => Some(re::module(patterns.clone())),
        "itertools" => Some(itertools::module()),
        _ => None,
    })
}
