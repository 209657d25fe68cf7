//! The graph's algorithms against naive ones, on random graphs.

use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::operators::Operators;
use super::{Dag, Queue};

type Parents = Vec<Vec<usize>>;
type Set = BTreeSet<usize>;

#[derive(Debug, Clone)]
struct Case {
    parents: Parents,
    tests: Set,
    selected: Set,
    failing: Set,
}

/// Acyclic graphs in which tests are leaves and children come before their parents.
fn cases(sizes: std::ops::Range<usize>) -> impl Strategy<Value = Case> {
    let chance = prop::bool::weighted;
    let node = (
        vec(any::<u16>(), 0..4),
        chance(0.5),
        chance(0.8),
        chance(0.1),
    );
    vec(node, sizes).prop_map(|nodes| {
        let all = 0..nodes.len();
        let tests: Set = all.clone().filter(|&node| nodes[node].1).collect();
        let parents_of = |node: usize| {
            let built: Vec<usize> = (node + 1..nodes.len())
                .filter(|other| !tests.contains(other))
                .collect();
            let picks = nodes[node].0.iter().filter(|_| !built.is_empty());
            let parents: Set = picks
                .map(|&pick| built[usize::from(pick) % built.len()])
                .collect();
            parents.into_iter().collect()
        };
        Case {
            parents: all.clone().map(parents_of).collect(),
            selected: all.clone().filter(|&node| nodes[node].2).collect(),
            failing: all.filter(|&node| nodes[node].3).collect(),
            tests,
        }
    })
}

fn ancestors(parents: &Parents, node: usize, depth: usize) -> Set {
    let mut found = Set::new();
    let mut layer = Set::from([node]);
    for _ in 0..depth {
        let above = layer.iter().flat_map(|&node| parents[node].iter().copied());
        layer = above.filter(|&parent| found.insert(parent)).collect();
        if layer.is_empty() {
            break;
        }
    }
    found
}

/// For each node, the selected nodes that must succeed first.
fn prerequisites(case: &Case, tests_block: bool) -> Vec<Set> {
    let mut parents = case.parents.clone();
    for node in (0..parents.len()).filter(|node| tests_block && !case.tests.contains(node)) {
        let above = ancestors(&case.parents, node, usize::MAX);
        parents[node].extend(case.tests.iter().filter(|&&test| {
            let subjects = &case.parents[test];
            !subjects.is_empty() && subjects.iter().all(|subject| above.contains(subject))
        }));
    }
    (0..parents.len())
        .map(|node| &ancestors(&parents, node, usize::MAX) & &case.selected)
        .collect()
}

fn queue_of(case: &Case, tests_block: bool) -> Queue {
    let dag = Dag::new(&case.parents);
    let tests = tests_block.then(|| dag.set_of(case.tests.iter().copied()));
    Queue::with_blocking(&dag, &Vec::from_iter(case.selected.clone()), tests.as_ref())
}

fn check_queue(case: &Case, tests_block: bool, seed: usize) {
    let needs = prerequisites(case, tests_block);
    let mut queue = queue_of(case, tests_block);
    let (mut pending, mut succeeded, mut running) = (case.selected.clone(), Set::new(), Vec::new());
    loop {
        let ready: Set = pending
            .iter()
            .copied()
            .filter(|&node| needs[node].is_subset(&succeeded))
            .collect();
        let given: Vec<usize> = std::iter::from_fn(|| queue.next()).collect();
        assert_eq!(
            (given.len(), Set::from_iter(given)),
            (ready.len(), ready.clone())
        );
        pending = &pending - &ready;
        running.extend(ready);
        assert_eq!(queue.is_done(), running.is_empty());
        if running.is_empty() {
            return assert_eq!(pending, Set::new());
        }
        let node = running.swap_remove(seed % running.len());
        let ok = !case.failing.contains(&node) && succeeded.insert(node);
        let skipped: Vec<usize> = pending
            .iter()
            .copied()
            .filter(|&other| !ok && needs[other].contains(&node))
            .collect();
        assert_eq!(queue.finish(node, ok), skipped);
        pending.retain(|node| !skipped.contains(node));
    }
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config(3))]

    #[test]
    fn tests_with_several_parents_block_across_batches(case in cases(800..801), seed: usize) {
        check_queue(&case, true, seed);
    }
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn the_queue_gives_exactly_what_is_ready(case in cases(0..30), tests_block: bool, seed: usize) {
        check_queue(&case, tests_block, seed);
    }

    #[test]
    fn abandoning_gives_all_that_has_not_started(case in cases(0..30), ok: bool) {
        let mut queue = queue_of(&case, true);
        let started = queue.next();
        let rest: Vec<usize> = case.selected.iter().copied().filter(|&node| Some(node) != started).collect();
        prop_assert_eq!(queue.abandon(), rest);
        if let Some(node) = started {
            prop_assert!(!queue.is_done());
            prop_assert!(queue.finish(node, ok).is_empty());
        }
        prop_assert!(queue.next().is_none() && queue.is_done());
    }

    #[test]
    fn operators_reach_the_right_relatives(case in cases(1..20), up in 0..4usize, down in 0..4usize) {
        let (parents, start) = (&case.parents, &case.failing);
        let above = |of: &Set, depth| -> Set {
            of.iter().flat_map(|&node| ancestors(parents, node, depth)).chain(of.clone()).collect()
        };
        let below = |depth| -> Set {
            let is_below = |&node: &usize| !ancestors(parents, node, depth).is_disjoint(start);
            (0..parents.len()).filter(is_below).chain(start.clone()).collect()
        };
        let dag = Dag::new(parents);
        for (text, expected) in [
            (format!("{up}+x+{down}"), &above(start, up) | &below(down)),
            ("+x".into(), above(start, usize::MAX)),
            ("x+".into(), below(usize::MAX)),
            ("@x".into(), above(&below(usize::MAX), usize::MAX)),
        ] {
            let found = Operators::split(&text).unwrap().0.widen(&dag.set_of(start.clone()), &dag);
            prop_assert_eq!(found.ones().collect::<Set>(), expected, "{}", text);
        }
    }

    #[test]
    fn edges_among_a_selection_keep_its_order(case in cases(0..30)) {
        let selected = Vec::from_iter(&case.selected - &case.failing);
        let mut parents = vec![Vec::new(); case.parents.len()];
        for (parent, child) in Dag::new(&case.parents).edges_among(&selected) {
            parents[child].push(parent);
        }
        for &node in &selected {
            let mut expected = ancestors(&case.parents, node, usize::MAX);
            expected.retain(|other| selected.contains(other));
            prop_assert_eq!(ancestors(&parents, node, usize::MAX), expected);
        }
    }

    #[test]
    fn each_tangle_gives_one_shortest_cycle(parents in vec(vec(0..12usize, 0..3), 12)) {
        let above = |node| ancestors(&parents, node, usize::MAX);
        let tangle = |node| -> Set { above(node).into_iter().filter(|&other| above(other).contains(&node)).collect() };
        let mut tangles: BTreeSet<Set> = (0..12).map(tangle).filter(|members| !members.is_empty()).collect();
        for cycle in Dag::new(&parents).cycles() {
            let members = tangle(cycle[0]);
            for (at, &node) in cycle.iter().enumerate() {
                prop_assert!(parents[node].contains(&cycle[(at + 1) % cycle.len()]));
            }
            let has_shorter = |&node: &usize| ancestors(&parents, node, cycle.len() - 1).contains(&node);
            prop_assert!(!members.iter().any(has_shorter));
            prop_assert!(tangles.remove(&members));
        }
        prop_assert!(tangles.is_empty());
    }
}

#[test]
fn the_longest_path_starts_first() {
    let dag = Dag::new(&[vec![], vec![], vec![0], vec![1], vec![3]]);
    assert_eq!(
        Queue::with_blocking(&dag, &[0, 1, 2, 3, 4], None).next(),
        Some(1)
    );
    assert_eq!(Queue::with_blocking(&dag, &[0, 1, 2], None).next(), Some(0));
}

#[test]
fn a_very_deep_graph_needs_no_stack() {
    let last = 149_999;
    let chain: Parents = (0..=last)
        .map(|node| Vec::from_iter(usize::checked_sub(node, 1)))
        .collect();
    let mut queue = Queue::with_blocking(&Dag::new(&chain), &[0, last], None);
    assert_eq!(queue.next(), Some(0));
    assert_eq!(queue.finish(0, false), [last]);

    let mut looped = chain;
    looped[0].push(2);
    assert_eq!(Dag::new(&looped).cycles(), [[0, 2, 1]]);
}
