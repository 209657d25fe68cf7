//! Every column has a description, whether the properties file lists it or not.

use super::{Fault, Look, Rule, Subject};
use crate::manifest::ColumnProperties;

pub(super) const RULE: Rule = Rule::new("column_description", Look::Each(look));

fn look(it: &Subject<'_>) -> Vec<Fault> {
    let columns = it.columns().into_iter();
    let bare = columns.filter(|(_, entry)| !is_described(*entry));
    let fault = |(name, entry)| {
        let message = format!("the column '{name}' of {} has no description", it.node.name);
        let fault = it.fault(message, "describe it under `columns` in a properties file");
        it.in_properties(fault.about(name), entry)
    };
    bare.map(fault).collect()
}

pub(super) fn is_described(entry: Option<&ColumnProperties>) -> bool {
    entry.is_some_and(|it| !it.description.trim().is_empty())
}
