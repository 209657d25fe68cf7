//! Makes nodes wait for the tests of what they are built from.
//!
//! A test holds back whatever is downstream of all its parents, other than tests. Tests with the
//! same parents share a gate: an extra node after them, and before the first nodes that they hold.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

use super::Dag;
use crate::manifest::NodeIndex;

/// One bit for each gate of a batch, so that one pass over the graph serves many.
type Mask = u128;

struct Gate {
    /// What its tests refer to.
    subjects: Vec<NodeIndex>,
    tests: Vec<NodeIndex>,
    held: Vec<NodeIndex>,
}

/// Adds the gates of those `tests` that are selected.
pub(super) fn insert(dag: &mut Dag, tests: &FixedBitSet, selected: &FixedBitSet) {
    let mut by_subjects: BTreeMap<Vec<NodeIndex>, Vec<NodeIndex>> = BTreeMap::new();
    for test in tests.intersection(selected) {
        let mut subjects: Vec<NodeIndex> = dag.parents(test).collect();
        subjects.sort_unstable();
        by_subjects.entry(subjects).or_default().push(test);
    }
    let (mut single, mut several): (Vec<Gate>, Vec<Gate>) = by_subjects
        .into_iter()
        .filter(|(subjects, _)| !subjects.is_empty())
        .map(|(subjects, tests)| Gate {
            subjects,
            tests,
            held: Vec::new(),
        })
        .partition(|gate| gate.subjects.len() == 1);

    for gate in &mut single {
        let children = dag.children(gate.subjects[0]);
        gate.held.extend(children.filter(|&child| !tests[child]));
    }
    if !several.is_empty() {
        let lineage = Lineage::new(dag, tests);
        several.sort_by_key(|gate| gate.subjects.len());
        several
            .chunks_mut(Mask::BITS as usize)
            .for_each(|batch| lineage.find_held(batch));
    }
    for gate in single
        .iter()
        .chain(&several)
        .filter(|gate| !gate.held.is_empty())
    {
        dag.insert(&gate.tests, &gate.held);
    }
}

/// The graph without its tests, renumbered in topological order so that passes over it are quick.
struct Lineage {
    nodes: Vec<NodeIndex>,
    position: Vec<usize>,
    /// The positions of a parent and its child, ordered by the child.
    edges: Vec<(usize, usize)>,
}

impl Lineage {
    fn new(dag: &Dag, tests: &FixedBitSet) -> Self {
        let mut nodes = dag.order();
        nodes.retain(|&node| !tests[node]);
        let mut position = vec![0; dag.len()];
        let mut edges = Vec::new();
        for (at, &node) in nodes.iter().enumerate() {
            position[node] = at;
            edges.extend(dag.parents(node).map(|parent| (position[parent], at)));
        }
        Self {
            nodes,
            position,
            edges,
        }
    }

    fn find_held(&self, batch: &mut [Gate]) {
        let widest = batch
            .iter()
            .map(|gate| gate.subjects.len())
            .max()
            .unwrap_or(0);
        let mut below_all = vec![Mask::MAX; self.nodes.len()];
        for nth in 0..widest {
            let subjects = batch
                .iter()
                .map(|gate| gate.subjects[nth % gate.subjects.len()]);
            for (all, one) in below_all.iter_mut().zip(self.below(subjects)) {
                *all &= one;
            }
        }
        // A node whose parent is held needs no edge of its own.
        let mut first = below_all.clone();
        for &(parent, child) in &self.edges {
            first[child] &= !below_all[parent];
        }
        for (&node, mut mask) in self.nodes.iter().zip(first) {
            while mask != 0 {
                batch[mask.trailing_zeros() as usize].held.push(node);
                mask &= mask - 1;
            }
        }
    }

    /// For each position, which of `subjects` are upstream of it.
    fn below(&self, subjects: impl Iterator<Item = NodeIndex>) -> Vec<Mask> {
        let mut own: Vec<Mask> = vec![0; self.nodes.len()];
        for (bit, subject) in subjects.enumerate() {
            own[self.position[subject]] |= 1 << bit;
        }
        let mut below = vec![0; self.nodes.len()];
        for &(parent, child) in &self.edges {
            below[child] |= below[parent] | own[parent];
        }
        below
    }
}
