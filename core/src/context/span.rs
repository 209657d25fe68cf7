//! `incremental_window`: the span of event time that one run of a model covers.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use minijinja::State;
use serde::{Deserialize, Serialize};

use super::node::Context;
use crate::diagnostic::Result;
use crate::manifest::{Kind, Node};
use crate::template::{self, Arguments, Fault, Value};
use crate::warehouse::Dialect;

/// From `start`, up to but not including `end`. A bound that is absent does not limit it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TimeSpan {
    pub(crate) start: Option<Timestamp>,
    pub(crate) end: Option<Timestamp>,
}

/// One call of `incremental_window`.
#[derive(Debug, Clone)]
pub(crate) struct TimeFilter {
    pub(crate) column: String,
    /// The zone whose dates or clock times the column holds.
    pub(crate) zone: TimeZone,
}

impl TimeSpan {
    /// The least span that holds both.
    pub(crate) fn hull(self, other: Self) -> Self {
        Self {
            start: self.start.min(other.start),
            end: self.end.zip(other.end).map(|(one, other)| one.max(other)),
        }
    }
}

impl TimeFilter {
    /// Rows with no time belong to every span, or they would never arrive.
    pub(crate) fn condition(&self, dialect: &dyn Dialect, span: TimeSpan) -> String {
        let column = &self.column;
        let is =
            |sign, instant| dialect.compare_time(column, sign, on_the_clock(instant, &self.zone));
        let bounds = [(">=", span.start), ("<", span.end)].into_iter();
        let bounds: Vec<String> = bounds
            .filter_map(|(sign, bound)| Some(is(sign, bound?)))
            .collect();
        match bounds.is_empty() {
            true => "true".to_owned(),
            false => format!("({} or {column} is null)", bounds.join(" and ")),
        }
    }
}

/// The instant at which clocks in UTC show what those of `zone` show at `instant`.
pub(crate) fn on_the_clock(instant: Timestamp, zone: &TimeZone) -> Timestamp {
    let shown = zone.to_datetime(instant);
    TimeZone::UTC.to_timestamp(shown).unwrap_or(instant)
}

pub(super) fn incremental_window(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let [column, local] = arguments.bind("incremental_window", ["column", "local"], 0)?;
    let context = Context::of(state)?;
    let Some(execution) = context.execution() else {
        return Ok("true".into());
    };
    let node = &context.node;
    check_window(node).map_err(template::raise)?;
    let Some(span) = execution.bindings.span else {
        return Ok("true".into());
    };
    let filter = TimeFilter {
        column: match column {
            Some(column) => template::to_str(&column),
            None => node.event_time().map_err(template::raise)?.to_owned(),
        },
        zone: match local.is_some_and(|it| it.is_true()) {
            true => node.lookback().map_err(template::raise)?.zone,
            false => TimeZone::UTC,
        },
    };
    let condition = filter.condition(&**context.environment.dialect(), span);
    execution.filters.lock().push(filter);
    Ok(condition.into())
}

/// Whether a node that calls `incremental_window` has the configs for it.
pub(crate) fn check_window(node: &Node) -> Result<()> {
    if !matches!(node.kind, Kind::Model) || node.is_ephemeral() {
        return Ok(());
    }
    node.event_time()?;
    match node.is_maintained() && !node.follows_keys() {
        true => node.lookback().map(drop),
        false => Ok(()),
    }
}
