//! A LookML view reads a private model, as no exposure in a properties file may.

use super::{CheckSeverity, Fault, Look, Rule, Subject};
use crate::manifest::Kind;

pub(super) const RULE: Rule = Rule {
    default: Some(CheckSeverity::Warn),
    applies: |node| matches!(node.kind, Kind::Exposure),
    ..Rule::new("dashboard_access", Look::Each(look))
};

fn look(it: &Subject<'_>) -> Vec<Fault> {
    let manifest = it.survey.manifest;
    let view = manifest.dashboards.of(it.index).into_iter();
    let parents = view.flat_map(|view| &manifest.parents[view.node]);
    let parents = parents.map(|&parent| &manifest.nodes[parent]);
    let private = parents.filter(|model| model.config.is_private());
    let faults = private.map(|model| {
        let message = format!("this view reads {}, which is private", model.name);
        let owner = it.survey.owners.of(model);
        let hint = format!(
            "ask {} for a model that it may read",
            owner.as_deref().unwrap_or("its group")
        );
        it.fault(message, hint).about(model.id.as_str())
    });
    faults.collect()
}
