//! The part of a selector that tests each node by itself, such as `tag:daily`.

use fixedbitset::FixedBitSet;
use serde_json::Value as Json;

use super::path::{PathMatcher, paths_of};
use super::pattern::{Pattern, QualifiedName};
use crate::diagnostic::{Code, Diagnostic, Result, near_match};
use crate::manifest::{Kind, Manifest, Node};

const METHODS: [&str; 10] = [
    "fqn",
    "tag",
    "path",
    "file",
    "source",
    "package",
    "config",
    "resource_type",
    "test_type",
    "test_name",
];
const UNSUPPORTED_METHODS: [&str; 11] = [
    "access",
    "exposure",
    "group",
    "metric",
    "result",
    "saved_query",
    "semantic_model",
    "source_status",
    "state",
    "unit_test",
    "version",
];
/// All of dbt's, so that a job can exclude a kind of node that the project does not have.
const RESOURCE_TYPES: [&str; 19] = [
    "model",
    "seed",
    "test",
    "source",
    "snapshot",
    "analysis",
    "operation",
    "exposure",
    "metric",
    "group",
    "saved_query",
    "semantic_model",
    "unit_test",
    "function",
    "fixture",
    "macro",
    "doc",
    "rpc",
    "sql_operation",
];
const TEST_TYPES: [&str; 5] = ["generic", "singular", "data", "unit", "schema"];

#[derive(Debug, Clone)]
pub(super) struct Method {
    rule: Rule,
    value: String,
}

#[derive(Debug, Clone)]
enum Rule {
    Fqn(QualifiedName),
    Tag(Pattern),
    Path,
    File(Pattern),
    Source {
        package: Pattern,
        source: Pattern,
        table: Pattern,
    },
    Package(Pattern),
    Config {
        key: String,
        nested: Vec<String>,
    },
    ResourceType,
    TestType {
        generic: bool,
        singular: bool,
    },
    TestName(Pattern),
}

impl Method {
    /// Without a `name`, the value's form decides.
    pub(super) fn parse(name: Option<&str>, value: &str) -> Result<Self> {
        let mut parts = name.unwrap_or_else(|| default_method(value)).split('.');
        let rule = match parts.next().unwrap_or_default() {
            "fqn" => Rule::Fqn(QualifiedName::new(value)),
            "tag" => Rule::Tag(Pattern::new(value)),
            "path" => Rule::Path,
            "file" => Rule::File(Pattern::new(value)),
            "source" => source_rule(value)?,
            "package" => Rule::Package(Pattern::new(value)),
            "config" => config_rule(parts)?,
            "resource_type" if RESOURCE_TYPES.contains(&value) => Rule::ResourceType,
            "resource_type" => return Err(unknown("resource type", value, &RESOURCE_TYPES).into()),
            "test_type" if TEST_TYPES.contains(&value) => Rule::TestType {
                generic: matches!(value, "generic" | "schema" | "data"),
                singular: matches!(value, "singular" | "data"),
            },
            "test_type" => return Err(unknown("test type", value, &TEST_TYPES).into()),
            "test_name" => Rule::TestName(Pattern::new(value)),
            other if UNSUPPORTED_METHODS.contains(&other) => {
                let message = format!("the selection method '{other}' is not supported");
                return Err(Diagnostic::new(Code::Unsupported, message)
                    .with_hint(one_of(&METHODS))
                    .into());
            }
            other => return Err(unknown("selection method", other, &METHODS).into()),
        };
        Ok(Self {
            rule,
            value: value.to_owned(),
        })
    }

    pub(super) fn find(&self, manifest: &Manifest) -> FixedBitSet {
        let value = self.value.as_str();
        match &self.rule {
            Rule::Fqn(name) => {
                let mut scratch = String::new();
                matching(manifest, |node| {
                    !matches!(node.kind, Kind::Source(_)) && name.matches(&node.fqn, &mut scratch)
                })
            }
            Rule::Tag(tag) => matching(manifest, |node| {
                node.tags.iter().any(|own| tag.matches(own))
            }),
            Rule::Path if value.is_empty() => matching(manifest, |_| false),
            Rule::Path => {
                let path = PathMatcher::new(value, manifest);
                matching(manifest, |node| path.matches(node))
            }
            Rule::File(file) => matching(manifest, |node| {
                let name = file_name(node);
                file.matches(name)
                    || name
                        .rsplit_once('.')
                        .is_some_and(|(stem, _)| file.matches(stem))
            }),
            Rule::Source {
                package,
                source,
                table,
            } => matching(manifest, |node| {
                matches!(&node.kind, Kind::Source(own) if source.matches(&own.source_name))
                    && package.matches(node.package())
                    && table.matches(&node.name)
            }),
            Rule::Package(_) if value == "this" => {
                matching(manifest, |node| node.package() == manifest.root.name)
            }
            Rule::Package(package) => matching(manifest, |node| package.matches(node.package())),
            Rule::Config { key, nested } => matching(manifest, |node| {
                config_values(node, key, nested)
                    .iter()
                    .any(|own| config_is(own, key, value))
            }),
            Rule::ResourceType => matching(manifest, |node| node.resource_type().name() == value),
            Rule::TestType { generic, singular } => matching(manifest, |node| match node.kind {
                Kind::GenericTest(_) => *generic,
                Kind::SingularTest => *singular,
                _ => false,
            }),
            Rule::TestName(name) => matching(manifest, |node| {
                test_name(node).is_some_and(|own| name.matches(own))
            }),
        }
    }

    /// What to try, for a method that found nothing.
    pub(super) fn hint(&self, manifest: &Manifest) -> Option<String> {
        let value = self.value.as_str();
        if matches!(self.rule, Rule::Fqn(_))
            && manifest.disabled.iter().any(|node| *node.name == *value)
        {
            return Some(format!("'{value}' is disabled"));
        }
        let mut known: Vec<String> = Vec::new();
        for node in &manifest.nodes {
            self.add_values_for(node, &mut known);
        }
        known.sort_unstable();
        known.dedup();
        let near = near_match(value, known.iter().map(String::as_str))?;
        Some(format!("did you mean '{near}'?"))
    }

    /// Adds values with which this method would find `node`.
    fn add_values_for(&self, node: &Node, known: &mut Vec<String>) {
        match (&self.rule, &node.kind) {
            (Rule::Source { .. }, Kind::Source(source)) => {
                known.push(source.source_name.to_string());
                known.push(format!("{}.{}", source.source_name, node.name));
            }
            (Rule::Fqn(_), Kind::Source(_))
            | (Rule::Source { .. } | Rule::ResourceType | Rule::TestType { .. }, _) => {}
            (Rule::Fqn(_), _) => {
                known.push(node.name.to_string());
                known.extend(node.fqn.iter().take(2).cloned());
            }
            (Rule::Tag(_), _) => known.extend_from_slice(&node.tags),
            (Rule::Path, _) => {
                known.extend(paths_of(node, |origin| &origin.path).map(String::from))
            }
            (Rule::File(_), _) => known.push(file_name(node).to_owned()),
            (Rule::Package(_), _) => known.push(node.package().to_owned()),
            (Rule::Config { key, nested }, _) => {
                let values = config_values(node, key, nested).iter();
                known.extend(values.filter_map(Json::as_str).map(String::from));
            }
            (Rule::TestName(_), _) => known.extend(test_name(node).map(String::from)),
        }
    }
}

fn matching(manifest: &Manifest, mut accepts: impl FnMut(&Node) -> bool) -> FixedBitSet {
    let mut found = FixedBitSet::with_capacity(manifest.nodes.len());
    found.extend((0..manifest.nodes.len()).filter(|&index| accepts(&manifest.nodes[index])));
    found
}

fn default_method(value: &str) -> &'static str {
    let extension = value
        .rsplit_once('.')
        .map(|(_, extension)| extension.to_lowercase());
    match extension.as_deref() {
        _ if value.contains(std::path::is_separator) => "path",
        Some("sql" | "py" | "csv") => "file",
        _ => "fqn",
    }
}

fn source_rule(value: &str) -> Result<Rule> {
    let [package, source, table] = match value.split('.').collect::<Vec<_>>()[..] {
        [source] => ["*", source, "*"],
        [source, table] => ["*", source, table],
        [package, source, table] => [package, source, table],
        _ => {
            let problem = Diagnostic::new(
                Code::InvalidSelector,
                format!("'source:{value}' has too many parts"),
            );
            return Err(problem
                .with_hint("write source, source.table or package.source.table")
                .into());
        }
    }
    .map(Pattern::new);
    Ok(Rule::Source {
        package,
        source,
        table,
    })
}

fn config_rule<'a>(mut keys: impl Iterator<Item = &'a str>) -> Result<Rule> {
    let Some(key) = keys.next() else {
        let problem = Diagnostic::new(
            Code::InvalidSelector,
            "the selection method 'config' needs a key",
        );
        return Err(problem
            .with_hint("write it as in config.materialized:table")
            .into());
    };
    Ok(Rule::Config {
        key: key.to_owned(),
        nested: keys.map(String::from).collect(),
    })
}

/// The items of a list, or the one value.
fn config_values<'a>(node: &'a Node, key: &str, nested: &[String]) -> &'a [Json] {
    let descend = |top: &'a Json| nested.iter().try_fold(top, |value, key| value.get(key));
    match node.config.get(key).and_then(descend) {
        Some(Json::Array(items)) => items,
        Some(value) => std::slice::from_ref(value),
        None => &[],
    }
}

fn config_is(own: &Json, key: &str, wanted: &str) -> bool {
    match own {
        Json::String(own) if key == "severity" => own.eq_ignore_ascii_case(wanted),
        Json::String(own) => own == wanted,
        Json::Bool(own) => wanted.eq_ignore_ascii_case(if *own { "true" } else { "false" }),
        _ => false,
    }
}

fn file_name(node: &Node) -> &str {
    node.origin.path.rsplit('/').next().unwrap_or_default()
}

fn test_name(node: &Node) -> Option<&str> {
    match &node.kind {
        Kind::GenericTest(test) => Some(&test.name),
        _ => None,
    }
}

fn unknown(what: &str, name: &str, known: &[&str]) -> Diagnostic {
    let problem = Diagnostic::new(
        Code::InvalidSelector,
        format!("there is no {what} '{name}'"),
    );
    problem.with_near_match(name, known.iter().copied(), &one_of(known))
}

fn one_of(known: &[&str]) -> String {
    format!("use one of {}", known.join(", "))
}
