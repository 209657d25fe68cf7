//! Generic tests: from an entry of `data_tests` to a node with dbt's name and id.

use std::fmt::Write;

use md5::{Digest, Md5};
use serde_json::Value as Json;

use super::config_tree::Setting;
use super::describe::Described;
use super::draft::{draft, fqn};
use super::reader::Reader;
use super::units::{Parser, Unit};
use crate::manifest::{
    ColumnProperties, GenericTest, Kind, Node, NodeId, Origin, Properties, Reference, ResourceType,
    Settings, Target, Version,
};
use crate::template::{self, Value};
use crate::yaml::{Entry, Yaml, YamlValue};

/// The configs that may stand among a test's arguments.
const CONFIG_KEYS: [&str; 14] = [
    "severity",
    "tags",
    "enabled",
    "where",
    "limit",
    "warn_if",
    "error_if",
    "fail_calc",
    "store_failures",
    "store_failures_as",
    "meta",
    "database",
    "schema",
    "alias",
];

/// The model, seed or source table that tests stand under.
pub(super) struct Subject<'a> {
    pub(super) target: Target,
    pub(super) file_key: String,
    /// Tags that its tests inherit.
    pub(super) tags: &'a [String],
    pub(super) quotes_columns: bool,
}

/// An entry, taken apart.
#[derive(Default)]
struct Written {
    macro_name: String,
    /// Those that stand directly below the test's name.
    beside: Settings,
    /// Those under `arguments`.
    nested: Settings,
    settings: Vec<Setting>,
    name: Option<String>,
    description: Option<String>,
}

pub(super) fn parse_all(
    parser: Parser<'_>,
    reader: &mut Reader<'_>,
    subject: &Subject<'_>,
    Described { properties, tests }: &Described<'_>,
    unit: &mut Unit,
) {
    for entry in tests {
        let Some(mut written) = read(reader, entry.yaml) else {
            continue;
        };
        let column = entry.column.map(|position| &properties.columns[position]);
        let test = test_of(parser, subject, column, &mut written);
        let mut node = node_of(
            parser,
            test,
            reader.origin.at_line(entry.yaml.line),
            &mut written,
        );
        node.tags = subject
            .tags
            .iter()
            .chain(column.iter().flat_map(|column| &column.tags))
            .cloned()
            .collect();
        node.tags.sort();
        node.tags.dedup();
        let (node, calls) = discover(parser, node, unit);
        parser.finish(
            node,
            &[(reader.origin, &calls), (reader.origin, &written.settings)],
            unit,
        );
    }
}

/// Takes `unique`, `{unique: {…}}` and `{test_name: unique, …}`.
fn read(reader: &mut Reader<'_>, yaml: &Yaml) -> Option<Written> {
    let (macro_name, entries) = match (&yaml.value, yaml.get("test_name").and_then(Yaml::as_str)) {
        (YamlValue::Text(name), _) => (name.as_str(), &[][..]),
        (YamlValue::Map(entries), Some(name)) => (name, &entries[..]),
        (YamlValue::Map(entries), None) if entries.len() == 1 && holds_arguments(&entries[0]) => {
            (entries[0].key.as_str(), entries[0].value.entries())
        }
        _ => {
            let hint =
                "write `- unique`, or `- accepted_values:` with its arguments indented below it";
            reader.error(
                yaml.line,
                "a test must be a name, or one name with a mapping of arguments",
                hint,
            );
            return None;
        }
    };
    let mut written = Written {
        macro_name: macro_name.trim().to_owned(),
        ..Written::default()
    };
    let nested = entries
        .iter()
        .filter(|entry| entry.key == "arguments")
        .flat_map(|entry| entry.value.entries());
    for (position, entry) in entries.iter().chain(nested).enumerate() {
        match entry.key.as_str() {
            "test_name" if yaml.get("test_name").is_some() => {}
            "arguments" if holds_arguments(entry) => {}
            "name" => written.name = reader.text_of("name", &entry.value),
            "description" => written.description = reader.text_of("description", &entry.value),
            "config" => written.settings.extend(
                entry
                    .value
                    .entries()
                    .iter()
                    .map(|it| Setting::read(reader, it)),
            ),
            "model" => reader.error(
                entry.line,
                "a test cannot have an argument 'model'",
                "it is given the model that it stands under",
            ),
            key if CONFIG_KEYS.contains(&key) => {
                written.settings.push(Setting::read(reader, entry))
            }
            key => {
                let arguments = match position < entries.len() {
                    true => &mut written.beside,
                    false => &mut written.nested,
                };
                arguments.insert(key.to_owned(), entry.value.to_json());
            }
        }
    }
    written.settings.retain(|setting| !setting.value.is_null());
    Some(written)
}

fn holds_arguments(entry: &Entry) -> bool {
    matches!(entry.value.value, YamlValue::Map(_) | YamlValue::Null)
}

fn test_of(
    parser: Parser<'_>,
    subject: &Subject<'_>,
    column: Option<&ColumnProperties>,
    written: &mut Written,
) -> GenericTest {
    let column = column.map(
        |column| match column.quote.unwrap_or(subject.quotes_columns) {
            true => parser.environment.dialect().quote(&column.name),
            false => column.name.clone(),
        },
    );
    // In dbt's order, which also decides which `column_name` counts.
    let mut arguments = std::mem::take(&mut written.beside);
    if let Some(column) = &column {
        arguments.insert("column_name".to_owned(), column.as_str().into());
    }
    arguments.append(&mut written.nested);
    arguments.insert(
        "model".to_owned(),
        format!("{{{{ get_where_subquery({}) }}}}", subject.target).into(),
    );
    let (namespace, name) = match written.macro_name.split_once('.') {
        Some((namespace, name)) => (Some(namespace.to_owned()), name.to_owned()),
        None => (None, written.macro_name.clone()),
    };
    GenericTest {
        name,
        namespace,
        arguments,
        column,
        subject: subject.target.clone(),
        file_key: subject.file_key.clone(),
    }
}

fn node_of(parser: Parser<'_>, test: GenericTest, origin: Origin, written: &mut Written) -> Node {
    let (name, short_name) = written
        .name
        .take()
        .map_or_else(|| names(&test), |name| (name, None));
    let path = format!("{}.sql", short_name.as_ref().unwrap_or(&name));
    if let Some(alias) = short_name.filter(|_| {
        written
            .settings
            .iter()
            .all(|setting| setting.key != "alias")
    }) {
        written
            .settings
            .push(Setting::new("alias", alias.into(), origin.line));
    }
    let described = |description| Properties::new(origin.clone(), description);
    Node {
        id: NodeId::new(
            ResourceType::Test,
            &origin.package.name,
            &format!("{name}.{}", fingerprint(&name, &test)),
        ),
        path,
        fqn: fqn_in_file(&origin, &name),
        code: code(&test, &written.settings).into(),
        properties: written.description.take().map(described).map(Into::into),
        ..draft(
            parser.environment,
            Kind::GenericTest(Box::new(test)),
            &name,
            origin,
        )
    }
}

/// dbt leaves out the first folder of the file's path, whichever folder of models it is in.
pub(super) fn fqn_in_file(origin: &Origin, name: &str) -> Vec<String> {
    let below_first_folder = origin.file().split_once('/').map_or("", |(_, rest)| rest);
    fqn(&origin.package.name, below_first_folder, name)
}

/// The built-in `unique` and `not_null` are most of a project's tests, and need no render.
fn discover(parser: Parser<'_>, mut node: Node, unit: &mut Unit) -> (Node, Vec<Setting>) {
    let Kind::GenericTest(test) = &node.kind else {
        return (node, Vec::new());
    };
    let macro_name = match (&test.namespace, test.name.as_str(), test.arguments.len()) {
        (None, "unique", 2) => "test_unique",
        (None, "not_null", 2) => "test_not_null",
        _ => return parser.discover(node, unit),
    };
    let found = parser.environment.macros.find(node.package(), macro_name);
    let names_column = test.arguments.contains_key("column_name");
    let Some(built_in) = found.filter(|found| found.is_built_in() && names_column) else {
        return parser.discover(node, unit);
    };
    node.references = vec![Reference {
        target: test.subject.clone(),
        line: node.origin.line,
    }];
    node.macros = vec![built_in.id.clone()];
    (node, Vec::new())
}

/// The name that dbt makes from the arguments, and a shorter one if that is too long for a table.
fn names(test: &GenericTest) -> (String, Option<String>) {
    let namespace = test
        .namespace
        .as_ref()
        .map(|name| format!("{name}_"))
        .unwrap_or_default();
    let start = match &test.subject {
        Target::Source { source, table } => {
            format!("{namespace}source_{}_{source}_{table}", test.name)
        }
        Target::Ref {
            name,
            version: Some(version),
            ..
        } => {
            format!(
                "{namespace}{}_{name}_v{}",
                test.name,
                Version::text(version)
            )
        }
        other => format!("{namespace}{}_{}", test.name, other.name()),
    };
    let mut words = Vec::new();
    for (_, value) in sorted(&test.arguments)
        .into_iter()
        .filter(|(key, _)| *key != "model")
    {
        match value {
            Json::Object(entries) => words.extend(entries.values().map(word)),
            Json::Array(items) => words.extend(items.iter().map(word)),
            single => words.push(word(single)),
        }
    }
    let name = format!("{start}_{}", words.join("__"));
    let short = (name.chars().count() >= 64).then(|| {
        format!(
            "{}_{}",
            start.chars().take(30).collect::<String>(),
            md5(&name)
        )
    });
    (name, short)
}

/// Python's `str()` of the value, with each run of other characters as one underscore.
fn word(value: &Json) -> String {
    let mut word = String::new();
    let mut in_run = false;
    for character in template::to_str(&template::from_json(value)).chars() {
        let kept = character.is_ascii_alphanumeric() || character == '_';
        if kept || !in_run {
            word.push(if kept { character } else { '_' });
        }
        in_run = !kept;
    }
    word
}

/// The end of the id. dbt hashes Python's `repr` of the test, with sorted keys and every leaf as text.
fn fingerprint(name: &str, test: &GenericTest) -> String {
    let mut text = format!("{name}{{'kwargs': ");
    write_mapping(&mut text, &test.arguments);
    let _ = write!(
        text,
        ", 'name': '{}', 'namespace': '{}'}}",
        test.name,
        test.namespace.as_deref().unwrap_or("None")
    );
    md5(&text).split_off(22)
}

fn write_mapping(text: &mut String, entries: &Settings) {
    text.push('{');
    for (position, (key, value)) in sorted(entries).into_iter().enumerate() {
        text.push_str(if position == 0 { "" } else { ", " });
        text.push_str(&template::repr(&Value::from(key.as_str())));
        text.push_str(": ");
        write_value(text, value);
    }
    text.push('}');
}

fn write_value(text: &mut String, value: &Json) {
    match value {
        Json::Object(entries) => write_mapping(text, entries),
        Json::Array(items) => {
            text.push('[');
            for (position, item) in items.iter().enumerate() {
                text.push_str(if position == 0 { "" } else { ", " });
                write_value(text, item);
            }
            text.push(']');
        }
        leaf => text.push_str(&template::repr(
            &template::to_str(&template::from_json(leaf)).into(),
        )),
    }
}

fn sorted(entries: &Settings) -> Vec<(&String, &Json)> {
    let mut entries: Vec<_> = entries.iter().collect();
    entries.sort_by_key(|(key, _)| *key);
    entries
}

fn md5(text: &str) -> String {
    hex::encode(Md5::digest(text))
}

/// What dbt's manifest shows as the test's code. It is never rendered.
fn code(test: &GenericTest, settings: &[Setting]) -> String {
    let namespace = test
        .namespace
        .as_ref()
        .map(|name| format!("{name}."))
        .unwrap_or_default();
    let call = format!(
        "{{{{ {namespace}test_{}(**_dbt_generic_test_kwargs) }}}}",
        test.name
    );
    if settings.is_empty() {
        return call;
    }
    let argument = |setting: &Setting| match &setting.value {
        Json::String(text) => format!("{}=\"{}\"", setting.key, text.replace('"', "\\\"")),
        other => format!(
            "{}={}",
            setting.key,
            template::repr(&template::from_json(other))
        ),
    };
    let mut settings: Vec<&Setting> = settings.iter().collect();
    settings.sort_by_key(|setting| {
        CONFIG_KEYS
            .iter()
            .position(|key| *key == setting.key)
            .unwrap_or(usize::MAX)
    });
    let arguments: Vec<String> = settings.into_iter().map(argument).collect();
    format!("{call}{{{{ config({}) }}}}", arguments.join(","))
}
