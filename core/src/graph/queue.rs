//! Which of the selected nodes may run next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Dag, gates};
use crate::manifest::{Kind, Manifest, NodeIndex};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum State {
    /// Not selected, or a gate. It counts as finished as soon as its parents are.
    Passive,
    Pending,
    Running,
    /// Finished, skipped, or below a failure.
    Over,
}

/// Hands out each selected node once everything selected upstream of it has succeeded.
#[derive(Debug)]
pub(crate) struct Queue {
    dag: Dag,
    states: Vec<State>,
    unfinished_parents: Vec<usize>,
    /// The most selected nodes on any path down from each node.
    heights: Vec<usize>,
    ready: BinaryHeap<(usize, Reverse<NodeIndex>)>,
    /// How many are pending or running.
    open: usize,
}

impl Queue {
    /// With `tests_block`, what is downstream of all of a test's parents also depends on the test,
    /// and a model depends on its unit tests. In each of `waits`, the second waits for the first.
    pub(crate) fn new(
        manifest: &Manifest,
        dag: &Dag,
        selected: &[NodeIndex],
        tests_block: bool,
        waits: &[(NodeIndex, NodeIndex)],
    ) -> Self {
        let mut gated = dag.copy();
        if tests_block {
            Self::block(manifest, &mut gated, selected);
        }
        gated.add_edges(waits.iter().copied());
        Self::over(gated, selected)
    }

    fn block(manifest: &Manifest, dag: &mut Dag, selected: &[NodeIndex]) {
        let nodes = &manifest.nodes;
        // As in dbt, no test holds back an exposure or a saved query, which build nothing.
        let is_free = |&node: &NodeIndex| {
            let node = &nodes[node];
            node.is_any_test() || matches!(node.kind, Kind::Exposure | Kind::SavedQuery)
        };
        let free = dag.set_of((0..dag.len()).filter(is_free));
        let (unit_tests, data_tests): (Vec<_>, Vec<_>) = selected
            .iter()
            .filter(|&&node| nodes[node].is_any_test())
            .partition(|&&node| matches!(nodes[node].kind, Kind::UnitTest(_)));
        let data_tests = dag.set_of(data_tests);
        gates::insert(dag, &free, &data_tests);
        // The model is a unit test's first parent.
        let with_model = |test: NodeIndex| Some((test, *manifest.parents[test].first()?));
        let pairs: Vec<_> = unit_tests.into_iter().filter_map(with_model).collect();
        dag.put_before(&pairs);
    }

    #[cfg(test)]
    pub(super) fn with_blocking(
        dag: &Dag,
        selected: &[NodeIndex],
        tests: Option<&fixedbitset::FixedBitSet>,
    ) -> Self {
        let mut gated = dag.copy();
        if let Some(tests) = tests {
            gates::insert(&mut gated, tests, &dag.set_of(selected.iter().copied()));
        }
        Self::over(gated, selected)
    }

    fn over(dag: Dag, selected: &[NodeIndex]) -> Self {
        let selected = dag.set_of(selected.iter().copied());
        let mut states = vec![State::Passive; dag.len()];
        selected
            .ones()
            .for_each(|node| states[node] = State::Pending);
        let mut heights = vec![0; dag.len()];
        for node in dag.order().into_iter().rev() {
            let below = dag.children(node).map(|child| heights[child]).max();
            heights[node] = below.unwrap_or(0) + usize::from(selected.contains(node));
        }
        let unfinished_parents = dag.parent_counts();
        let roots = (0..dag.len())
            .filter(|&node| unfinished_parents[node] == 0)
            .collect();
        let mut queue = Self {
            dag,
            states,
            unfinished_parents,
            heights,
            ready: BinaryHeap::new(),
            open: selected.count_ones(..),
        };
        queue.release(roots);
        queue
    }

    /// A node that is ready: the one with the longest path to a leaf.
    pub(crate) fn next(&mut self) -> Option<NodeIndex> {
        let (_, Reverse(node)) = self.ready.pop()?;
        self.states[node] = State::Running;
        Some(node)
    }

    /// Ends a node that `next` gave, and returns the selected nodes that are skipped because of it.
    pub(crate) fn finish(&mut self, node: NodeIndex, ok: bool) -> Vec<NodeIndex> {
        debug_assert_eq!(self.states[node], State::Running);
        self.open -= 1;
        if !ok {
            self.states[node] = State::Over;
            return self.skip_below(node);
        }
        // From here on it only lets its children go, as an unselected node does.
        self.states[node] = State::Passive;
        self.release(vec![node]);
        Vec::new()
    }

    /// Whether every selected node has finished or was skipped.
    pub(crate) fn is_done(&self) -> bool {
        self.open == 0
    }

    /// Skips and returns everything that has not been handed out. Running nodes still `finish`.
    pub(crate) fn abandon(&mut self) -> Vec<NodeIndex> {
        self.ready.clear();
        (0..self.states.len())
            .filter(|&node| self.skip(node))
            .collect()
    }

    /// Takes nodes whose parents have all finished.
    fn release(&mut self, mut free: Vec<NodeIndex>) {
        while let Some(node) = free.pop() {
            match self.states[node] {
                State::Pending => self.ready.push((self.heights[node], Reverse(node))),
                State::Passive => {
                    self.states[node] = State::Over;
                    for child in self.dag.children(node) {
                        self.unfinished_parents[child] -= 1;
                        if self.unfinished_parents[child] == 0 {
                            free.push(child);
                        }
                    }
                }
                State::Running | State::Over => {}
            }
        }
    }

    fn skip_below(&mut self, failed: NodeIndex) -> Vec<NodeIndex> {
        let mut skipped = Vec::new();
        let mut stack: Vec<NodeIndex> = self.dag.children(failed).collect();
        while let Some(node) = stack.pop() {
            if self.states[node] == State::Over {
                continue;
            }
            if self.skip(node) {
                skipped.push(node);
            }
            stack.extend(self.dag.children(node));
        }
        skipped.sort_unstable();
        skipped
    }

    /// Rules out a node that has not started, and says whether it would have run.
    fn skip(&mut self, node: NodeIndex) -> bool {
        if self.states[node] == State::Running {
            return false;
        }
        let was_pending = std::mem::replace(&mut self.states[node], State::Over) == State::Pending;
        self.open -= usize::from(was_pending);
        was_pending
    }
}
