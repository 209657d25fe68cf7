//! The entries that have no code: exposures, groups and what is said of macros.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::config_tree::Setting;
use super::draft::{draft, fqn};
use super::properties::Named;
use super::reader::Reader;
use super::units::{Parser, Unit};
use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::{Group, Kind, MacroProperties, Node, Properties, Reference, Settings};
use crate::yaml::Yaml;

/// A node that one entry defines wholly.
pub(super) struct Declaration {
    pub(super) kind: Kind,
    /// Its `Properties::details`: a mapping.
    pub(super) details: Json,
    pub(super) references: Vec<Reference>,
    pub(super) settings: Vec<Setting>,
}

impl Parser<'_> {
    pub(super) fn declare(
        self,
        reader: &mut Reader<'_>,
        Named { name, entry }: Named<'_>,
        declaration: Declaration,
        unit: &mut Unit,
    ) -> Node {
        let origin = reader.origin.at_line(entry.line);
        let description = declaration.details["description"].as_str();
        let properties = Properties {
            details: declaration.details.as_object().cloned().map(Box::new),
            ..Properties::new(origin.clone(), description.unwrap_or_default().to_owned())
        };
        let mut node = Node {
            path: unit.file.relative().to_owned(),
            fqn: fqn(&origin.package.name, unit.file.relative(), name),
            code: "".into(),
            properties: Some(Arc::new(properties)),
            references: declaration.references,
            ..draft(self.environment, declaration.kind, name, origin)
        };
        self.configure(&mut node, &[(reader.origin, &declaration.settings)], unit);
        node
    }
}

pub(super) fn exposure(
    parser: Parser<'_>,
    reader: &mut Reader<'_>,
    named: Named<'_>,
    unit: &mut Unit,
) {
    const TYPES: [&str; 5] = ["dashboard", "notebook", "analysis", "ml", "application"];
    let entry = named.entry;
    let maturity = entry.get("maturity");
    let details = json!({
        "type": reader.one_of(entry, "type", &TYPES),
        "owner": owner(reader, entry),
        "description": reader.text(entry, "description").unwrap_or_default(),
        "label": reader.text(entry, "label"),
        "maturity": maturity.and_then(|_| reader.one_of(entry, "maturity", &["low", "medium", "high"])),
        "url": reader.text(entry, "url"),
    });
    let parents = reader.list(entry, "depends_on").iter();
    let declaration = Declaration {
        kind: Kind::Exposure,
        details,
        references: parents
            .filter_map(|yaml| reader.reference("depends_on", yaml))
            .collect(),
        settings: Setting::of_entry(reader, entry, &["meta", "tags"]),
    };
    let mut node = parser.declare(reader, named, declaration, unit);
    // dbt records only what stands under `config`.
    let config = entry.get("config");
    let is_beside =
        |key: &str| entry.get(key).is_some() && config.and_then(|it| it.get(key)).is_none();
    node.unrendered_config.retain(|key, _| !is_beside(key));
    node.tags.sort();
    unit.nodes.push(Arc::new(node));
}

fn owner(reader: &mut Reader<'_>, entry: &Yaml) -> Settings {
    let mut owner = Settings::from_iter(["email", "name"].map(|key| (key.to_owned(), Json::Null)));
    owner.extend(reader.mapping(entry, "owner"));
    if owner["email"].is_null() && owner["name"].is_null() {
        let message = "this entry needs an owner with a name or an email";
        reader.error(entry.line, message, "for example: owner: {name: Finance}");
    }
    owner
}

pub(super) fn group(_: Parser<'_>, reader: &mut Reader<'_>, named: Named<'_>, unit: &mut Unit) {
    let Named { name, entry } = named;
    let config = reader.section(entry, "config");
    unit.declared.groups.push(Arc::new(Group {
        name: name.to_owned(),
        origin: reader.origin.at_line(entry.line),
        path: unit.file.relative().to_owned(),
        description: reader.text(entry, "description"),
        owner: owner(reader, entry),
        meta: config
            .map(|it| reader.mapping(it, "meta"))
            .unwrap_or_default(),
    }));
}

pub(super) fn macro_properties(
    _: Parser<'_>,
    reader: &mut Reader<'_>,
    named: Named<'_>,
    unit: &mut Unit,
) {
    let Named { name, entry } = named;
    let mut arguments = Vec::new();
    for (name, argument) in reader.named(entry, "arguments") {
        arguments.push(json!({
            "name": name,
            "type": reader.text(argument, "type"),
            "description": reader.text(argument, "description").unwrap_or_default(),
        }));
    }
    let (mut meta, mut shown) = (Settings::new(), true);
    for holder in [Some(entry), reader.section(entry, "config")]
        .into_iter()
        .flatten()
    {
        meta.extend(reader.mapping(holder, "meta"));
        let docs = reader.section(holder, "docs");
        shown = docs.and_then(|it| reader.flag(it, "show")).unwrap_or(shown);
    }
    unit.declared.macros.push(Arc::new(MacroProperties {
        name: name.to_owned(),
        origin: reader.origin.at_line(entry.line),
        description: reader.text(entry, "description").unwrap_or_default(),
        arguments,
        meta,
        shown,
    }));
}

pub(super) fn function(_: Parser<'_>, reader: &mut Reader<'_>, named: Named<'_>, unit: &mut Unit) {
    let message = format!(
        "the function '{}' will not be created: user-defined functions are not supported",
        named.name
    );
    let warning = Diagnostic::new(Code::Unsupported, message)
        .with_hint("create it in an on-run-start hook, and call it by name");
    unit.problems
        .warnings
        .push(reader.origin.place(warning, named.entry.line));
}
