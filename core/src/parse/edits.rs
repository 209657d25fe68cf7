//! The commonest reload: some models have new SQL, and stand in the graph as before.

use std::sync::{Arc, OnceLock};

use super::disk::Disk;
use super::scan::{Role, Snapshot};
use super::units::{Parser, Unit};
use super::{Loaded, Replaced};
use crate::graph::Dag;
use crate::manifest::{Manifest, Node, NodeIndex, Reference};

/// Each edit costs a pass over the nodes, so more are quicker to link afresh.
const MOST_EDITS: usize = 8;

impl Loaded {
    /// This project with the files of `snapshot`, if linking them would find nothing new.
    /// `parser` must have its own environment.
    pub(super) fn edited(
        &self,
        parser: Parser<'_>,
        disk: &Disk,
        snapshot: &Snapshot,
        replaced: &Replaced,
    ) -> Option<Self> {
        if self.is_volatile || self.has_deprecations || self.setup.policy.lookml.is_some() {
            return None;
        }
        let edits = snapshot.edits_since(&self.snapshot)?;
        if edits.len() > MOST_EDITS || edits.iter().any(|(_, new)| new.role != Role::Model) {
            return None;
        }
        let (mut units, mut nodes) = (self.units.clone(), self.manifest.nodes.clone());
        for (old, new) in edits {
            let unit = units.of_file(old)?;
            let parsed = parser.parse_file(new, &Vec::from_iter(&unit.patches), Vec::new());
            let (index, node) = self.successor(unit, &parsed)?;
            nodes[index] = node;
            *unit = parsed;
        }
        Some(Self {
            setup: Arc::clone(&self.setup),
            environment: Arc::clone(&self.environment),
            manifest: Arc::new(self.manifest.with_nodes(nodes)),
            dag: self.dag.copy(),
            direct: self.direct.as_ref().map(Dag::copy),
            production: OnceLock::new(),
            warnings: self.warnings.clone(),
            is_volatile: false,
            has_deprecations: false,
            replaced: replaced.clone(),
            disk: disk.clone(),
            snapshot: snapshot.clone(),
            libraries: self.libraries.clone(),
            units,
        })
    }

    /// The model of `new`, and the place of `old`'s, if the one can simply take the other's place.
    fn successor(&self, old: &Unit, new: &Unit) -> Option<(NodeIndex, Arc<Node>)> {
        let ([before], [after]) = (&old.nodes[..], &new.nodes[..]) else {
            return None;
        };
        let path = Some(&*before.origin.path);
        // A warning quotes a line of its file.
        let was_warned = self.warnings.iter().any(|it| it.path.as_deref() == path);
        let is_plain = new.problems.is_empty() && !new.is_volatile && !was_warned;
        let nodes = &self.manifest.nodes;
        let index = nodes.iter().position(|it| Arc::ptr_eq(it, before))?;
        (is_plain && links_alike(before, after) && is_only_of_name(&self.manifest, before))
            .then(|| (index, Arc::clone(after)))
    }
}

/// The rest of a model comes from its path and its properties, or is read only when it runs.
fn links_alike(a: &Node, b: &Node) -> bool {
    let name_alike = |a: &[Reference], b: &[Reference]| {
        (a.iter().map(|it| &it.target)).eq(b.iter().map(|it| &it.target))
    };
    a.config == b.config
        && a.location == b.location
        && a.macros == b.macros
        && name_alike(&a.references, &b.references)
        && name_alike(&a.indirect_references, &b.indirect_references)
}

/// Among namesakes, their own SQL helps decide which of them a properties file describes.
fn is_only_of_name(manifest: &Manifest, model: &Node) -> bool {
    let is_namesake = |it: &Arc<Node>| it.is_refable() && it.name == model.name;
    let named = manifest.names.named(&model.name).iter();
    let enabled = named.filter(|&&it| is_namesake(&manifest.nodes[it]));
    (enabled.count() == 1 || model.version.is_some()) && !manifest.disabled.iter().any(is_namesake)
}
