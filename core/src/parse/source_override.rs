//! `overrides`: an entry that changes the source of a package.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value as Json;

use super::Problems;
use super::macros::defined_twice;
use super::properties::Named;
use super::reader::Reader;
use super::units::Unit;
use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::{Kind, Node, Origin};
use crate::yaml::{Entry, Yaml, YamlValue};

pub(super) struct SourceOverride {
    package: String,
    name: String,
    origin: Origin,
    /// Rendered here, since it sees the vars of its own project.
    entry: Json,
}

impl SourceOverride {
    pub(super) fn read(reader: &mut Reader<'_>, Named { name, entry }: Named<'_>) -> Option<Self> {
        Some(Self {
            package: reader.text(entry, "overrides")?,
            name: name.to_owned(),
            origin: reader.origin.at_line(entry.line),
            entry: reader.json_except(entry, &["tests", "data_tests", "loaded_at_query"]),
        })
    }

    fn changes(&self, node: &Node) -> bool {
        matches!(&node.kind, Kind::Source(source) if *source.source_name == self.name)
            && node.package() == self.package
    }
}

/// The overrides for each of `properties` that has any, by its position.
pub(super) fn assign(
    properties: &[Arc<Unit>],
    problems: &mut Problems,
) -> BTreeMap<usize, Vec<Arc<SourceOverride>>> {
    let mut assigned: BTreeMap<usize, Vec<Arc<SourceOverride>>> = BTreeMap::new();
    for change in properties.iter().flat_map(|unit| &unit.declared.overrides) {
        let holds_source = |unit: &Arc<Unit>| unit.nodes.iter().any(|node| change.changes(node));
        let positions = (0..properties.len()).filter(|&at| holds_source(&properties[at]));
        let positions = Vec::from_iter(positions);
        if positions.is_empty() {
            problems.warnings.push(changes_nothing(change));
        }
        for position in positions {
            let earlier = assigned.entry(position).or_default();
            if let Some(other) = earlier.iter().find(|other| other.name == change.name) {
                let twice =
                    defined_twice("override of", &other.name, &change.origin, &other.origin);
                problems.errors.push(twice);
            }
            earlier.push(Arc::clone(change));
        }
    }
    assigned
}

fn changes_nothing(change: &SourceOverride) -> Diagnostic {
    let SourceOverride {
        package,
        name,
        origin,
        ..
    } = change;
    let message = format!("the package '{package}' has no source '{name}' to override");
    let warning = Diagnostic::new(Code::UnknownReference, message);
    origin.place(
        warning.with_hint("correct the names, or remove the entry"),
        origin.line,
    )
}

/// A source's entry as its override leaves it: each key that the override has replaces the source's,
/// and likewise for each table.
pub(super) fn applied<'y>(unit: &Unit, Named { name, entry }: Named<'y>) -> Cow<'y, Yaml> {
    match unit.overrides.iter().find(|change| change.name == name) {
        Some(change) => Cow::Owned(replaced(entry, &change.entry)),
        None => Cow::Borrowed(entry),
    }
}

fn replaced(original: &Yaml, change: &Json) -> Yaml {
    let line = original.line;
    let mut entries = original.entries().to_vec();
    for (key, value) in change.as_object().into_iter().flatten() {
        let value = match key.as_str() {
            "name" | "overrides" => continue,
            "tables" => tables(original, value),
            _ => Yaml::from_json(value.clone(), line),
        };
        entries.retain(|entry| entry.key != *key);
        let key = key.clone();
        entries.push(Entry { key, line, value });
    }
    let value = YamlValue::Map(entries);
    Yaml { value, line }
}

fn tables(source: &Yaml, changes: &Json) -> Yaml {
    let table = |original: &Yaml| {
        let name = original.get("name").map(Yaml::to_json).unwrap_or_default();
        let mut changes = changes.as_array().into_iter().flatten();
        let change = changes.find(|change| change["name"] == name);
        replaced(original, change.unwrap_or(&Json::Null))
    };
    let originals = source.get("tables").map_or(&[][..], Yaml::items);
    Yaml {
        value: YamlValue::List(originals.iter().map(table).collect()),
        line: source.line,
    }
}
