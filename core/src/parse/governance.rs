//! Who may refer to whom: groups, access and deprecation.

use jiff::Timestamp;

use super::Problems;
use super::interfaces::Interfaces;
use super::link::at_reference_to;
use super::macros::defined_twice;
use super::setup::Setup;
use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::{Kind, Manifest, Node, instant};

pub(super) fn check(setup: &Setup, manifest: &Manifest, now: Timestamp, problems: &mut Problems) {
    check_groups(manifest, problems);
    let interfaces = Interfaces::new(manifest);
    interfaces.check(problems);
    let restricts = |node: &Node| {
        setup
            .project(&node.origin.package)
            .is_some_and(|it| it.restricts_access)
    };
    let any_restricts = setup.projects().any(|project| project.restricts_access);
    // Few models set any of this, and only their children need a look.
    let is_guarded = |node: &Node| {
        matches!(node.kind, Kind::Model)
            && (node.config.is_private()
                || deprecation(node).is_some()
                || any_restricts && restricts(node))
    };
    let guarded = Vec::from_iter(manifest.nodes.iter().map(|node| is_guarded(node)));
    for (node, parents) in manifest.nodes.iter().zip(manifest.parents.iter()) {
        for &index in parents.iter().filter(|&&parent| guarded[parent]) {
            let model = &manifest.nodes[index];
            let placed = |problem| at_reference_to(manifest, node, index, problem);
            let refusal = refusal((manifest, &interfaces), node, model, restricts(model));
            problems.errors.extend(refusal.map(placed));
            if matches!(node.kind, Kind::Model) {
                problems.warnings.extend(deprecated(model, now).map(placed));
            }
        }
    }
    let is_overdue = |node: &Node| deprecation(node).is_some_and(|date| date <= now);
    for (model, _) in manifest
        .nodes
        .iter()
        .zip(guarded)
        .filter(|(it, guarded)| *guarded && is_overdue(it))
    {
        let warning = deprecated(model, now).map(|it| it.with_hint("disable or remove it"));
        problems.warnings.extend(warning.map(|it| model.place(it)));
    }
}

pub(super) fn has_deprecations(manifest: &Manifest) -> bool {
    let mut models = manifest.nodes.iter();
    models.any(|it| matches!(it.kind, Kind::Model) && deprecation(it).is_some())
}

fn deprecation(model: &Node) -> Option<Timestamp> {
    instant(model.detail("deprecation_date")?.as_str()?)
}

/// `is_restricted` says whether the model's project sets `restrict-access`.
fn refusal(
    (manifest, interfaces): (&Manifest, &Interfaces<'_>),
    node: &Node,
    model: &Node,
    is_restricted: bool,
) -> Option<Diagnostic> {
    let problem = |message| Diagnostic::new(Code::InvalidConfig, message);
    let (name, group) = (&model.name, manifest.group_of(model));
    if matches!(node.kind, Kind::UnitTest(_)) {
        return None;
    }
    if is_restricted && node.package() != model.package() && !model.config.is_public() {
        let message = format!(
            "'{name}' is not public, and the package '{}' restricts access",
            model.package()
        );
        return Some(problem(message).with_hint("refer to one of that package's public models"));
    }
    let is_open = !model.config.is_private() || interfaces.governs(model);
    if is_open || group.is_some() && manifest.group_of(node) == group {
        return None;
    }
    Some(match group {
        Some(group) => {
            problem(format!("'{name}' is private to the group '{group}'")).with_hint(format!(
                "put '{}' in that group, or list it under `consumers` in {}",
                node.name,
                interfaces.whom_to_ask(model, "consumers")
            ))
        }
        None => problem(format!(
            "'{name}' is private and in no group, so nothing can refer to it"
        ))
        .with_hint("put both in one group, or make it protected"),
    })
}

fn deprecated(model: &Node, now: Timestamp) -> Option<Diagnostic> {
    let date = deprecation(model)?;
    let tense = if date <= now { "has been" } else { "will be" };
    let since = if date <= now { "since" } else { "on" };
    let message = format!(
        "{} {tense} deprecated {since} {}",
        model.id,
        date.strftime("%F")
    );
    Some(Diagnostic::new(Code::InvalidConfig, message).with_hint("move to what replaces it"))
}

fn check_groups(manifest: &Manifest, problems: &mut Problems) {
    let groups = &manifest.groups;
    for (position, group) in groups.iter().enumerate() {
        let mut earlier = groups[..position].iter();
        if let Some(other) =
            earlier.find(|it| it.name == group.name && it.origin.package == group.origin.package)
        {
            problems.errors.push(defined_twice(
                "group",
                &group.name,
                &group.origin,
                &other.origin,
            ));
        }
    }
    let names = || groups.iter().map(|group| group.name.as_str());
    for node in &manifest.nodes {
        let group = node.config.explicit("group").and_then(|it| it.as_str());
        if let Some(group) = group.filter(|group| !names().any(|name| name == *group)) {
            let message = format!(
                "'{}' is in the group '{group}', which is not defined",
                node.name
            );
            let problem = Diagnostic::new(Code::UnknownReference, message);
            let hint = "define it under `groups` in a properties file";
            problems
                .errors
                .push(node.place(problem.with_near_match(group, names(), hint)));
        }
    }
}
