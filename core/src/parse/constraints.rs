//! The `constraints` of a model or a column.

use super::reader::Reader;
use crate::manifest::{Constraint, Node, Reference};
use crate::yaml::Yaml;

const KINDS: [&str; 6] = [
    "check",
    "not_null",
    "unique",
    "primary_key",
    "foreign_key",
    "custom",
];

pub(super) fn read(reader: &mut Reader<'_>, parent: &Yaml) -> Vec<Constraint> {
    let written = reader.list(parent, "constraints").iter();
    written
        .filter_map(|yaml| constraint(reader, yaml))
        .collect()
}

fn constraint(reader: &mut Reader<'_>, yaml: &Yaml) -> Option<Constraint> {
    Some(Constraint {
        kind: serde_json::from_value(reader.one_of(yaml, "type", &KINDS)?.into()).ok()?,
        name: reader.text(yaml, "name"),
        expression: reader.text(yaml, "expression"),
        columns: reader.texts(yaml, "columns").unwrap_or_default(),
        to: yaml.get("to").and_then(|to| reader.target("to", to)),
        to_columns: reader.texts(yaml, "to_columns").unwrap_or_default(),
        warn_unenforced: reader.flag(yaml, "warn_unenforced").unwrap_or(true),
        warn_unsupported: reader.flag(yaml, "warn_unsupported").unwrap_or(true),
        line: yaml.line,
    })
}

/// What the node's foreign keys point at. One that points at its own table waits for nothing.
pub(super) fn references(node: &Node) -> Vec<Reference> {
    let constraints = node.properties.iter().flat_map(|it| it.all_constraints());
    let reference = |constraint: &Constraint| {
        let target = constraint.to.clone().filter(|to| !to.matches(node))?;
        let line = constraint.line;
        Some(Reference { target, line })
    };
    constraints.filter_map(reference).collect()
}
