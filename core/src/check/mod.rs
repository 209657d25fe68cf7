//! Holds a project to its standards, and finds what its SQL contradicts.

mod coverage;
mod finding;
mod report;
mod rules;
mod standards;
mod subject;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

pub use finding::{CheckFinding, CheckResult, CheckSeverity};
pub use report::CheckFormat;
pub(crate) use standards::Standards;

use crate::diagnostic::{Result, Secrets};
use crate::lineage::Analysis;
use crate::manifest::{Kind, Manifest, Node, NodeIndex};
use finding::Found;
use rules::{Look, RULES};
use subject::{Subject, Survey};

/// What the rules found in one version of a project.
pub(crate) struct Findings(Vec<Found>);

/// Runs the rules on the `selected` nodes. Those of installed packages are not the project's to mend.
pub(crate) fn run(
    mut analysis: Analysis,
    standards: &Standards,
    selected: &[NodeIndex],
) -> Result<Findings> {
    let manifest = &*analysis.manifest.clone();
    let is_own = |&index: &NodeIndex| manifest.nodes[index].origin.package == manifest.root;
    let own = Vec::from_iter((0..manifest.nodes.len()).filter(is_own));
    let selected = Vec::from_iter(selected.iter().copied().filter(is_own));
    let wanted = match standards.compares_models() {
        true => &own,
        false => &selected,
    };
    analysis.read(&to_read(manifest, wanted))?;

    let survey = &Survey::new(&analysis, standards);
    let of_rule = |position: usize| {
        let subjects = |nodes: &[NodeIndex]| {
            let subjects = nodes.iter().map(|&it| Subject::new(survey, position, it));
            Vec::from_iter(subjects.flatten())
        };
        let placed = |fault| Found::new(survey, position, fault);
        match RULES[position].look {
            Look::Each(look) => {
                let subjects = subjects(&selected);
                let faults = subjects.par_iter().flat_map_iter(look);
                faults.filter_map(placed).collect()
            }
            Look::Together(look) => {
                let mut faults = look(survey, &subjects(&own));
                let selected = HashSet::from_iter(&selected);
                faults.retain(|it| it.node.is_none_or(|node| selected.contains(&node)));
                Vec::from_iter(faults.into_iter().filter_map(placed))
            }
            Look::Files(look) => look(survey).into_iter().filter_map(placed).collect(),
        }
    };
    let found = (0..RULES.len()).into_par_iter().flat_map_iter(of_rule);
    Ok(Findings::in_order(found.collect()))
}

/// A generic test is judged by its arguments, so only what it tests is read.
fn to_read(manifest: &Manifest, nodes: &[NodeIndex]) -> Vec<NodeIndex> {
    let needs = |index: &NodeIndex| match manifest.nodes[*index].kind {
        Kind::GenericTest(_) => manifest.parents[*index].clone(),
        Kind::RunHook { .. } | Kind::UnitTest(_) => Vec::new(),
        _ => vec![*index],
    };
    nodes.iter().flat_map(needs).collect()
}

impl Findings {
    /// Findings that only their lines tell apart are numbered from the top.
    fn in_order(mut found: Vec<Found>) -> Self {
        found.sort_by(|a, b| a.place().cmp(&b.place()));
        // A field that several views inherit is found in each.
        found.dedup_by(|a, b| a.place() == b.place());
        let mut counts: HashMap<String, usize> = HashMap::default();
        for it in &mut found {
            let count = counts.entry(it.finding.fingerprint.clone()).or_default();
            it.number(*count);
            *count += 1;
        }
        Self(found)
    }

    /// The nodes of another version of the project that could have the same findings.
    pub(crate) fn nodes_in(&self, manifest: &Manifest) -> Vec<NodeIndex> {
        let ids = self.0.iter().filter_map(|it| it.finding.node.as_deref());
        let nodes = HashSet::from_iter(ids.filter_map(|id| manifest.find(id)));
        nodes.into_iter().collect()
    }

    /// Leaves out what `base` has too, unless it has become worse.
    pub(crate) fn into_result(
        self,
        base: Option<Self>,
        warnings_fail: bool,
        secrets: &Secrets,
    ) -> CheckResult {
        let before = base.iter().flat_map(|it| &it.0);
        let before = HashMap::from_iter(before.map(|it| (&it.finding.fingerprint, it.shortfall)));
        let (old, new): (Vec<_>, Vec<_>) = self.0.into_iter().partition(|it| {
            let known = before.get(&it.finding.fingerprint);
            known.is_some_and(|&shortfall| it.shortfall <= shortfall)
        });
        let findings = Vec::from_iter(new.into_iter().map(|it| it.finding.masked(secrets)));
        let fails = |it: &CheckFinding| match it.severity {
            CheckSeverity::Error => true,
            CheckSeverity::Warn => warnings_fail,
            CheckSeverity::Info => false,
        };
        CheckResult {
            success: !findings.iter().any(fails),
            findings,
            in_base: old.len(),
            report: None,
        }
    }
}

/// Whether the rules for models apply to it.
fn is_model(node: &Node) -> bool {
    matches!(node.kind, Kind::Model | Kind::Snapshot)
}
