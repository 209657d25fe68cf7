//! The `constraints` of a model or a column.

use super::reader::Reader;
use crate::manifest::Constraint;
use crate::yaml::Yaml;

const KINDS: &str = "check, not_null, unique, primary_key, foreign_key, custom";

pub(super) fn read(reader: &mut Reader<'_>, parent: &Yaml) -> Vec<Constraint> {
    let written = reader.list(parent, "constraints").iter();
    written
        .filter_map(|yaml| constraint(reader, yaml))
        .collect()
}

fn constraint(reader: &mut Reader<'_>, yaml: &Yaml) -> Option<Constraint> {
    Some(Constraint {
        kind: reader.choice(yaml, "type", KINDS)?,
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
