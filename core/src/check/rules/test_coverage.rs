//! Enough of a folder's models have a test.

use super::{Fault, Look, Rule, Subject, Survey, Takes};
use crate::check::coverage::shortfalls;

pub(super) const RULE: Rule = Rule {
    options: &[("minimum", Takes::Percent)],
    ..Rule::new("test_coverage", Look::Together(look))
};

fn look(survey: &Survey<'_>, models: &[Subject<'_>]) -> Vec<Fault> {
    shortfalls(models, "models", "tested", |it| {
        vec![survey.is_tested(it.index)]
    })
}
