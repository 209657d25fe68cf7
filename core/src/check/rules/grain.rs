//! The query groups more finely than its `unique_key`, so one key has several rows.

use itertools::Itertools;

use super::primary_key::tested;
use super::{CheckSeverity, Fault, Look, Rule, Subject, Takes};
use crate::lineage::Column;
use crate::manifest::{Kind, Strategy};

pub(super) const RULE: Rule = Rule {
    default: Some(CheckSeverity::Warn),
    options: &[("strict", Takes::Flag)],
    applies: |node| node.is_maintained() || matches!(node.kind, Kind::Snapshot),
    ..Rule::new("grain", Look::Each(look))
};

/// The names of columns that hold a period of time, alone or after `date_`.
const PERIODS: [&str; 7] = ["hour", "day", "date", "week", "month", "quarter", "year"];

fn look(it: &Subject<'_>) -> Vec<Fault> {
    // The other strategies replace all the rows of a key, or use none.
    match it.node.config.strategy() {
        None | Some(Strategy::Merge) if !it.node.follows_keys() => Vec::from_iter(finer(it)),
        _ => Vec::new(),
    }
}

/// GROUP BY often lists columns that follow from the key, and SQL does not show which. So by
/// default only a period counts, and only if nothing says that the key decides it.
fn finer(it: &Subject<'_>) -> Option<Fault> {
    let (query, analysis) = (&it.statement()?.query, it.survey.analysis);
    let outputs = query.lineage().columns;
    let column = |&position: &usize| analysis.listed(it.index, outputs[position].name.as_ref()?);
    let written = it.node.config.unique_key();
    let is_key = |column: &Column| {
        let mut parts = written.iter().map(|part| part.trim_matches(['"', '`']));
        parts.any(|part| part.eq_ignore_ascii_case(&column.name))
    };
    let grain = query.grain()?.into_iter();
    let grain: Option<Vec<_>> = grain.map(|it| Some((it, column(&it)?))).collect();
    let (key, others): (Vec<_>, Vec<_>) = grain?.into_iter().partition(|it| is_key(it.1));
    if written.is_empty() || key.len() != written.len() {
        return None;
    }
    let is_period = |position, column: &Column| {
        let name = column.name.to_lowercase();
        query.is_period(position) || PERIODS.contains(&name.trim_start_matches("date_"))
    };
    let has_time = key
        .iter()
        .any(|(position, column)| is_period(*position, column));
    let counts = |(position, column): &&(usize, &Column)| {
        let is_free = !key.iter().any(|(_, part)| decides(it, part, column));
        is_free && (it.setting.is_set("strict") || !has_time && is_period(*position, column))
    };
    let extra = others.iter().filter(counts).map(|it| &it.1.name).join(", ");
    let message = format!(
        "unique_key is {}, but {} also groups by {extra}, so a key can have several rows",
        written.join(", "),
        it.node.name
    );
    let fault = it.fault(
        message,
        format!("add {extra} to unique_key, or stop grouping by it"),
    );
    (!extra.is_empty()).then(|| it.at_config(fault, "unique_key"))
}

/// Whether `other` is made from `key`'s own inputs, or from a table in which `key` is unique.
fn decides(it: &Subject<'_>, key: &Column, other: &Column) -> bool {
    other.origins.iter().all(|(origin, _)| {
        key.origins.iter().any(|(own, _)| {
            let mut unique = tested(it.survey, own.node, "unique");
            own == origin
                || own.node == origin.node && unique.any(|it| it.eq_ignore_ascii_case(&own.name))
        })
    }) && !other.origins.is_empty()
}
