//! Every model has a description.

use super::{Fault, Look, Rule, Subject};

pub(super) const RULE: Rule = Rule::new("model_description", Look::Each(look));

fn look(it: &Subject<'_>) -> Vec<Fault> {
    if !it.node.description().trim().is_empty() {
        return Vec::new();
    }
    let hint = "say in a properties file what one row stands for";
    let fault = it.fault(format!("{} has no description", it.node.name), hint);
    vec![it.in_properties(fault, None)]
}
