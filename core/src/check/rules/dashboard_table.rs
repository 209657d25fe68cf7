//! A LookML view reads a table that is neither a model nor a source.

use super::{Fault, Look, Rule, Subject};
use crate::manifest::Kind;

pub(super) const RULE: Rule = Rule {
    applies: |node| matches!(node.kind, Kind::Exposure),
    ..Rule::new("dashboard_table", Look::Each(look))
};

fn look(it: &Subject<'_>) -> Vec<Fault> {
    let view = it.survey.manifest.dashboards.of(it.index).into_iter();
    let faults = view.flat_map(|view| &view.unknown_tables).map(|table| {
        let message = format!("this view reads {table}, which is no model or source");
        let hint = "if the model was renamed, change the view; or declare the table as a source";
        it.fault(message, hint).about(table)
    });
    faults.collect()
}
