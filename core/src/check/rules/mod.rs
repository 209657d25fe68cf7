//! The rules. Each has a file of its name, which defines `RULE`, and a line here.

use super::CheckSeverity;
use super::finding::Fault;
use super::standards::Takes;
use super::subject::{Subject, Survey};
use crate::manifest::Node;

mod column_description;
mod dashboard_access;
mod dashboard_column;
mod dashboard_table;
mod documentation_coverage;
mod documented_column;
mod duplicate_definition;
mod grain;
mod hard_coded_table;
mod incremental_window;
mod invalid_query;
mod layers;
mod missing_column;
mod mixed_keys;
mod model_description;
mod naming;
mod not_analysed;
mod owner;
mod primary_key;
mod required_meta;
mod schedule;
mod test_coverage;
mod undeclared_table;
mod unique_key;
mod unreadable_lookml;

pub(super) const RULES: &[&Rule] = &[
    &column_description::RULE,
    &dashboard_access::RULE,
    &dashboard_column::RULE,
    &dashboard_table::RULE,
    &documentation_coverage::RULE,
    &documented_column::RULE,
    &duplicate_definition::RULE,
    &grain::RULE,
    &hard_coded_table::RULE,
    &incremental_window::RULE,
    &invalid_query::RULE,
    &layers::RULE,
    &missing_column::RULE,
    &mixed_keys::RULE,
    &model_description::RULE,
    &naming::RULE,
    &not_analysed::RULE,
    &owner::RULE,
    &primary_key::RULE,
    &required_meta::RULE,
    &schedule::RULE,
    &test_coverage::RULE,
    &undeclared_table::RULE,
    &unique_key::RULE,
    &unreadable_lookml::RULE,
];

pub(super) struct Rule {
    pub(super) name: &'static str,
    /// Only a rule that finds real faults has one.
    pub(super) default: Option<CheckSeverity>,
    /// It needs one of those that are not flags.
    pub(super) options: &'static [(&'static str, Takes)],
    pub(super) applies: fn(&Node) -> bool,
    pub(super) look: Look,
}

#[derive(Clone, Copy)]
pub(super) enum Look {
    Each(fn(&Subject<'_>) -> Vec<Fault>),
    /// At all the nodes that the rule is on for, whichever are selected.
    Together(fn(&Survey<'_>, &[Subject<'_>]) -> Vec<Fault>),
    /// At what gave no nodes.
    Files(fn(&Survey<'_>) -> Vec<Fault>),
}

impl Rule {
    /// A rule for models and snapshots, which is off until weirline.yml sets it.
    const fn new(name: &'static str, look: Look) -> Self {
        Self {
            name,
            default: None,
            options: &[],
            applies: super::is_model,
            look,
        }
    }
}
