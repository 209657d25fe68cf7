//! What people call nodes and their columns.

use itertools::Itertools;

use super::Analysis;
use super::trace::Point;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::{Kind, Manifest, Node, NodeIndex, Version};

/// `orders`, `orders.v2`, or for a source `shop.orders`.
pub(crate) fn label(node: &Node) -> String {
    match (&node.kind, &node.version) {
        (Kind::Source(source), _) => format!("{}.{}", source.source_name, node.name),
        (Kind::Model, Some(it)) => format!("{}.v{}", node.name, Version::text(&it.version)),
        _ => node.name.to_string(),
    }
}

/// Whether `lineage` can be asked about it.
pub(crate) fn has_columns(node: &Node) -> bool {
    node.is_refable() || matches!(node.kind, Kind::Source(_) | Kind::Exposure)
}

/// The node that `name` begins with, and the column that follows it, if one does.
pub(crate) fn find<'a>(manifest: &Manifest, name: &'a str) -> Result<(NodeIndex, Option<&'a str>)> {
    let nodes = manifest.nodes.iter().enumerate();
    let nodes = nodes.filter(|(_, node)| has_columns(node));
    let candidates = nodes.clone().flat_map(|(index, node)| {
        let rests = spellings(node).filter_map(|it| name.strip_prefix(&it));
        let rests = rests.filter(|rest| rest.is_empty() || rest.starts_with('.'));
        rests.map(move |rest| (index, rest))
    });
    let best = candidates.min_set_by_key(|&(index, rest)| {
        let node = &manifest.nodes[index];
        let is_foreign = node.package() != manifest.root.name;
        (rest.len(), !node.is_refable(), is_foreign)
    });
    let problem = |message| Diagnostic::new(Code::UnknownReference, message);
    match Vec::from_iter(best.into_iter().dedup())[..] {
        [(index, rest)] => Ok((index, rest.strip_prefix('.'))),
        [] => {
            let labels = Vec::from_iter(nodes.map(|(_, node)| label(node)));
            let node = name.rsplit_once('.').map_or(name, |(node, _)| node);
            let hint = "write model.column, or source.table.column";
            let problem = problem(format!("there is no model or source '{node}'"));
            let labels = labels.iter().map(String::as_str);
            Err(problem.with_near_match(node, labels, hint).into())
        }
        ref several => {
            let mut ids = several.iter().map(|&(index, _)| &manifest.nodes[index].id);
            let hint = format!("begin with one of these: {}", ids.join(", "));
            let problem = problem(format!("'{name}' could mean several nodes"));
            Err(problem.with_hint(hint).into())
        }
    }
}

fn spellings(node: &Node) -> impl Iterator<Item = String> {
    let own = label(node);
    let is_latest = node.version.as_ref().is_some_and(|it| it.is_latest());
    let latest = is_latest.then(|| node.name.to_string());
    let in_package = format!("{}.{own}", node.package());
    let all = [own, in_package, node.id.to_string()];
    all.into_iter().chain(latest)
}

impl Analysis {
    /// A column of a node that has been read, as a person wrote its name.
    pub(crate) fn point(&self, index: NodeIndex, written: &str) -> Result<Point> {
        let stored = self.stored_name(written, false);
        let listed = self.listed(index, written).cloned();
        if let Some(column) = listed.or_else(|| self.column(index, &stored)) {
            return Ok((index, Some(column.name)));
        }
        let node = label(&self.manifest.nodes[index]);
        let columns = self.get(index).into_iter().flat_map(|it| &it.columns);
        let message = format!("{node} has no column '{written}'");
        let hint = format!("`lineage {node}` shows all of its columns");
        Err(Diagnostic::new(Code::UnknownReference, message)
            .with_near_match(written, columns.map(|it| &*it.name), &hint)
            .into())
    }
}
