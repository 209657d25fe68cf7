//! The rules between online models: one team for a mart, and one definition for a metric.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::context::Invocation;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::lineage::Analysis;
use crate::manifest::{Manifest, Node, NodeIndex, Online, Owners};
use crate::parse::Loaded;

pub(super) fn models(manifest: &Manifest) -> Vec<(NodeIndex, Online)> {
    let online = |(index, node): (_, &std::sync::Arc<Node>)| Some((index, node.online().ok()??));
    manifest
        .nodes
        .iter()
        .enumerate()
        .filter_map(online)
        .collect()
}

/// A model's columns are those that its SQL and its properties name. `sync` checks the real ones.
pub(crate) fn check(loaded: &Loaded, invocation: &Invocation) -> Result<()> {
    let (nodes, owners) = (&loaded.manifest.nodes, Owners::new(&loaded.manifest));
    let models = models(&loaded.manifest);
    let (mut problems, mut marts) = (Vec::new(), BTreeMap::new());
    for (index, online) in &models {
        let node = &*nodes[*index];
        let (first, owner) = marts
            .entry(&online.mart)
            .or_insert_with(|| (node, owners.of(node)));
        let named = |it: &Option<String>| it.clone().unwrap_or("nobody".to_owned());
        if *owner != owners.of(node) {
            let message = format!(
                "the mart '{}' belongs to {}, by {}, and this model to {}",
                online.mart,
                named(owner),
                first.name,
                named(&owners.of(node))
            );
            problems.push(
                node.place_at_config(
                    "online",
                    Diagnostic::new(Code::InvalidConfig, message)
                        .with_hint("give each team a mart of its own"),
                ),
            );
        }
    }
    let spaces = models.iter().counts_by(|(_, it)| (&it.mart, &it.entity));
    let sharing = models
        .iter()
        .filter(|(_, it)| spaces[&(&it.mart, &it.entity)] > 1)
        .collect_vec();
    if !sharing.is_empty() {
        let mut analysis = Analysis::through(
            loaded,
            invocation,
            &loaded.environment.warehouse.disconnected(),
        );
        analysis.read(&sharing.iter().map(|it| it.0).collect_vec())?;
        let named = sharing.iter().map(|(index, online)| {
            let read = analysis
                .get(*index)
                .into_iter()
                .flat_map(|it| &it.columns)
                .map(|it| it.name.to_string());
            let described = nodes[*index]
                .properties
                .iter()
                .flat_map(|it| &it.columns)
                .map(|it| it.name.to_string());
            (&*nodes[*index], online, read.chain(described).collect())
        });
        problems.extend(twice_defined(named));
    }
    Error::check(problems)
}

/// Each model comes with the names of its columns.
pub(super) fn twice_defined<'a>(
    models: impl Iterator<Item = (&'a Node, &'a Online, Vec<String>)>,
) -> Vec<Diagnostic> {
    let (mut problems, mut defined) = (Vec::new(), BTreeMap::new());
    let plain = |name: &String| name.trim_matches(['"', '`']).to_lowercase();
    for (node, online, columns) in models {
        for metric in columns
            .iter()
            .map(plain)
            .unique()
            .filter(|it| *it != plain(&online.key))
        {
            if let Some(first) =
                defined.insert((&online.mart, &online.entity, metric.clone()), node)
            {
                let message = format!(
                    "the metric '{metric}' of {} in the mart '{}' is defined by both {} and {}",
                    online.entity, online.mart, first.name, node.name
                );
                problems.push(
                    node.place_at_config(
                        "online",
                        Diagnostic::new(Code::DuplicateName, message)
                            .with_hint("rename or remove the column in one of them"),
                    ),
                );
            }
        }
    }
    problems
}
