//! Holds the nodes, parents, relations and main configs against those of dbt's manifest.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::findings::{FindingKind, Findings};
use crate::manifest::state::State;
use crate::manifest::{Location, Manifest, NodeIndex};

pub(super) fn compare_node(
    manifest: &Manifest,
    index: NodeIndex,
    state: &State,
    findings: &mut Findings,
) {
    let node = &manifest.nodes[index];
    let id = node.id.as_str();
    if !state.contains(id) {
        return findings.add(FindingKind::Graph, "dbt does not have it", id, None);
    }
    let mut differs = |summary: &str, theirs: String, ours: String| {
        if theirs != ours {
            let detail = format!("- {theirs}\n+ {ours}");
            findings.add(FindingKind::Graph, summary, id, Some(detail));
        }
    };
    let parents = manifest.parents[index].iter();
    let ours: BTreeSet<&str> = parents.map(|&it| manifest.nodes[it].id.as_str()).collect();
    let theirs: BTreeSet<&str> = state.parents(id).iter().map(String::as_str).collect();
    let only = |these: &BTreeSet<&str>, those| Vec::from_iter(these - those).join(", ");
    differs(
        "the parents differ",
        only(&theirs, &ours),
        only(&ours, &theirs),
    );
    if let Some(theirs) = state.relation(id).filter(|_| node.has_relation()) {
        differs(
            "the relation differs",
            dotted(&theirs),
            dotted(&node.location),
        );
    }
    for (key, theirs) in state.main_configs(id).filter(|_| node.has_body()) {
        let ours = node.config.get(key).unwrap_or(&Json::Null);
        differs(
            &format!("the config '{key}' differs"),
            plain(&theirs),
            plain(ours),
        );
    }
}

pub(super) fn find_missing(manifest: &Manifest, state: &State, findings: &mut Findings) {
    for id in state.ids().filter(|id| manifest.find(id).is_none()) {
        findings.add(FindingKind::Graph, "only dbt has it", id, None);
    }
}

fn dotted(location: &Location) -> String {
    let parts = location
        .database
        .iter()
        .chain([&location.schema, &location.alias]);
    parts.map(String::as_str).collect::<Vec<_>>().join(".")
}

/// dbt leaves out some configs that are unset, and writes others as null or as empty.
fn plain(value: &Json) -> String {
    match value {
        Json::Array(items) if items.is_empty() => Json::Null.to_string(),
        _ => value.to_string(),
    }
}
