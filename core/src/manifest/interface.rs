//! Interface models: the way by which data leaves a group, and who reads it.

use super::{Kind, Manifest, Node, NodeIndex};

impl Node {
    /// A model of a group that says who outside the group may read it.
    pub(crate) fn is_interface(&self) -> bool {
        let is_set = |key| self.config.explicit(key).is_some();
        matches!(self.kind, Kind::Model) && is_set("consumers") && is_set("group")
    }
}

impl Manifest {
    /// What each of the node's calls of `indirect_ref` names.
    pub(crate) fn indirect_parents(&self, node: &Node) -> impl Iterator<Item = NodeIndex> {
        let references = node.indirect_references.iter();
        references.filter_map(|it| self.resolve(&it.target, node.package()))
    }

    pub(crate) fn reads_indirectly(&self, node: &Node, parent: NodeIndex) -> bool {
        self.indirect_parents(node).any(|it| it == parent)
    }

    /// `parents`, without the interface models that `is_cut` and that `indirect_ref` names.
    /// `None` if that takes nothing away.
    pub(crate) fn parents_without(
        &self,
        is_cut: impl Fn(NodeIndex) -> bool,
    ) -> Option<Vec<Vec<NodeIndex>>> {
        let mut parents = None;
        for (index, node) in self.nodes.iter().enumerate() {
            for interface in self.indirect_parents(node).filter(|&it| is_cut(it)) {
                let all = parents.get_or_insert_with(|| self.parents.to_vec());
                all[index].retain(|&parent| parent != interface);
            }
        }
        parents
    }

    /// Each node that the SQL of the one at `index` names, with the one whose template names it:
    /// itself, or an ephemeral model that becomes part of it.
    pub(crate) fn reads(&self, index: NodeIndex) -> Vec<(NodeIndex, NodeIndex)> {
        let (mut readers, mut reads, mut next) = (vec![index], Vec::new(), 0);
        while let Some(&reader) = readers.get(next) {
            next += 1;
            for &parent in &self.parents[reader] {
                let is_inlined = self.nodes[parent].is_ephemeral()
                    || matches!(self.nodes[reader].kind, Kind::UnitTest(_));
                if !is_inlined {
                    reads.push((parent, reader));
                } else if !readers.contains(&parent) {
                    readers.push(parent);
                }
            }
        }
        reads
    }
}
