//! Warns of configs and properties that apply to nothing.

use super::Problems;
use super::config_tree::ConfigTree;
use super::project_file::section_of;
use super::setup::Setup;
use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::Manifest;

pub(super) fn check(setup: &Setup, manifest: &Manifest, problems: &mut Problems) {
    let origin = &setup.root.origin;
    for (section, tree) in setup
        .root
        .all_configs()
        .filter(|(_, it)| !it.folders.is_empty())
    {
        let stranded = manifest.stranded_tests.iter().map(|(test, _)| test);
        let nodes = manifest
            .nodes
            .iter()
            .chain(&manifest.disabled)
            .chain(stranded);
        let nodes = nodes.filter(|node| section_of(node.resource_type()) == section);
        let fqns = Vec::from_iter(nodes.map(|node| &node.fqn[..]));
        find_unmatched(tree, &fqns, &mut Vec::new(), &mut |warning, line| {
            problems.warnings.push(origin.place(warning, line));
        });
    }
    for described in &manifest.macro_properties {
        let (origin, name) = (&described.origin, &described.name);
        if manifest
            .macros
            .in_package(&origin.package.name, name)
            .is_none()
        {
            let message = format!("there is no macro '{name}', so these properties are not used");
            let names = manifest.macros.all().map(|it| it.name.as_str());
            let warning = Diagnostic::new(Code::UnknownReference, message).with_near_match(
                name,
                names.filter(|it| it != name),
                "remove the entry",
            );
            problems.warnings.push(origin.place(warning, origin.line));
        }
    }
}

/// `fqns` holds what is left of the fqns that start with `path`.
fn find_unmatched<'a>(
    tree: &'a ConfigTree,
    fqns: &[&[String]],
    path: &mut Vec<&'a str>,
    report: &mut dyn FnMut(Diagnostic, usize),
) {
    for folder in tree.folders.iter().filter(|it| it.tree.sets_anything()) {
        path.push(&folder.name);
        let inside = fqns
            .iter()
            .filter_map(|fqn| fqn.strip_prefix(std::slice::from_ref(&folder.name)));
        if inside.clone().next().is_none() {
            let message = format!("the configs under '{}' apply to nothing", path.join("."));
            let names = fqns.iter().filter_map(|fqn| Some(fqn.first()?.as_str()));
            let hint = "a path is a project's name, then folders; a config that is a mapping starts with +";
            let warning = Diagnostic::new(Code::InvalidProject, message);
            report(
                warning.with_near_match(&folder.name, names, hint),
                folder.line,
            );
        } else if !folder.tree.folders.is_empty() {
            find_unmatched(&folder.tree, &Vec::from_iter(inside), path, report);
        }
        path.pop();
    }
}
