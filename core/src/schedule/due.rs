//! The nodes whose schedules have ticked since they were last built.

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use crate::diagnostic::Result;
use crate::history::{self, BUILT, PastResult};
use crate::host;
use crate::manifest::{Manifest, NodeIndex};
use crate::state::Logbook;

/// Those of `nodes` that have a schedule and a table, and no build since its last tick.
fn due(
    logbook: &Logbook<'_>,
    manifest: &Manifest,
    nodes: &[NodeIndex],
    now: Timestamp,
) -> Result<Vec<NodeIndex>> {
    // A run whose clock was set to next year must not stand for all the ticks until then.
    let has_come = logbook.compare("logical_time", "<=", now.max(host::wall_clock()));
    let built = history::last_times(logbook, "logical_time", &format!("{BUILT} and {has_come}"))?;
    let mut ticks: HashMap<&str, Option<Timestamp>> = HashMap::default();
    let is_due = |&index: &NodeIndex| {
        let node = &manifest.nodes[index];
        let written = node
            .config
            .text("run_schedule")
            .filter(|_| node.is_refable() && node.has_relation());
        let tick = written.and_then(|it| {
            *ticks
                .entry(it)
                .or_insert_with(|| node.schedule()?.last_tick(now))
        });
        tick.is_some_and(|tick| built.get(node.id.as_str()).is_none_or(|last| *last < tick))
    };
    Ok(nodes.iter().copied().filter(is_due).collect())
}

/// What `--due` leaves of a selection: the nodes that are due, their ancestors that have neither a
/// schedule nor a table, and the tests of both.
pub(crate) fn to_build(
    logbook: &Logbook<'_>,
    manifest: &Manifest,
    selected: &[NodeIndex],
    now: Timestamp,
) -> Result<Vec<NodeIndex>> {
    let mut chosen = HashSet::from_iter(due(logbook, manifest, selected, now)?);
    let above = ancestors(manifest, &chosen);
    for &index in selected.iter().filter(|it| above.contains(it)) {
        let node = &manifest.nodes[index];
        let is_unscheduled = node.is_refable() && node.config.explicit("run_schedule").is_none();
        if is_unscheduled && logbook.session.relation_kind(&node.relation)?.is_none() {
            chosen.insert(index);
        }
    }
    // A test that failed last time skipped the children of a model that is no longer due. They
    // still are, and must meet that test again.
    let failing = failing_tests(logbook, manifest)?;
    let is_wanted = |index: &NodeIndex| {
        let mut parents = manifest.parents[*index].iter();
        let is_passed_through = |it: &NodeIndex| {
            failing.contains(index)
                || !manifest.nodes[*it].is_refable()
                || manifest.nodes[*it].is_ephemeral()
        };
        match &manifest.nodes[*index] {
            test if test.is_test() => {
                parents.any(|it| chosen.contains(it) || above.contains(it) && is_passed_through(it))
            }
            test if test.is_any_test() => parents.next().is_some_and(|it| chosen.contains(it)),
            _ => chosen.contains(index),
        }
    };
    Ok(selected.iter().copied().filter(is_wanted).collect())
}

/// Those of `nodes` that a reader should wait for: the due ones, and the scheduled ones with a test
/// that failed last time.
pub(crate) fn unready(
    logbook: &Logbook<'_>,
    manifest: &Manifest,
    nodes: &[NodeIndex],
    now: Timestamp,
) -> Result<Vec<NodeIndex>> {
    let tested = failing(logbook, manifest)?.into_iter();
    let is_scheduled = |it: &NodeIndex| {
        manifest.nodes[*it].is_refable() && manifest.nodes[*it].schedule().is_some()
    };
    let unready = HashSet::from_iter(
        tested
            .filter(is_scheduled)
            .chain(due(logbook, manifest, nodes, now)?),
    );
    Ok(nodes
        .iter()
        .copied()
        .filter(|it| unready.contains(it))
        .collect())
}

/// The nodes with a test that failed last time.
pub(crate) fn failing(logbook: &Logbook<'_>, manifest: &Manifest) -> Result<Vec<NodeIndex>> {
    let tested = |test: NodeIndex| {
        manifest
            .attached_node(&manifest.nodes[test])
            .map_or_else(|| manifest.parents[test].clone(), |it| vec![it])
    };
    Ok(failing_tests(logbook, manifest)?
        .into_iter()
        .flat_map(tested)
        .collect())
}

fn failing_tests(logbook: &Logbook<'_>, manifest: &Manifest) -> Result<HashSet<NodeIndex>> {
    let ran = "resource_type = 'test' and status not in ('skipped', 'cancelled')";
    let latest: Vec<PastResult> = logbook.latest(1, ["node_id", "recorded_at"], ran)?;
    let failing = latest.iter().filter(|it| it.status.is_failure());
    Ok(failing
        .filter_map(|it| manifest.find(&it.node_id))
        .collect())
}

fn ancestors(manifest: &Manifest, nodes: &HashSet<NodeIndex>) -> HashSet<NodeIndex> {
    let (mut found, mut pending) = (HashSet::default(), Vec::from_iter(nodes.iter().copied()));
    while let Some(index) = pending.pop() {
        pending.extend(
            manifest.parents[index]
                .iter()
                .filter(|it| found.insert(**it)),
        );
    }
    found
}
