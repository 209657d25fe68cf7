//! The `sources` of a properties file.

use std::sync::Arc;

use super::config_tree::Setting;
use super::describe::describe;
use super::draft::{draft, fqn};
use super::generic_test::{self, Subject};
use super::properties::Named;
use super::reader::Reader;
use super::setup::quoting_over;
use super::source_config;
use super::source_override::{self, SourceOverride};
use super::units::{Parser, Unit};
use crate::context::source_expression;
use crate::manifest::{Kind, Location, Node, NodeId, ResourceType, Source, Target};
use crate::yaml::Yaml;

/// The configs that may also stand beside `config`.
const PROMOTED: [&str; 5] = [
    "meta",
    "tags",
    "freshness",
    "loaded_at_field",
    "loaded_at_query",
];

/// What the tables of one source have in common.
struct Common {
    source: Source,
    database: Option<String>,
    schema: String,
    settings: Vec<Setting>,
    /// Those beside `config`, which are all that dbt hands on to tests.
    tags: Vec<String>,
}

pub(super) fn parse(
    parser: Parser<'_>,
    reader: &mut Reader<'_>,
    named: Named<'_>,
    unit: &mut Unit,
) {
    if let Some(change) = SourceOverride::read(reader, named) {
        return unit.declared.overrides.push(Arc::new(change));
    }
    let (name, entry) = (named.name, &*source_override::applied(unit, named));
    let mut source_meta = reader.mapping(entry, "meta");
    source_meta.extend(
        entry
            .get("config")
            .map(|it| reader.mapping(it, "meta"))
            .unwrap_or_default(),
    );
    let written = |key: &str| entry.get(key).and_then(Yaml::as_str).map(str::to_owned);
    let common = Common {
        source: Source {
            source_name: name.into(),
            source_description: reader.text(entry, "description").unwrap_or_default(),
            source_meta,
            loader: reader.text(entry, "loader").unwrap_or_default(),
            quoting: reader.mapping(entry, "quoting"),
            listed_as: None,
            external: None,
            unrendered_database: written("database"),
            unrendered_schema: written("schema"),
        },
        database: reader
            .text(entry, "database")
            .or_else(|| parser.environment.warehouse.database.clone()),
        schema: reader
            .text(entry, "schema")
            .unwrap_or_else(|| name.to_owned()),
        tags: reader.texts(entry, "tags").unwrap_or_default(),
        settings: Setting::of_entry(reader, entry, &PROMOTED),
    };
    for entry in reader.list(entry, "tables") {
        table(parser, reader, &common, entry, unit);
    }
}

fn table(
    parser: Parser<'_>,
    reader: &mut Reader<'_>,
    common: &Common,
    entry: &Yaml,
    unit: &mut Unit,
) {
    let Some(name) = reader.name(entry, "tables") else {
        return;
    };
    let mut source = Source {
        external: entry.get("external").map(|it| reader.json(it)),
        ..common.source.clone()
    };
    source.quoting.extend(reader.mapping(entry, "quoting"));
    // The project's `quoting` is for what it builds, not for its sources.
    let quoting = quoting_over(
        parser.environment.dialect().default_quoting(),
        &source.quoting,
    );
    let quotes_columns = source
        .quoting
        .get("column")
        .is_some_and(|quoted| *quoted == true);
    let alias = reader
        .text(entry, "identifier")
        .unwrap_or_else(|| name.clone());
    let location = Location {
        database: common.database.clone(),
        schema: common.schema.clone(),
        alias,
    };
    let listed = quoting_over(parser.environment.quoting, &source.quoting);
    source.listed_as =
        (listed != quoting).then(|| parser.environment.relation(&location, listed).to_string());

    let origin = reader.origin;
    let (package, source_name) = (&origin.package.name, &*common.source.source_name);
    let mut node = Node {
        id: NodeId::new(
            ResourceType::Source,
            package,
            &format!("{source_name}.{name}"),
        ),
        path: origin.file().to_owned(),
        fqn: fqn(package, unit.file.relative(), source_name)
            .into_iter()
            .chain([name.clone()])
            .collect(),
        relation: parser.environment.relation(&location, quoting),
        location,
        code: "".into(),
        ..draft(
            parser.environment,
            Kind::Source(Box::new(source)),
            &name,
            origin.at_line(entry.line),
        )
    };
    let settings = Setting::of_entry(reader, entry, &PROMOTED);
    let settings = source_config::joined(&common.settings, &settings);
    parser.configure(&mut node, &[(origin, &settings)], unit);
    node.tags.sort();
    // A location that cannot be filled in is an error where the source is read.
    if let Ok(Some(file)) = source_expression(&**parser.environment.dialect(), &node)
        && let Kind::Source(source) = &mut node.kind
    {
        source.listed_as = Some(file);
    }

    let described = describe(reader, entry);
    let mut tags = reader.texts(entry, "tags").unwrap_or_default();
    tags.extend_from_slice(&common.tags);
    let target = Target::Source {
        source: source_name.to_owned(),
        table: name,
    };
    let subject = Subject {
        target,
        file_key: format!("sources.{source_name}"),
        tags: &tags,
        quotes_columns,
    };
    generic_test::parse_all(parser, reader, &subject, &described, unit);
    node.properties = Some(Arc::new(described.properties));
    unit.nodes.push(Arc::new(node));
}
