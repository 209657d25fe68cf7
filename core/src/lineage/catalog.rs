//! From the name of a table in SQL to its node, and to the columns that it is known to have.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use foldhash::HashMap;
use itertools::Itertools;

use super::Analysis;
use crate::context::ephemeral_name;
use crate::manifest::{Manifest, Node, NodeIndex};
use crate::sql::{Flavour, Table, TableColumn, TableId};

pub(super) struct Relations {
    /// The parts of each node's name, as the warehouse stores them.
    names: Vec<Vec<String>>,
    /// By the last part, in lower case.
    by_name: HashMap<String, Vec<NodeIndex>>,
}

impl Relations {
    pub(super) fn new(manifest: &Manifest, flavour: Flavour) -> Self {
        let names = Vec::from_iter(manifest.nodes.iter().map(|it| name_of(it, flavour)));
        let mut by_name: HashMap<_, Vec<_>> = HashMap::default();
        for (index, name) in names.iter().enumerate() {
            if let Some(last) = name.last() {
                by_name.entry(last.to_lowercase()).or_default().push(index);
            }
        }
        Self { names, by_name }
    }
}

fn name_of(node: &Node, flavour: Flavour) -> Vec<String> {
    if node.is_ephemeral() {
        return vec![flavour.fold(&ephemeral_name(node))];
    }
    if !node.has_relation() {
        return Vec::new();
    }
    let stored = node.relation.parts().map(|it| match it.quote {
        Some(_) => it.name.clone(),
        None => flavour.fold(&it.name),
    });
    stored.collect()
}

impl Analysis {
    /// The node that `reader` means by a name: a parent, or else any that has such a table.
    pub(super) fn node_named(&self, reader: NodeIndex, written: &[String]) -> Option<NodeIndex> {
        let fits = |&index: &NodeIndex| {
            let full = &self.relations.names[index];
            let mut pairs = full.iter().rev().zip(written.iter().rev());
            written.len() <= full.len() && pairs.all(|(a, b)| self.flavour.same_name(a, b))
        };
        let namesakes = self
            .relations
            .by_name
            .get(&written.last()?.to_lowercase())?;
        let fitting = Vec::from_iter(namesakes.iter().copied().filter(fits));
        let mut parents = fitting.clone();
        parents.retain(|&it| self.is_parent(it, reader));
        match parents.is_empty() {
            false => self.one_table(&parents),
            true if fitting.contains(&reader) => Some(reader),
            true => self.one_table(&fitting),
        }
    }

    /// A source may declare a table that a seed or a model builds, which then stands for both.
    fn one_table(&self, nodes: &[NodeIndex]) -> Option<NodeIndex> {
        let mut names = nodes.iter().map(|&it| &self.relations.names[it]);
        let is_declared = |&it: &NodeIndex| !self.manifest.nodes[it].is_refable();
        let builder = nodes.iter().copied().min_by_key(is_declared);
        builder.filter(|_| names.all_equal())
    }

    pub(super) fn is_parent(&self, node: NodeIndex, child: NodeIndex) -> bool {
        self.manifest.parents[child].contains(&node)
    }

    /// Only a parent is sure to have been read, so only a parent has columns.
    pub(super) fn table(&self, reader: NodeIndex, written: &[String]) -> Option<Table> {
        let index = self.node_named(reader, written)?;
        let reading = self.get(index).filter(|_| self.is_parent(index, reader));
        let columns = reading.map(|reading| {
            let columns = reading.columns.iter().map(|it| TableColumn {
                name: it.name.clone(),
                data_type: it.data_type.clone(),
            });
            columns.collect()
        });
        // Fingerprints include it, and must not change when a node moves in the manifest.
        let id = &self.manifest.nodes[index].id;
        let number = BuildHasherDefault::<DefaultHasher>::default().hash_one(id);
        Some(Table {
            id: TableId(number as usize),
            columns,
            has_more: reading.is_none_or(|it| !it.is_complete()),
        })
    }
}
