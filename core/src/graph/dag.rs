//! The graph of dependencies, and the ways to walk it.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use foldhash::{HashMap, HashSet};
use petgraph::Direction::{self, Incoming, Outgoing};
use petgraph::graph::{DiGraph, node_index};

use crate::manifest::NodeIndex;

/// How many members of a tangle are tried as the start of its shortest cycle. Trying all of a
/// huge one would take quadratic time.
const CYCLE_STARTS: usize = 128;

/// Edges lead from a parent to what depends on it. No walk recurses, so any depth is safe.
#[derive(Debug)]
pub(crate) struct Dag {
    graph: DiGraph<(), ()>,
}

impl Dag {
    pub(crate) fn new(parents: &[Vec<NodeIndex>]) -> Self {
        let edges = parents.iter().map(Vec::len).sum();
        let mut graph = DiGraph::with_capacity(parents.len(), edges);
        for _ in parents {
            graph.add_node(());
        }
        // petgraph lists the newest edge first, so this makes children ascend.
        for (child, parents) in parents.iter().enumerate().rev() {
            for &parent in parents.iter().rev() {
                graph.add_edge(node_index(parent), node_index(child), ());
            }
        }
        Self { graph }
    }

    pub(super) fn len(&self) -> usize {
        self.graph.node_count()
    }

    pub(crate) fn copy(&self) -> Self {
        Self {
            graph: self.graph.clone(),
        }
    }

    /// Adds a node between `parents` and `children`.
    pub(super) fn insert(&mut self, parents: &[NodeIndex], children: &[NodeIndex]) {
        let node = self.graph.add_node(());
        for &parent in parents {
            self.graph.add_edge(node_index(parent), node, ());
        }
        for &child in children {
            self.graph.add_edge(node, node_index(child), ());
        }
    }

    /// Makes `node` depend on all of `others`, unless one of them is downstream of it.
    pub(crate) fn try_wait(&mut self, node: NodeIndex, others: &[NodeIndex]) -> bool {
        if others.is_empty() {
            return true;
        }
        let below = self.reach(&self.set_of([node]), Outgoing, usize::MAX);
        let is_free = !others.iter().any(|&other| below[other]);
        if is_free {
            self.add_edges(others.iter().map(|&other| (other, node)));
        }
        is_free
    }

    /// Each is a parent and its child.
    pub(super) fn add_edges(&mut self, edges: impl IntoIterator<Item = (NodeIndex, NodeIndex)>) {
        for (parent, child) in edges {
            self.graph
                .add_edge(node_index(parent), node_index(child), ());
        }
    }

    /// Moves the leaf of each pair to between the other node and that node's parents.
    pub(super) fn put_before(&mut self, pairs: &[(NodeIndex, NodeIndex)]) {
        let mut edges = Vec::new();
        for &(leaf, node) in pairs {
            edges.extend(self.parents(node).map(|parent| (parent, leaf)));
            edges.push((leaf, node));
            while let Some(edge) = self.graph.first_edge(node_index(leaf), Incoming) {
                self.graph.remove_edge(edge);
            }
        }
        self.add_edges(edges);
    }

    pub(crate) fn children(&self, node: NodeIndex) -> impl Iterator<Item = NodeIndex> {
        self.neighbours(node, Outgoing)
    }

    pub(super) fn parents(&self, node: NodeIndex) -> impl Iterator<Item = NodeIndex> {
        self.neighbours(node, Incoming)
    }

    fn neighbours(&self, node: NodeIndex, towards: Direction) -> impl Iterator<Item = NodeIndex> {
        let neighbours = self.graph.neighbors_directed(node_index(node), towards);
        neighbours.map(|neighbour| neighbour.index())
    }

    pub(super) fn parent_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.len()];
        for edge in self.graph.raw_edges() {
            counts[edge.target().index()] += 1;
        }
        counts
    }

    /// Every node after its parents. What is in or below a cycle is left out.
    pub(crate) fn order(&self) -> Vec<NodeIndex> {
        let mut waiting = self.parent_counts();
        let mut order = Vec::with_capacity(self.len());
        order.extend((0..self.len()).filter(|&node| waiting[node] == 0));
        let mut next = 0;
        while let Some(&node) = order.get(next) {
            next += 1;
            for child in self.children(node) {
                waiting[child] -= 1;
                if waiting[child] == 0 {
                    order.push(child);
                }
            }
        }
        order
    }

    /// The length of the longest chain of parents above each node.
    pub(crate) fn depths(&self) -> Vec<usize> {
        let mut depths = vec![0; self.len()];
        for node in self.order() {
            depths[node] = self
                .parents(node)
                .map(|it| depths[it] + 1)
                .max()
                .unwrap_or(0);
        }
        depths
    }

    /// `start`, and what is at most `depth` steps from it.
    pub(super) fn reach(
        &self,
        start: &FixedBitSet,
        towards: Direction,
        depth: usize,
    ) -> FixedBitSet {
        let mut reached = start.clone();
        let mut queue: VecDeque<_> = start.ones().map(|node| (node, 0)).collect();
        while let Some((node, steps)) = queue.pop_front() {
            if steps == depth {
                break;
            }
            let new = self
                .neighbours(node, towards)
                .filter(|&next| !reached.put(next));
            queue.extend(new.map(|next| (next, steps + 1)));
        }
        reached
    }

    /// The other nodes on the paths from one of `ends` to another that pass none of `avoided`.
    pub(crate) fn between(&self, ends: &[NodeIndex], avoided: &[NodeIndex]) -> Vec<NodeIndex> {
        let closed = self.set_of(ends.iter().chain(avoided).copied());
        let [below, above] = [Outgoing, Incoming].map(|towards| {
            let (mut reached, mut stack) = (self.set_of([]), ends.to_vec());
            while let Some(node) = stack.pop() {
                let next = self.neighbours(node, towards);
                stack.extend(next.filter(|&it| !closed[it] && !reached.put(it)));
            }
            reached
        });
        below.intersection(&above).collect()
    }

    pub(super) fn set_of(&self, nodes: impl IntoIterator<Item = NodeIndex>) -> FixedBitSet {
        let mut set = FixedBitSet::with_capacity(self.len());
        set.extend(nodes);
        set
    }

    /// Sorted pairs of a parent and a child, joined directly or through nodes that are not selected.
    pub(crate) fn edges_among(&self, selected: &[NodeIndex]) -> Vec<(NodeIndex, NodeIndex)> {
        let selected = self.set_of(selected.iter().copied());
        let below = self.reach(&selected, Outgoing, usize::MAX);
        let mut seen_from = vec![None; self.len()];
        let mut edges = Vec::new();
        let mut stack = Vec::new();
        for child in selected.ones() {
            stack.extend(self.parents(child));
            while let Some(node) = stack.pop() {
                if !below[node] || seen_from[node].replace(child) == Some(child) {
                    continue;
                }
                if selected[node] {
                    edges.push((node, child));
                } else {
                    stack.extend(self.parents(node));
                }
            }
        }
        edges.sort_unstable();
        edges
    }

    /// A shortest cycle of each tangle. Each node depends on the next, and the last on the first.
    pub(crate) fn cycles(&self) -> Vec<Vec<NodeIndex>> {
        if self.order().len() == self.len() {
            return Vec::new();
        }
        // Tarjan's algorithm is recursive in petgraph, and Kosaraju's is not.
        let components = petgraph::algo::kosaraju_scc(&self.graph).into_iter();
        let mut cycles: Vec<_> = components
            .filter_map(|members| {
                self.shortest_cycle(members.iter().map(|node| node.index()).collect())
            })
            .collect();
        cycles.sort_unstable();
        cycles
    }

    fn shortest_cycle(&self, mut members: Vec<NodeIndex>) -> Option<Vec<NodeIndex>> {
        members.sort_unstable();
        let inside: HashSet<NodeIndex> = members.iter().copied().collect();
        let starts = members.into_iter().take(CYCLE_STARTS);
        let cycles = starts.filter_map(|start| self.cycle_through(start, &inside));
        cycles.min_by_key(Vec::len)
    }

    fn cycle_through(
        &self,
        start: NodeIndex,
        inside: &HashSet<NodeIndex>,
    ) -> Option<Vec<NodeIndex>> {
        let mut reached_from: HashMap<NodeIndex, NodeIndex> = HashMap::default();
        let mut queue = VecDeque::from([start]);
        while let Some(node) = queue.pop_front() {
            for child in self.children(node).filter(|child| inside.contains(child)) {
                if child == start {
                    let back =
                        std::iter::successors(Some(node), |at| reached_from.get(at).copied());
                    let mut cycle: Vec<NodeIndex> = back.collect();
                    cycle.rotate_right(1);
                    return Some(cycle);
                }
                reached_from.entry(child).or_insert_with(|| {
                    queue.push_back(child);
                    node
                });
            }
        }
        None
    }
}
