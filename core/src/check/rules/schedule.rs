//! A model runs more often than anything that it reads, so most of its runs find nothing new.

use super::{CheckSeverity, Fault, Look, Rule, Subject};
use crate::manifest::{Kind, Manifest, Materialization, Node, NodeIndex, Schedule};

pub(super) const RULE: Rule = Rule {
    default: Some(CheckSeverity::Warn),
    ..Rule::new("schedule", Look::Each(look))
};

fn look(it: &Subject<'_>) -> Vec<Fault> {
    let Some(own) = it.node.schedule().filter(|_| !is_live(it.node)) else {
        return Vec::new();
    };
    let feeds = feeds(it.survey.manifest, it.index)
        .filter(|all| all.iter().all(|(_, it)| it.cron != own.cron));
    let quickest = feeds
        .into_iter()
        .flatten()
        .min_by_key(|(_, schedule)| schedule.period());
    let Some((parent, theirs)) = quickest.filter(|(_, theirs)| theirs.period() > own.period())
    else {
        return Vec::new();
    };
    let message = format!(
        "{} has the run_schedule '{}', and none of its parents runs as often: {} has '{}'",
        it.node.name,
        own.name,
        parent.short_name(),
        theirs.name
    );
    let fault = it.fault(
        message,
        format!(
            "set run_schedule='{}', or run a parent more often",
            theirs.name
        ),
    );
    vec![it.at_config(fault, "run_schedule")]
}

/// Whether its rows change when those of its parents do.
fn is_live(node: &Node) -> bool {
    matches!(node.kind, Kind::Model)
        && matches!(
            node.config.materialized(),
            Materialization::View | Materialization::Ephemeral
        )
}

/// The tables that bring it new rows, with their schedules. `None` if one may change at any time.
fn feeds(manifest: &Manifest, index: NodeIndex) -> Option<Vec<(&Node, Schedule)>> {
    let (mut found, mut pending) = (Vec::new(), manifest.parents[index].clone());
    let mut seen = foldhash::HashSet::default();
    while let Some(parent) = pending.pop() {
        match &*manifest.nodes[parent] {
            _ if !seen.insert(parent) => {}
            node if is_live(node) => pending.extend(&manifest.parents[parent]),
            node if matches!(node.kind, Kind::Seed) => {
                found.extend(node.schedule().map(|it| (node, it)))
            }
            node => found.push((node, node.schedule()?)),
        }
    }
    Some(found)
}
