//! How incremental models learn of each other's writes, through the state.

use std::collections::BTreeMap;

use super::observe::Upkeep;
use crate::context::TimeSpan;
use crate::diagnostic::Result;
use crate::manifest::{Manifest, Materialization, Node, NodeIndex};
use crate::plan;
use crate::run::job::Task;
use crate::state::{Cursor, Mark, Reader, Record};

/// The incremental tables that a window model reads.
#[derive(Default)]
pub(super) struct Parents {
    pub(super) cursors: BTreeMap<String, Cursor>,
    /// What they have rewritten since the model last ran, with the name of one that did.
    pub(super) rewritten: Option<(TimeSpan, String)>,
}

/// Whether reading the node means reading its parents as they are now.
pub(crate) fn is_transparent(node: &Node) -> bool {
    node.is_ephemeral()
        || (node.is_refable() && node.config.materialized() == Materialization::View)
}

/// The node, and all that is read through it, each once.
pub(crate) fn behind(manifest: &Manifest, starts: &[NodeIndex]) -> Vec<NodeIndex> {
    let mut found: indexmap::IndexSet<NodeIndex> = starts.iter().copied().collect();
    let mut position = 0;
    while let Some(&index) = found.get_index(position) {
        if is_transparent(&manifest.nodes[index]) {
            found.extend(&manifest.parents[index]);
        }
        position += 1;
    }
    found.into_iter().collect()
}

impl Upkeep<'_> {
    /// What was saved for another model's table.
    pub(super) fn record_of(&self, node: &Node) -> Result<Option<Record>> {
        let is_kept = node.is_maintained() && !node.is_blue_green();
        match self
            .store
            .as_ref()
            .filter(|it| is_kept && it.covers(&node.relation))
        {
            Some(store) => store.load(self.task.session, &node.relation),
            None => Ok(None),
        }
    }
}

pub(super) fn parents(upkeep: &Upkeep<'_>) -> Result<Parents> {
    let (task, mut parents) = (upkeep.task, Parents::default());
    let manifest = &task.compiler.runtime.manifest;
    let Some(own) = manifest
        .find(task.node.id.as_str())
        .filter(|_| task.node.may_look_back())
    else {
        return Ok(parents);
    };
    for index in behind(manifest, &manifest.parents[own]) {
        let parent = &manifest.nodes[index];
        let Some(record) = upkeep.record_of(parent)? else {
            continue;
        };
        let seen = upkeep
            .record
            .as_ref()
            .and_then(|it| it.parents.get(parent.id.as_str()));
        if let Some(span) = seen.and_then(|seen| record.rewritten_since(seen)) {
            let earlier = parents
                .rewritten
                .take()
                .map_or(span, |(earlier, _)| earlier);
            parents.rewritten = Some((span.hull(earlier), parent.name.to_string()));
        }
        parents.cursors.insert(parent.id.to_string(), record.cursor);
    }
    Ok(parents)
}

/// The models with changed keys that read the task's table, if its writes can be logged.
fn followers<'a>(task: &Task<'a>) -> Vec<&'a Node> {
    let manifest = &task.compiler.runtime.manifest;
    let own = manifest.find(task.node.id.as_str());
    let own = own.filter(|&index| manifest.nodes[index].relation == task.node.relation);
    let mut open =
        Vec::from_iter(own.filter(|_| plan::has_known_edits(task.node, &manifest.macros)));
    let mut seen = indexmap::IndexSet::new();
    while let Some(index) = open.pop() {
        let children = task
            .run
            .dag
            .children(index)
            .filter(|&child| seen.insert(child));
        open.extend(children.filter(|&child| is_transparent(&manifest.nodes[child])));
    }
    let nodes = seen.into_iter().map(|index| &*manifest.nodes[index]);
    nodes.filter(|node| node.follows_keys()).collect()
}

pub(super) fn is_followed(task: &Task<'_>) -> bool {
    !followers(task).is_empty()
}

/// Those that read the log of the table's present generation.
pub(super) fn readers(upkeep: &Upkeep<'_>, own: &Cursor) -> Result<Vec<Reader>> {
    let mut readers = Vec::new();
    for follower in followers(upkeep.task) {
        let record = upkeep.record_of(follower)?;
        let tracked = record.and_then(|mut it| it.inputs.remove(upkeep.task.node.id.as_str()));
        if let Some(Mark::Logged { cursor, columns }) = tracked.map(|it| it.mark)
            && cursor.generation == own.generation
            && !columns.is_empty()
        {
            readers.push(Reader {
                sequence: cursor.sequence,
                columns,
            });
        }
    }
    Ok(readers)
}
