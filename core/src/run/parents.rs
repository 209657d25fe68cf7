//! Where each table that a planned node reads comes from.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::compile::Compiler;
use crate::context::Input;
use crate::manifest::NodeIndex;

/// A model, seed, snapshot or source that a node reads, directly or through ephemeral models.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PlannedParent {
    /// The parent's `unique_id`.
    pub id: String,
    /// The parent's name.
    pub name: String,
    /// The table or view that is read, as SQL.
    pub relation: String,
    /// Whose it is.
    pub origin: ParentOrigin,
}

/// Where a parent's rows come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ParentOrigin {
    /// This call builds it first.
    Built,
    /// The target's own table, as it stands.
    Target,
    /// Production's table, through `upstream_prod` or `indirect_ref`.
    Production,
    /// The table of the state that the call defers to.
    State,
}

pub(super) fn of(compiler: &Compiler, index: NodeIndex) -> Vec<PlannedParent> {
    let (runtime, bindings) = (&compiler.runtime, &compiler.bindings);
    let manifest = &runtime.manifest;
    let planned = |(parent, reader): (NodeIndex, NodeIndex)| {
        let node = &manifest.nodes[parent];
        let is_indirect = manifest.reads_indirectly(&manifest.nodes[reader], parent);
        let (relation, origin) = match bindings.input(parent, is_indirect).ok()? {
            Some(Input::Production { relation, .. }) => (relation, ParentOrigin::Production),
            Some(Input::Relation(relation)) => (relation, ParentOrigin::State),
            _ if runtime.selected.binary_search(&parent).is_ok() => {
                (&node.relation, ParentOrigin::Built)
            }
            _ => (&node.relation, ParentOrigin::Target),
        };
        node.has_relation().then(|| PlannedParent {
            id: node.id.to_string(),
            name: node.name.to_string(),
            relation: relation.to_string(),
            origin,
        })
    };
    let all = manifest.reads(index).into_iter().filter_map(planned);
    all.unique_by(|it| (it.id.clone(), it.relation.clone()))
        .collect()
}
