//! What `impact` finds.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Delta;
use crate::diff::Diff;
use crate::lineage;
use crate::manifest::{Node, Owners, ResourceType};
use crate::run::NodeResult;

/// What the working tree changes against a commit, and what that reaches.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ImpactResult {
    /// Nothing reads a column that is gone, and whatever was built for the diffs succeeded.
    pub success: bool,
    /// The models, seeds, snapshots and sources whose own definition differs, parents first.
    pub changed: Vec<ImpactedNode>,
    /// The nodes that differ through their parents, parents first. Some may be changed too.
    pub affected: Vec<ImpactedNode>,
    /// The ids of the tests that are new or edited.
    pub tests: Vec<String>,
    /// The places that still read a column or a table that is gone.
    pub broken: Vec<BrokenRead>,
    /// With `diff`, each model and seed that was built, against production.
    pub diffs: Vec<DataDiff>,
    /// All of this as a comment for a pull request.
    pub markdown: String,
}

/// What an edit means to those who read the node.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    /// Comments, layout, or configs that only describe it.
    Cosmetic,
    /// All that was there stays as it was: a new column or node, or another way to store it.
    Additive,
    /// Values, rows or columns may differ or be gone.
    Breaking,
}

/// A node that differs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ImpactedNode {
    /// dbt's `unique_id`.
    pub id: String,
    /// As in `orders`, or for a source `shop.payments`.
    pub name: String,
    /// What it is.
    pub resource_type: ResourceType,
    /// Its file.
    pub path: String,
    /// Who answers for it.
    pub owner: Option<String>,
    /// The kind of its own edit. None among the affected nodes.
    pub change: Option<ChangeKind>,
    /// What was edited.
    pub causes: Vec<String>,
    /// Its new columns.
    pub added: Vec<String>,
    /// The columns that it has lost.
    pub removed: Vec<String>,
    /// The columns, or a dashboard's fields, that may have other values.
    pub changed: Vec<String>,
    /// Whether it may have other rows, and so other values in any column.
    pub rows: bool,
    /// Whether its columns come in another order.
    pub reordered: bool,
    /// Why it is treated as wholly affected, if that could not be worked out.
    pub unknown: Option<String>,
}

/// A place that reads a column or a table that is gone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BrokenRead {
    /// The id of the node that reads it.
    pub id: String,
    /// That node's name.
    pub name: String,
    /// What that node is.
    pub resource_type: ResourceType,
    /// Who answers for that node.
    pub owner: Option<String>,
    /// The file.
    pub path: String,
    /// The line, from 1.
    pub line: usize,
    /// The model, seed or source that it reads.
    pub table: String,
    /// None if the whole table is gone.
    pub column: Option<String>,
    /// Why its query no longer runs, where it names nothing that is gone.
    pub problem: Option<String>,
}

/// A table as the change builds it, against production's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DataDiff {
    /// dbt's `unique_id`.
    pub id: String,
    /// The node's name.
    pub name: String,
    /// Production is its first table. It has no sample rows.
    pub diff: Option<Diff>,
    /// The differences in one line, or why there is no `diff`.
    pub summary: String,
}

impl DataDiff {
    pub(crate) fn of(built: &NodeResult, diff: Diff) -> Self {
        Self {
            diff: Some(diff.clone()),
            ..Self::missing(built, &diff.summary())
        }
    }

    pub(crate) fn missing(built: &NodeResult, why: &str) -> Self {
        Self {
            id: built.id.clone(),
            name: built.name.clone(),
            diff: None,
            summary: why.to_owned(),
        }
    }
}

impl ImpactedNode {
    pub(super) fn new(node: &Node, owners: &Owners, delta: &Delta) -> Self {
        Self {
            id: node.id.to_string(),
            name: lineage::label(node),
            resource_type: node.resource_type(),
            path: node.origin.path.to_string(),
            owner: owners.of(node),
            change: None,
            causes: Vec::new(),
            added: delta.added.clone(),
            removed: delta.removed.clone(),
            changed: delta.changed.clone(),
            rows: delta.rows,
            reordered: delta.is_reordered,
            unknown: delta.unknown.clone(),
        }
    }
}

impl ImpactResult {
    /// The ids that `changed:` selects: all but those whose edit is cosmetic. Some come twice.
    pub(crate) fn selected(&self) -> impl Iterator<Item = &String> {
        let all = self.changed.iter().chain(&self.affected);
        let nodes = all.filter(|it| it.change != Some(ChangeKind::Cosmetic));
        nodes.map(|it| &it.id).chain(&self.tests)
    }

    /// Adds what a comparison on another target has found.
    pub(crate) fn absorb(&mut self, other: Self) {
        absorb_nodes(&mut self.changed, other.changed);
        absorb_nodes(&mut self.affected, other.affected);
        absorb_items(&mut self.tests, other.tests);
        absorb_items(&mut self.broken, other.broken);
        self.success &= other.success;
    }
}

fn absorb_items<T: PartialEq>(ours: &mut Vec<T>, mut theirs: Vec<T>) {
    theirs.retain(|it| !ours.contains(it));
    ours.extend(theirs);
}

fn absorb_nodes(ours: &mut Vec<ImpactedNode>, theirs: Vec<ImpactedNode>) {
    let ids = ours.iter().map(|it| it.id.clone());
    let places = foldhash::HashMap::from_iter(ids.zip(0..));
    for other in theirs {
        let Some(&place) = places.get(&other.id) else {
            ours.push(other);
            continue;
        };
        let node: &mut ImpactedNode = &mut ours[place];
        // Each target has its own name for a table that has moved.
        if other.change > node.change {
            node.change = other.change;
            absorb_items(&mut node.causes, other.causes);
        }
        absorb_items(&mut node.added, other.added);
        absorb_items(&mut node.removed, other.removed);
        absorb_items(&mut node.changed, other.changed);
        node.rows |= other.rows;
        node.reordered |= other.reordered;
        node.unknown = node.unknown.take().or(other.unknown);
    }
}
