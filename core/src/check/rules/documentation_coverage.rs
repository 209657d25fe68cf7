//! Enough of a folder's models and columns have a description.

use super::column_description::is_described;
use super::{Fault, Look, Rule, Subject, Survey, Takes};
use crate::check::coverage::shortfalls;

pub(super) const RULE: Rule = Rule {
    options: &[("minimum", Takes::Percent)],
    ..Rule::new("documentation_coverage", Look::Together(look))
};

fn look(_: &Survey<'_>, models: &[Subject<'_>]) -> Vec<Fault> {
    shortfalls(models, "models and columns", "described", |it| {
        let columns = it.columns().into_iter();
        let own = !it.node.description().trim().is_empty();
        columns
            .map(|(_, entry)| is_described(entry))
            .chain([own])
            .collect()
    })
}
