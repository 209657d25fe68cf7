//! The description, columns, constraints and tests of one entry in a properties file.

use regex::regex;
use serde_json::Value as Json;

use super::reader::Reader;
use super::{constraints, misspelt};
use crate::context::Foundation;
use crate::manifest::{ColumnProperties, Properties, Settings, find_doc};
use crate::yaml::Yaml;

/// What a column may have that is not among its `details`.
const COLUMN_KEYS: [&str; 10] = [
    "name",
    "description",
    "data_type",
    "quote",
    "constraints",
    "config",
    "tags",
    "meta",
    "tests",
    "data_tests",
];

pub(super) struct Described<'y> {
    pub(super) properties: Properties,
    pub(super) tests: Vec<TestEntry<'y>>,
}

pub(super) struct TestEntry<'y> {
    pub(super) yaml: &'y Yaml,
    /// Its position among the columns.
    pub(super) column: Option<usize>,
}

pub(super) fn describe<'y>(reader: &mut Reader<'_>, entry: &'y Yaml) -> Described<'y> {
    reader.check_spelling(entry, misspelt::OF_ENTRY);
    let written = reader.list(entry, "columns");
    describe_from(reader, entry.line, |_| entry, written.iter())
}

/// `holder` gives the entry from which to take a key: a model's version has some of its own.
pub(super) fn describe_from<'y>(
    reader: &mut Reader<'_>,
    line: usize,
    holder: impl Fn(&[&str]) -> &'y Yaml,
    written_columns: impl ExactSizeIterator<Item = &'y Yaml>,
) -> Described<'y> {
    let mut tests = Vec::from_iter(tests_of(reader, holder(&["data_tests", "tests"]), None));
    let mut columns = Vec::with_capacity(written_columns.len());
    for yaml in written_columns {
        if let Some(column) = column(reader, yaml) {
            tests.extend(tests_of(reader, yaml, Some(columns.len())));
            columns.push(column);
        }
    }
    let described = holder(&["description"]);
    let properties = Properties {
        origin: reader.origin.at_line(line),
        description: reader.text(described, "description").unwrap_or_default(),
        columns,
        constraints: constraints::read(reader, holder(&["constraints"])),
        details: doc_blocks(reader, described).map(|it| Box::new(Settings::from_iter([it]))),
    };
    Described { properties, tests }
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
    reader.check_spelling(yaml, COLUMN_KEYS);
    let mut column = ColumnProperties {
        name: reader.name(yaml, "columns")?,
        line: yaml.line,
        description: reader.text(yaml, "description").unwrap_or_default(),
        data_type: reader.text(yaml, "data_type"),
        quote: reader.flag(yaml, "quote"),
        constraints: constraints::read(reader, yaml),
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
    let blocks = doc_blocks(reader, yaml);
    let others = yaml.entries().iter();
    let others = others.filter(|entry| !COLUMN_KEYS.contains(&entry.key.as_str()));
    let others = others.map(|entry| (entry.key.clone(), reader.json(&entry.value)));
    for (key, value) in others.chain(blocks) {
        column.details.get_or_insert_default().insert(key, value);
    }
    Some(column)
}

/// The ids of the doc blocks that a description shows, as the detail `doc_blocks`.
fn doc_blocks(reader: &Reader<'_>, parent: &Yaml) -> Option<(String, Json)> {
    let written = parent.get("description")?.as_str();
    let call_pattern =
        regex!(r#"\{\{-?\s*doc\(\s*(?:['"](\w+)['"]\s*,\s*)?['"](\w+)['"]\s*\)\s*-?\}\}"#);
    let calls = call_pattern.captures_iter(written.filter(|text| text.contains("doc("))?);
    let Foundation {
        docs, project_name, ..
    } = &*reader.base.foundation;
    let ids = calls.filter_map(|call| {
        let package = call.get(1).map(|package| package.as_str());
        let block = find_doc(
            docs,
            package,
            &call[2],
            [project_name, &reader.origin.package.name],
        )?;
        Some(format!("doc.{}.{}", block.origin.package.name, block.name))
    });
    Some(("doc_blocks".to_owned(), ids.collect()))
}
