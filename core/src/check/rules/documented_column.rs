//! A properties file describes a column that its model does not have.

use super::{CheckSeverity, Fault, Look, Rule, Subject};

pub(super) const RULE: Rule = Rule {
    default: Some(CheckSeverity::Warn),
    applies: |node| node.is_refable() || node.has_relation() && !node.is_test(),
    ..Rule::new("documented_column", Look::Each(look))
};

fn look(it: &Subject<'_>) -> Vec<Fault> {
    let entries = it.documented().iter();
    let gone = entries.filter(|entry| it.survey.lacks(it.index, &entry.name));
    let faults = gone.map(|entry| {
        let name = &entry.name;
        let message = format!(
            "the column '{name}' is documented, and {} does not have it",
            it.node.name
        );
        let hint = it
            .survey
            .column_hint(name, &[it.index], "remove the entry, or add the column");
        it.in_properties(it.fault(message, hint).about(name), Some(entry))
    });
    faults.collect()
}
