//! The part of a selector that tests each node by itself, such as `tag:daily`.

use fixedbitset::FixedBitSet;
use serde_json::Value as Json;

use super::path::{PathMatcher, paths_of};
use super::rule::Rule;
use super::{Changes, Earlier};
use crate::diagnostic::{Result, near_match};
use crate::manifest::{Kind, Manifest, Node, Version};

#[derive(Debug, Clone)]
pub(crate) struct Method {
    rule: Rule,
    value: String,
}

impl Method {
    pub(super) fn parse(name: Option<&str>, value: &str) -> Result<Self> {
        Ok(Self {
            rule: Rule::parse(name, value)?,
            value: value.to_owned(),
        })
    }

    pub(super) fn find(
        &self,
        manifest: &Manifest,
        earlier: &dyn Earlier,
        changes: Changes,
    ) -> Result<FixedBitSet> {
        let value = self.value.as_str();
        Ok(match &self.rule {
            Rule::Fqn(name) => {
                let mut scratch = String::new();
                matching(manifest, |node| {
                    !matches!(node.kind, Kind::Source(_))
                        && name.matches(&node.fqn, is_versioned(node), &mut scratch)
                })
            }
            Rule::Path if !value.is_empty() => {
                let path = PathMatcher::new(value, manifest);
                matching(manifest, |node| path.matches(node))
            }
            Rule::Package(_) if value == "this" => {
                matching(manifest, |node| node.package() == manifest.root.name)
            }
            Rule::State(comparison) => comparison.find(manifest, earlier.manifest()?),
            Rule::Changed => with_ids(manifest, &changes(value)?),
            Rule::Result => with_ids(manifest, &earlier.with_status(value)?),
            Rule::SourceStatus => with_ids(manifest, &earlier.fresher_sources()?),
            _ => matching(manifest, |node| self.accepts(node)),
        })
    }

    /// For the rules that need nothing but the node.
    fn accepts(&self, node: &Node) -> bool {
        let value = self.value.as_str();
        match (&self.rule, &node.kind) {
            (Rule::Tag(tag), _) => node.tags.iter().any(|own| tag.matches(own)),
            (Rule::File(file), _) => {
                let name = file_name(node);
                let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
                file.matches(name) || file.matches(stem)
            }
            (
                Rule::Source {
                    package,
                    source,
                    table,
                },
                Kind::Source(own),
            ) => {
                source.matches(&own.source_name)
                    && package.matches(node.package())
                    && table.matches(&node.name)
            }
            (
                Rule::Member {
                    kind,
                    package,
                    name,
                },
                _,
            ) => {
                node.resource_type() == *kind
                    && package.matches(node.package())
                    && name.matches(&node.name)
            }
            (Rule::Package(package), _) => package.matches(node.package()),
            (Rule::Config { key, nested }, kind) => {
                let mut values = config_values(node, key, nested).iter();
                (node.has_body() || matches!(kind, Kind::Source(_)))
                    && values.any(|own| config_is(own, key, value))
            }
            (Rule::RunSchedule(cron), _) => node.schedule().is_some_and(|it| it.cron == *cron),
            (Rule::ResourceType, _) => node.resource_type().name() == value,
            (Rule::TestType, Kind::GenericTest(_)) => {
                matches!(value, "generic" | "schema" | "data")
            }
            (Rule::TestType, Kind::SingularTest) => matches!(value, "singular" | "data"),
            (Rule::TestType, Kind::UnitTest(_)) => value == "unit",
            (Rule::TestName(name), _) => test_name(node).is_some_and(|own| name.matches(own)),
            (Rule::Group(name), _) => group(node).is_some_and(|own| name.matches(own)),
            (Rule::Access, Kind::Model) => node.config.text("access") == Some(value),
            (Rule::Version, Kind::Model) => node.version.as_deref().map_or("none", age) == value,
            _ => false,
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
            (Rule::Fqn(_), Kind::Source(_)) => {}
            (Rule::Member { kind, .. }, _) if node.resource_type() == *kind => {
                known.push(node.name.to_string());
            }
            (Rule::Group(_), _) => known.extend(group(node).map(String::from)),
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
            _ => {}
        }
    }
}

fn matching(manifest: &Manifest, mut accepts: impl FnMut(&Node) -> bool) -> FixedBitSet {
    let mut found = FixedBitSet::with_capacity(manifest.nodes.len());
    found.extend((0..manifest.nodes.len()).filter(|&index| accepts(&manifest.nodes[index])));
    found
}

fn with_ids(manifest: &Manifest, ids: &[String]) -> FixedBitSet {
    let mut found = FixedBitSet::with_capacity(manifest.nodes.len());
    found.extend(ids.iter().filter_map(|id| manifest.find(id)));
    found
}

/// Whether its fqn ends with a version.
fn is_versioned(node: &Node) -> bool {
    matches!(node.kind, Kind::Model) && node.version.is_some()
}

/// Versions compare as numbers if both are numbers, and else as text.
fn age(version: &Version) -> &'static str {
    let [own, latest] = [&version.version, &version.latest].map(Version::text);
    let is_later = match (own.parse::<f64>(), latest.parse::<f64>()) {
        (Ok(own), Ok(latest)) => own > latest,
        _ => own > latest,
    };
    match version.is_latest() {
        true => "latest",
        false if is_later => "prerelease",
        false => "old",
    }
}

fn group(node: &Node) -> Option<&str> {
    let can_have_one = node.has_body() || matches!(node.kind, Kind::Metric);
    node.config.text("group").filter(|_| can_have_one)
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
        Kind::UnitTest(_) => Some(&node.name),
        _ => None,
    }
}
