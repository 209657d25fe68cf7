//! Divides a selection into tasks, each a node with its tests.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::graph::Dag;
use crate::manifest::{Kind, Manifest, NodeIndex};

/// What one worker does at a time: a node with its tests.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RunTask {
    /// The node's `unique_id`, which `run_nodes` takes.
    pub id: String,
    /// The node's name.
    pub name: String,
    /// The tasks that must have succeeded first.
    pub parents: Vec<String>,
}

pub(crate) struct Tasks {
    /// By the node that each is named for: the selected nodes that it runs.
    pub(crate) members: BTreeMap<NodeIndex, Vec<NodeIndex>>,
    /// Each after its parents.
    pub(crate) order: Vec<NodeIndex>,
    parents: BTreeMap<NodeIndex, BTreeSet<NodeIndex>>,
}

impl Tasks {
    /// A test of several nodes goes with the deepest, which then waits for the others. So every
    /// edge leads to a greater rank, and no task waits in a circle.
    pub(crate) fn new(manifest: &Manifest, dag: &Dag, selected: &[NodeIndex]) -> Self {
        let depths = dag.depths();
        let rank = |&index: &NodeIndex| (depths[index], &manifest.nodes[index].id);
        let task_of = |index: NodeIndex| {
            let parents = manifest.parents[index].iter().copied();
            let subject = match &manifest.nodes[index].kind {
                Kind::UnitTest(_) => parents.take(1).next(),
                Kind::GenericTest(_) | Kind::SingularTest => parents.max_by_key(rank),
                _ => None,
            };
            subject.unwrap_or(index)
        };
        let does_work = |&index: &NodeIndex| {
            manifest.nodes[index].has_body() || manifest.nodes[index].is_any_test()
        };
        let mut members: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for index in selected.iter().copied().filter(does_work) {
            members.entry(task_of(index)).or_default().push(index);
        }
        let all = members
            .keys()
            .chain(members.values().flatten())
            .copied()
            .collect_vec();
        let mut parents: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for (parent, child) in dag.edges_among(&all) {
            if parent != task_of(child) {
                parents.entry(task_of(child)).or_default().insert(parent);
            }
        }
        let order = members.keys().copied().sorted_by_key(rank).collect();
        Self {
            members,
            order,
            parents,
        }
    }

    pub(crate) fn parents(&self, task: NodeIndex) -> impl Iterator<Item = NodeIndex> {
        self.parents.get(&task).into_iter().flatten().copied()
    }

    pub(crate) fn listed(&self, manifest: &Manifest) -> Vec<RunTask> {
        let id = |index: NodeIndex| manifest.nodes[index].id.to_string();
        let task = |&index: &NodeIndex| RunTask {
            id: id(index),
            name: manifest.nodes[index].short_name(),
            parents: self.parents(index).map(id).collect(),
        };
        self.order.iter().map(task).collect()
    }
}
