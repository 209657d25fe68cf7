//! Properties files: their sections, and the entries that describe other files' nodes.

use std::sync::Arc;

use serde_json::Value as Json;

use super::config_tree::Setting;
use super::describe::{Described, describe};
use super::generic_test::{self, Subject};
use super::patches::Patch;
use super::reader::Reader;
use super::units::{Parser, Unit};
use super::{Problems, declarations, metrics, semantic_models, sources, unit_test, versions};
use crate::context::Base;
use crate::diagnostic::Code;
use crate::manifest::{ResourceType, Target, instant};
use crate::yaml::{self, Yaml, YamlValue};

/// The sections whose entries describe a node that another file defines.
const DESCRIBING: [(&str, ResourceType); 5] = [
    ("models", ResourceType::Model),
    ("seeds", ResourceType::Seed),
    ("snapshots", ResourceType::Snapshot),
    ("analyses", ResourceType::Analysis),
    ("data_tests", ResourceType::Test),
];

type ParseEntry = fn(Parser<'_>, &mut Reader<'_>, Named<'_>, &mut Unit);

/// The sections whose entries define something.
const DEFINING: [(&str, ParseEntry); 9] = [
    ("sources", sources::parse),
    ("unit_tests", unit_test::parse),
    ("exposures", declarations::exposure),
    ("groups", declarations::group),
    ("macros", declarations::macro_properties),
    ("functions", declarations::function),
    ("semantic_models", semantic_models::parse),
    ("metrics", metrics::parse),
    ("saved_queries", metrics::saved_query),
];

/// The configs that may also stand beside `config`.
pub(super) const PROMOTED: [&str; 5] = ["meta", "docs", "group", "access", "contract"];

/// An entry of a section, and its rendered name.
#[derive(Clone, Copy)]
pub(super) struct Named<'a> {
    pub(super) name: &'a str,
    pub(super) entry: &'a Yaml,
}

impl Parser<'_> {
    pub(super) fn parse_properties(self, unit: &mut Unit) {
        let file = Arc::clone(&unit.file);
        let origin = &file.origin;
        // dbt strips the file, so a block of text at its end has no last line break.
        let text = origin.text.trim_end();
        let Some(document) = unit.problems.keep(yaml::parse(&origin.path, text)) else {
            return;
        };
        let base = Base::new(
            &self.environment.foundation,
            self.invocation,
            &origin.package.name,
        );
        let mut problems = Problems::default();
        let mut reader = Reader {
            origin,
            base: Arc::clone(&base),
            code: Code::InvalidConfig,
            problems: &mut problems,
        };
        if !matches!(document.value, YamlValue::Map(_) | YamlValue::Null) {
            let message = format!(
                "a properties file must be a mapping, and this is {}",
                document.kind()
            );
            reader.error(
                document.line,
                message,
                "start with `models:` or `sources:`, or list the file in .dbtignore",
            );
        }
        self.parse_sections(&mut reader, &document, unit);
        unit.problems.include(&problems);
        unit.is_volatile |= base.is_volatile();
    }

    fn parse_sections(self, reader: &mut Reader<'_>, document: &Yaml, unit: &mut Unit) {
        let sections = DESCRIBING.map(|it| it.0).into_iter();
        reader.check_spelling(document, sections.chain(DEFINING.map(|it| it.0)));
        for section @ (key, _) in DESCRIBING {
            for (name, entry) in &reader.named(document, key) {
                self.parse_patch(reader, Named { name, entry }, section, unit);
            }
        }
        for (key, parse) in DEFINING {
            for (name, entry) in &reader.named(document, key) {
                parse(self, reader, Named { name, entry }, unit);
            }
        }
    }

    fn parse_patch(
        self,
        reader: &mut Reader<'_>,
        named @ Named { name, entry }: Named<'_>,
        (section, resource_type): (&str, ResourceType),
        unit: &mut Unit,
    ) {
        let subject = Subject {
            target: Target::named(name),
            file_key: format!("{section}.{name}"),
            tags: &[],
            quotes_columns: reader.flag(entry, "quote_columns").unwrap_or(false),
        };
        if resource_type == ResourceType::Model && !reader.list(entry, "versions").is_empty() {
            return versions::parse(self, reader, named, subject, unit);
        }
        let mut described = describe(reader, entry);
        add_model_details(reader, entry, &mut described);
        if resource_type != ResourceType::Analysis {
            generic_test::parse_all(self, reader, &subject, &described, unit);
        }
        let patch = Patch {
            name: name.to_owned(),
            resource_type,
            properties: Arc::new(described.properties),
            settings: Setting::of_entry(reader, entry, &PROMOTED),
            version: None,
        };
        let relation = entry.get("relation");
        match relation.filter(|_| resource_type == ResourceType::Snapshot) {
            None => unit.declared.patches.push(Arc::new(patch)),
            Some(yaml) => {
                let call = reader.target("relation", yaml);
                if let Some(text) = call.and_then(|_| reader.text_of("relation", yaml)) {
                    self.parse_snapshot_of(&text, &patch, unit);
                }
            }
        }
    }
}

pub(super) fn add_model_details(
    reader: &mut Reader<'_>,
    entry: &Yaml,
    described: &mut Described<'_>,
) {
    let details = [
        ("deprecation_date", deprecation_date(reader, entry)),
        ("time_spine", time_spine(reader, entry)),
    ];
    for (key, value) in details {
        if let Some(value) = value {
            let details = described.properties.details.get_or_insert_default();
            details.insert(key.to_owned(), value);
        }
    }
}

fn deprecation_date(reader: &mut Reader<'_>, entry: &Yaml) -> Option<Json> {
    let yaml = entry.get("deprecation_date")?;
    let text = reader.text_of("deprecation_date", yaml)?;
    let date = instant(&text);
    if date.is_none() {
        let message = format!("'deprecation_date' must be a date, and is '{text}'");
        reader.error(
            yaml.line,
            message,
            "for example: deprecation_date: 2030-01-01",
        );
    }
    Some(date?.strftime("%FT%T+00:00").to_string().into())
}

fn time_spine(reader: &mut Reader<'_>, entry: &Yaml) -> Option<Json> {
    let spine = reader.section(entry, "time_spine")?;
    let mut granularities = Vec::new();
    for (name, custom) in reader.named(spine, "custom_granularities") {
        let column = reader.text(custom, "column_name");
        granularities.push(serde_json::json!({ "name": name, "column_name": column }));
    }
    Some(serde_json::json!({
        "standard_granularity_column": reader.required(spine, "standard_granularity_column"),
        "custom_granularities": granularities,
    }))
}
