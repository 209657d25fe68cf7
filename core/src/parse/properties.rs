//! Properties files: what they say of models, seeds and singular tests.

use std::sync::Arc;

use super::config_tree::Setting;
use super::generic_test::{self, Subject, TestEntry};
use super::reader::Reader;
use super::units::{Parser, Unit};
use super::{Problems, sources};
use crate::context::Base;
use crate::diagnostic::Code;
use crate::manifest::{ColumnProperties, Properties, ResourceType, Target};
use crate::yaml::{self, Yaml, YamlValue};

/// The sections whose entries describe a node that another file defines.
const SECTIONS: [(&str, ResourceType); 3] = [
    ("models", ResourceType::Model),
    ("seeds", ResourceType::Seed),
    ("data_tests", ResourceType::Test),
];

/// One entry of such a section.
pub(super) struct Patch {
    pub(super) name: String,
    pub(super) resource_type: ResourceType,
    pub(super) properties: Arc<Properties>,
    pub(super) settings: Vec<Setting>,
}

impl Parser<'_> {
    pub(super) fn parse_properties(self, unit: &mut Unit) {
        let file = Arc::clone(&unit.file);
        let origin = &file.origin;
        let Some(document) = unit.problems.keep(yaml::parse(&origin.path, &origin.text)) else {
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
        for (section, resource_type) in SECTIONS {
            for entry in reader.list(&document, section) {
                self.parse_patch(&mut reader, entry, (section, resource_type), unit);
            }
        }
        for entry in reader.list(&document, "sources") {
            sources::parse(self, &mut reader, entry, unit);
        }
        unit.problems.include(&problems);
        unit.is_volatile |= base.is_volatile();
    }

    fn parse_patch(
        self,
        reader: &mut Reader<'_>,
        entry: &Yaml,
        (section, resource_type): (&str, ResourceType),
        unit: &mut Unit,
    ) {
        let Some(name) = reader.name(entry, section) else {
            return;
        };
        let (properties, tests) = describe(reader, entry);
        let subject = Subject {
            target: Target::named(&name),
            file_key: format!("{section}.{name}"),
            tags: &[],
            quotes_columns: false,
        };
        generic_test::parse_all(self, reader, &subject, &properties, &tests, unit);
        let settings = Setting::of_entry(reader, entry, &["meta", "docs", "group", "access"]);
        unit.patches.push(Arc::new(Patch {
            name,
            resource_type,
            properties: Arc::new(properties),
            settings,
        }));
    }
}

/// The description and columns of an entry, and the tests that stand in it.
pub(super) fn describe<'y>(
    reader: &mut Reader<'_>,
    entry: &'y Yaml,
) -> (Properties, Vec<TestEntry<'y>>) {
    let mut tests: Vec<TestEntry<'y>> = tests_of(reader, entry, None).collect();
    let written = reader.list(entry, "columns");
    let mut columns = Vec::with_capacity(written.len());
    for yaml in written {
        if let Some(column) = column(reader, yaml) {
            tests.extend(tests_of(reader, yaml, Some(columns.len())));
            columns.push(column);
        }
    }
    let description = reader.text(entry, "description").unwrap_or_default();
    (
        Properties {
            columns,
            ..Properties::new(reader.origin.at_line(entry.line), description)
        },
        tests,
    )
}

fn tests_of<'y>(
    reader: &mut Reader<'_>,
    parent: &'y Yaml,
    column: Option<usize>,
) -> impl Iterator<Item = TestEntry<'y>> + use<'y> {
    let written = reader
        .list(parent, "data_tests")
        .iter()
        .chain(reader.list(parent, "tests"));
    written.map(move |yaml| TestEntry { yaml, column })
}

fn column(reader: &mut Reader<'_>, yaml: &Yaml) -> Option<ColumnProperties> {
    let mut column = ColumnProperties {
        name: reader.name(yaml, "columns")?,
        description: reader.text(yaml, "description").unwrap_or_default(),
        data_type: reader.text(yaml, "data_type"),
        quote: reader.flag(yaml, "quote"),
        constraints: super::constraints::read(reader, yaml),
        ..ColumnProperties::default()
    };
    for holder in [Some(yaml), reader.section(yaml, "config")]
        .into_iter()
        .flatten()
    {
        column
            .tags
            .extend(reader.texts(holder, "tags").unwrap_or_default());
        if holder.get("meta").is_some() {
            column
                .meta
                .get_or_insert_default()
                .extend(reader.mapping(holder, "meta"));
        }
    }
    Some(column)
}
