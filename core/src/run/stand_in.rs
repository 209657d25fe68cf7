//! A model under another name: its scratch build, or its blue-green twin.

use std::sync::Arc;

use super::job::Task;
use crate::manifest::{Location, Node};
use crate::warehouse::Relation;

/// The same model, built at `relation`. It has no constraints, since their names are taken and
/// their foreign keys would bind other tables.
pub(super) fn of(node: &Node, relation: Relation) -> Node {
    let mut properties = node.properties.clone();
    if let Some(properties) = properties.as_mut().map(Arc::make_mut) {
        properties.constraints.clear();
        let columns = properties.columns.iter_mut();
        columns.for_each(|it| it.constraints.clear());
    }
    let schema = relation.schema.as_ref().map(|it| it.name.name.clone());
    Node {
        location: Location {
            database: node.location.database.clone(),
            schema: schema.unwrap_or_default(),
            alias: relation.name.name.clone(),
        },
        relation,
        properties,
        ..node.clone()
    }
}

impl Task<'_> {
    /// Such a table gets no grants, indexes, comments or tests, and only the hooks that shape it.
    pub(super) fn is_stand_in(&self) -> bool {
        let manifest = &self.compiler.runtime.manifest;
        let own = || manifest.find(self.node.id.as_str());
        self.node.is_maintained()
            && own().is_some_and(|index| manifest.nodes[index].relation != self.node.relation)
    }
}
