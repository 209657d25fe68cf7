//! Every model has an owner.

use super::{Fault, Look, Rule, Subject};

pub(super) const RULE: Rule = Rule::new("owner", Look::Each(look));

fn look(it: &Subject<'_>) -> Vec<Fault> {
    if it.survey.owners.of(it.node).is_some() {
        return Vec::new();
    }
    let hint = "put it in a group, set meta.owner, or cover its file in CODEOWNERS";
    vec![it.fault(format!("{} has no owner", it.node.name), hint)]
}
