//! Joins the nodes of all files into a graph, and finds what is wrong between them.
//!
//! A reload that changes the graph does all of this again, so each pass over the nodes runs in parallel.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use rayon::prelude::*;

use super::fixture::Fixtures;
use super::macros::defined_twice;
use super::scan::Snapshot;
use super::units::{Parser, Units};
use super::{NamedSelector, Problems};
use super::{governance, unused};
use crate::context::{Environment, unknown_reference};
use crate::diagnostic::{Code, Diagnostic};
use crate::graph::Dag;
use crate::manifest::{Constraint, Kind, Manifest, Names, Node, NodeIndex, Reference, Target};

pub(super) fn link(
    parser: Parser<'_>,
    snapshot: &Snapshot,
    units: &Units,
    problems: &mut Problems,
) -> (Manifest, Dag) {
    let (setup, environment) = (parser.setup, parser.environment);
    let all = Vec::from_iter(units.nodes()).into_par_iter().cloned();
    let (enabled, disabled): (Vec<_>, Vec<_>) = all.partition(|node| node.config.enabled());
    let (tests, nodes): (Vec<_>, Vec<_>) = enabled.into_par_iter().partition(|it| it.is_test());
    let mut manifest = Manifest {
        root: Arc::clone(&setup.root.package),
        names: Arc::new(Names::new(
            &nodes,
            setup.name(),
            setup.flag("require_ref_searches_node_package_before_root"),
        )),
        parents: Arc::default(),
        nodes,
        disabled,
        stranded_tests: Vec::new(),
        dashboards: Default::default(),
        groups: units.declared().flat_map(|it| it.groups.clone()).collect(),
        macro_properties: units.declared().flat_map(|it| it.macros.clone()).collect(),
        selectors: setup
            .selectors()
            .iter()
            .map(NamedSelector::record)
            .collect(),
        tested_keys: OnceLock::new(),
        macros: Arc::clone(&environment.macros),
        docs: Arc::clone(&environment.foundation.docs),
        by_id: Arc::default(),
    };
    add_unit_tests(&mut manifest, snapshot, units, problems);
    let resolved = resolve_all(&manifest, &manifest.nodes);
    let mut parents = Vec::with_capacity(manifest.nodes.len() + tests.len());
    for (node, (found, missing)) in manifest.nodes.iter().zip(resolved) {
        let missing = missing.iter().map(|it| unknown(&manifest, node, it));
        problems.errors.extend(missing);
        parents.push(found);
    }
    manifest.parents = Arc::new(parents);
    for (test, resolved) in tests.iter().zip(resolve_all(&manifest, &tests)) {
        add_test(&mut manifest, test, resolved, problems);
    }
    let dag = check(parser, &manifest, problems);
    (manifest, dag)
}

fn check(parser: Parser<'_>, manifest: &Manifest, problems: &mut Problems) -> Dag {
    let checks: [&(dyn Fn(&mut Problems) + Sync); 4] = [
        &|found| find_duplicate_names(manifest, found),
        &|found| find_shared_relations(manifest, parser.environment, found),
        &|found| governance::check(parser.setup, manifest, parser.invocation.now, found),
        &|found| unused::check(parser.setup, manifest, found),
    ];
    let run_checks = || -> Vec<Problems> {
        let results = checks.par_iter().map(|check| {
            let mut found = Problems::default();
            check(&mut found);
            found
        });
        results.collect()
    };
    let (found, (cycles, dag)) = rayon::join(run_checks, || {
        let dag = Dag::new(&manifest.parents);
        (dag.cycles(), dag)
    });
    found.iter().for_each(|found| problems.include(found));
    let cycles = cycles.iter().map(|cycle| circular(manifest, cycle));
    problems.errors.extend(cycles);
    dag
}

fn add_unit_tests(
    manifest: &mut Manifest,
    snapshot: &Snapshot,
    units: &Units,
    problems: &mut Problems,
) {
    let fixtures = Fixtures::new(snapshot);
    let written = units.declared().flat_map(|it| &it.unit_tests);
    let nodes = Vec::from_iter(written.flat_map(|it| it.nodes(manifest, &fixtures, problems)));
    for node in nodes {
        match node.config.enabled() {
            true => manifest.nodes.push(Arc::new(node)),
            false => manifest.disabled.push(Arc::new(node)),
        }
    }
}

/// What a node's references resolve to, and those that do not.
type Resolved<'a> = (Vec<NodeIndex>, Vec<&'a Reference>);

fn resolve_all<'a>(manifest: &Manifest, nodes: &'a [Arc<Node>]) -> Vec<Resolved<'a>> {
    let resolved = nodes.par_iter().map(|node| parents_of(manifest, node));
    resolved.collect()
}

fn parents_of<'a>(manifest: &Manifest, node: &'a Node) -> Resolved<'a> {
    let (mut parents, mut missing) = (Vec::new(), Vec::new());
    let is_source = |reference: &&Reference| matches!(reference.target, Target::Source { .. });
    let sources = node.references.iter().filter(is_source);
    for reference in sources.chain(node.references.iter().filter(|it| !is_source(it))) {
        match manifest.resolve(&reference.target, node.package()) {
            Some(parent) if parents.contains(&parent) => {}
            Some(parent) => parents.push(parent),
            None => missing.push(reference),
        }
    }
    (parents, missing)
}

fn unknown(manifest: &Manifest, node: &Node, reference: &Reference) -> Diagnostic {
    let problem = unknown_reference(&reference.target, &manifest.nodes, &manifest.disabled);
    at_reference(node, reference, problem)
}

/// A foreign key stands in the properties file, and every other reference in the node's own.
fn at_reference(node: &Node, reference: &Reference, problem: Diagnostic) -> Diagnostic {
    let is_reference =
        |it: &Constraint| it.line == reference.line && it.to.as_ref() == Some(&reference.target);
    let properties = node.properties.as_ref();
    let holder = properties.filter(|it| it.all_constraints().any(is_reference));
    let origin = holder.map_or(&node.origin, |properties| &properties.origin);
    Diagnostic {
        node: Some(node.id.to_string()),
        ..origin.place(problem, reference.line)
    }
}

/// As in dbt, a test of something that is disabled or missing is itself disabled.
fn add_test(
    manifest: &mut Manifest,
    test: &Arc<Node>,
    (parents, missing): Resolved<'_>,
    problems: &mut Problems,
) {
    if missing.is_empty() {
        manifest.nodes.push(Arc::clone(test));
        Arc::make_mut(&mut manifest.parents).push(parents);
        return;
    }
    for reference in missing {
        let is_disabled = manifest
            .disabled
            .iter()
            .any(|node| reference.target.matches(node));
        // An entry that describes nothing has had its own warning.
        let is_subject =
            matches!(&test.kind, Kind::GenericTest(generic) if generic.subject == reference.target);
        if !is_disabled && !is_subject {
            let problem = unknown(manifest, test, reference);
            problems.warnings.push(Diagnostic {
                message: format!("{}, so this test will not run", problem.message),
                ..problem
            });
        }
    }
    let mut test = Node::clone(test);
    test.config.disable();
    manifest.stranded_tests.push((Arc::new(test), parents));
}

fn find_duplicate_names(manifest: &Manifest, problems: &mut Problems) {
    let mut seen: HashMap<&str, &Node> = HashMap::default();
    seen.reserve(manifest.nodes.len());
    for node in &manifest.nodes {
        // A model and a seed have different ids, yet `ref` cannot tell them apart.
        let id = node.id.as_str();
        let start = node.resource_type().name().len();
        let key = match &node.version {
            _ if !node.is_refable() => id,
            // The latest version also answers to the plain name.
            Some(version) if version.is_latest() => {
                &id[start..start + node.package().len() + node.name.len() + 2]
            }
            _ => &id[start..],
        };
        if let Some(other) = seen.insert(key, node) {
            problems.errors.push(defined_twice(
                node.resource_type().name(),
                &node.name,
                &node.origin,
                &other.origin,
            ));
        }
    }
}

fn find_shared_relations(manifest: &Manifest, environment: &Environment, problems: &mut Problems) {
    let dialect = environment.dialect();
    let folded_schema = |node: &Node| {
        let schema = node.relation.schema.as_ref()?;
        Some((
            schema.database.as_ref().map(|name| dialect.fold(name)),
            dialect.fold(&schema.name),
        ))
    };
    let mut by_name: HashMap<String, Vec<&Node>> = HashMap::default();
    by_name.reserve(manifest.nodes.len() / 2);
    for node in manifest
        .nodes
        .iter()
        .filter(|node| node.is_refable() && node.has_relation())
    {
        let namesakes = by_name
            .entry(dialect.fold(&node.relation.name))
            .or_default();
        let is_duplicate = |other: &Node| {
            (&other.name, other.package(), &other.version)
                == (&node.name, node.package(), &node.version)
        };
        if let Some(other) = namesakes
            .iter()
            .find(|other| !is_duplicate(other) && folded_schema(other) == folded_schema(node))
        {
            let message = format!(
                "{} would be built both by this and by {}",
                node.relation, other.origin.path
            );
            let problem = Diagnostic::new(Code::DuplicateName, message);
            problems.errors.push(
                node.place(problem.with_hint("give one of them another `alias` or `schema`")),
            );
        }
        namesakes.push(node);
    }
}

/// Each node of `cycle` refers to the next, and the last to the first.
fn circular(manifest: &Manifest, cycle: &[NodeIndex]) -> Diagnostic {
    let names: Vec<&str> = cycle
        .iter()
        .chain(&cycle[..1])
        .map(|&index| &*manifest.nodes[index].name)
        .collect();
    let node = &manifest.nodes[cycle[0]];
    let hint = match cycle.len() {
        1 => "a model reads its own table through {{ this }}",
        _ => "remove one of these references, or move what the models share into a new one",
    };
    let problem = Diagnostic::new(
        Code::Cycle,
        format!(
            "these refer to each other in a circle: {}",
            names.join(" → ")
        ),
    );
    at_reference_to(
        manifest,
        node,
        cycle[1 % cycle.len()],
        problem.with_hint(hint),
    )
}

pub(super) fn at_reference_to(
    manifest: &Manifest,
    node: &Node,
    parent: NodeIndex,
    problem: Diagnostic,
) -> Diagnostic {
    let mut references = node.references.iter();
    match references.find(|it| manifest.resolve(&it.target, node.package()) == Some(parent)) {
        Some(reference) => at_reference(node, reference, problem),
        None => node.place(problem),
    }
}
