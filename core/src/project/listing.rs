//! `parse`, `ls` and `graph`: what the project holds, without the warehouse.

use std::collections::BTreeMap;

use super::flags::Intent;
use super::{Graph, ListOptions, Node, ParseOptions, ParseResult, Project};
use crate::context::Verb;
use crate::diagnostic::Result;
use crate::manifest::{NodeIndex, ResourceType};
use crate::parse::Loaded;

impl Project {
    /// Says what the loaded project holds, and can write manifest.json.
    pub fn parse(&self, options: ParseOptions) -> Result<ParseResult> {
        self.call(
            Intent::of(Verb::Parse, &options),
            options.shared(),
            |call| {
                let (call, loaded) = &self.prepare(call)?;
                let artifacts = options
                    .write_artifacts
                    .then(|| self.artifacts(call, loaded));
                let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
                for node in &loaded.manifest.nodes {
                    *counts.entry(node.resource_type().name()).or_default() += 1;
                }
                let secrets = &self.inner.loader.secrets;
                Ok(ParseResult {
                    name: loaded.setup.name().to_owned(),
                    target: loaded.setup.profile.target.clone(),
                    counts: counts
                        .into_iter()
                        .map(|(name, count)| (name.to_owned(), count))
                        .collect(),
                    warnings: loaded
                        .warnings
                        .iter()
                        .map(|it| secrets.mask_diagnostic(it.clone()))
                        .collect(),
                    manifest_path: artifacts
                        .map(|artifacts| artifacts.write_manifest(&|_| None))
                        .transpose()?,
                })
            },
        )
    }

    /// The selected nodes, in the order of their ids. As in dbt, analyses are among them only if
    /// `resource_types` names them.
    pub fn ls(&self, options: ListOptions) -> Result<Vec<Node>> {
        self.listing(&options, |loaded, mut selected| {
            selected.sort_by_key(|&index| &loaded.manifest.nodes[index].id);
            selected
                .into_iter()
                .map(|index| Node::new(loaded, index))
                .collect()
        })
    }

    /// The selected nodes with their dependencies, to walk or to schedule.
    pub fn graph(&self, options: ListOptions) -> Result<Graph> {
        self.listing(&options, |loaded, selected| {
            let id = |index: NodeIndex| loaded.manifest.nodes[index].id.to_string();
            let edges: Vec<_> = loaded
                .dag
                .edges_among(&selected)
                .into_iter()
                .map(|(from, to)| (id(from), id(to)))
                .collect();
            let mut parents: BTreeMap<String, Vec<String>> = selected
                .iter()
                .map(|&index| (id(index), Vec::new()))
                .collect();
            let mut children = parents.clone();
            for (parent, child) in &edges {
                parents
                    .entry(child.clone())
                    .or_default()
                    .push(parent.clone());
                children
                    .entry(parent.clone())
                    .or_default()
                    .push(child.clone());
            }
            let order = loaded
                .dag
                .order()
                .into_iter()
                .filter(|index| selected.binary_search(index).is_ok());
            let nodes = selected
                .iter()
                .map(|&index| (id(index), Node::new(loaded, index)))
                .collect();
            Graph {
                nodes,
                order: order.map(id).collect(),
                edges,
                parents,
                children,
            }
        })
    }

    fn listing<T: Send>(
        &self,
        options: &ListOptions,
        describe: impl FnOnce(&Loaded, Vec<NodeIndex>) -> T + Send,
    ) -> Result<T> {
        let request = options.selection();
        self.call(Intent::of(Verb::List, options), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            let past = self.past(options.state(), loaded);
            let selection = request.resolve(call, loaded, &past, |node| {
                node.resource_type() != ResourceType::Analysis || !options.resource_types.is_empty()
            })?;
            Ok(describe(loaded, selection.nodes))
        })
    }
}
