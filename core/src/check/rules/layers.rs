//! Models read only from the folders that theirs may.

use itertools::Itertools;

use super::{Fault, Look, Rule, Subject, Takes};
use crate::check::standards::{PACKAGES, SOURCES};
use crate::manifest::{Kind, Node};

pub(super) const RULE: Rule = Rule {
    options: &[("may_read", Takes::Folders)],
    ..Rule::new("layers", Look::Each(look))
};

fn look(it: &Subject<'_>) -> Vec<Fault> {
    let (manifest, allowed) = (it.survey.manifest, it.setting.texts("may_read"));
    let allows = |parent: &Node| {
        allowed.iter().any(|layer| match layer.as_str() {
            SOURCES => matches!(parent.kind, Kind::Source(_)),
            PACKAGES => parent.origin.package != manifest.root,
            // A source is not a model of the folder that declares it.
            folder => {
                !matches!(parent.kind, Kind::Source(_)) && parent.origin.path.starts_with(folder)
            }
        })
    };
    let foreign_keys = it
        .node
        .properties
        .iter()
        .flat_map(|it| it.all_constraints());
    let foreign_keys =
        Vec::from_iter(foreign_keys.filter_map(|it| Some((it.to.as_ref()?, it.line))));
    let references = it.node.references.iter();
    let references = references.filter(|it| !foreign_keys.contains(&(&it.target, it.line)));
    let read = references.filter_map(|reference| {
        Some((
            manifest.resolve(&reference.target, it.node.package())?,
            reference,
        ))
    });
    let refused = read.unique_by(|(parent, _)| *parent);
    let refused = refused.filter(|(parent, _)| !allows(&manifest.nodes[*parent]));
    let faults = refused.map(|(parent, reference)| {
        let parent = &manifest.nodes[parent];
        let message = format!(
            "{} may not read {}, which is in {}",
            it.node.name, reference.target, parent.origin.path
        );
        let mut layers = allowed.iter().map(|it| it.trim_end_matches('/'));
        let hint = match allowed.is_empty() {
            true => "it may read nothing".to_owned(),
            false => format!("it may read: {}", layers.join(", ")),
        };
        let fault = it.fault(message, hint).about(parent.id.as_str());
        fault.on_line(reference.line)
    });
    faults.collect()
}
