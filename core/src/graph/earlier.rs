//! The methods that look at what an earlier command left: `state`, `result` and `source_status`.

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use crate::diagnostic::Result;
use crate::manifest::state::State;
use crate::manifest::{Kind, Manifest, NodeIndex};

/// The artifacts of an earlier command. Each is read only if a selector asks for it.
pub(crate) trait Earlier {
    fn manifest(&self) -> Result<&State>;

    /// The ids of the nodes that ended with this status.
    fn with_status(&self, status: &str) -> Result<Vec<String>>;

    /// The ids of the sources that have received rows since.
    fn fresher_sources(&self) -> Result<Vec<String>>;
}

/// The ids of the nodes that differ from a git commit, by their own edit or through their parents.
pub(crate) type Changes<'a> = &'a dyn Fn(&str) -> Result<Vec<String>>;

/// What follows `state:`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Comparison {
    New,
    Old,
    Modified,
    Unmodified,
    Body,
    Configs,
    PersistedDescriptions,
    Relation,
    Macros,
    Contract,
}

impl Comparison {
    pub(super) const ALL: [(&str, Self); 10] = [
        ("new", Self::New),
        ("old", Self::Old),
        ("modified", Self::Modified),
        ("unmodified", Self::Unmodified),
        ("modified.body", Self::Body),
        ("modified.configs", Self::Configs),
        (
            "modified.persisted_descriptions",
            Self::PersistedDescriptions,
        ),
        ("modified.relation", Self::Relation),
        ("modified.macros", Self::Macros),
        ("modified.contract", Self::Contract),
    ];

    pub(super) fn find(self, manifest: &Manifest, state: &State) -> FixedBitSet {
        let all = (0..manifest.nodes.len()).into_par_iter();
        let found: Vec<NodeIndex> = all
            .filter(|&index| self.holds(manifest, index, state))
            .collect();
        let mut set = FixedBitSet::with_capacity(manifest.nodes.len());
        set.extend(found);
        set
    }

    fn holds(self, manifest: &Manifest, index: NodeIndex, state: &State) -> bool {
        let node = &manifest.nodes[index];
        let changes = || state.compare(manifest, index);
        let is_source = matches!(node.kind, Kind::Source(_));
        match self {
            Self::New => !state.contains(node.id.as_str()),
            Self::Old => state.contains(node.id.as_str()),
            Self::Modified => changes().any(),
            Self::Unmodified => !changes().any(),
            Self::Body => node.has_body() && changes().body,
            Self::Configs => !matches!(node.kind, Kind::UnitTest(_)) && changes().configs,
            Self::PersistedDescriptions => node.has_body() && changes().persisted_descriptions,
            Self::Relation => (node.has_body() || is_source) && changes().relation,
            Self::Macros => changes().macros,
            Self::Contract => changes().contract,
        }
    }
}
