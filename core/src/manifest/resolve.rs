//! Which node a `ref` or a `source` names, and which block a `doc` does.

use std::fmt;
use std::sync::Arc;

use foldhash::HashMap;

use super::{DocBlock, Kind, Node, NodeIndex};

/// The arguments of a `ref`, a `source` or a `metric`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Target {
    Ref {
        package: Option<String>,
        name: String,
        /// As written: dbt keeps `2` and `"2"` apart in test names and artifacts.
        version: Option<Box<serde_json::Value>>,
    },
    Source {
        source: String,
        table: String,
    },
    Metric {
        name: String,
    },
    /// The semantic model that has this measure.
    Measure {
        name: String,
    },
}

impl Target {
    pub(crate) fn named(name: &str) -> Self {
        Self::Ref {
            package: None,
            name: name.to_owned(),
            version: None,
        }
    }

    /// The name of the model or of the source's table.
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Ref { name, .. }
            | Self::Source { table: name, .. }
            | Self::Metric { name }
            | Self::Measure { name } => name,
        }
    }

    pub(crate) fn matches(&self, node: &Node) -> bool {
        match (self, &node.kind) {
            (Self::Source { source, table }, Kind::Source(found)) => {
                *found.source_name == *source && *node.name == *table
            }
            (Self::Metric { name }, Kind::Metric) => *node.name == *name,
            (Self::Measure { name }, Kind::SemanticModel) => measures(node).any(|it| it == name),
            (Self::Source { .. } | Self::Metric { .. } | Self::Measure { .. }, _) => false,
            (
                Self::Ref {
                    package,
                    name,
                    version,
                },
                _,
            ) => {
                let in_package = package
                    .as_ref()
                    .is_none_or(|package| package == node.package());
                let is_version = match (version, &node.version) {
                    (Some(wanted), Some(own)) => own.is(wanted),
                    (None, Some(own)) => own.is_latest(),
                    (wanted, None) => wanted.is_none(),
                };
                node.is_refable() && *node.name == *name && in_package && is_version
            }
        }
    }
}

fn measures(semantic_model: &Node) -> impl Iterator<Item = &str> {
    let measures = semantic_model
        .detail("measures")
        .and_then(|it| it.as_array());
    measures
        .into_iter()
        .flatten()
        .filter_map(|it| it["name"].as_str())
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Source { source, table } => write!(f, "source('{source}', '{table}')"),
            Self::Metric { name } => write!(f, "metric('{name}')"),
            Self::Measure { name } => write!(f, "the measure '{name}'"),
            Self::Ref {
                package,
                name,
                version,
            } => {
                f.write_str("ref(")?;
                if let Some(package) = package {
                    write!(f, "'{package}', ")?;
                }
                write!(f, "'{name}'")?;
                match version.as_deref() {
                    Some(serde_json::Value::String(version)) => write!(f, ", version='{version}')"),
                    Some(version) => write!(f, ", version='{version}')"),
                    None => f.write_str(")"),
                }
            }
        }
    }
}

/// One call of `ref` or `source`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Reference {
    pub(crate) target: Target,
    /// In the file of the node that makes it.
    pub(crate) line: usize,
}

/// The nodes that can be referred to, by name.
#[derive(Debug)]
pub(crate) struct Names {
    root_package: String,
    /// Whether a package finds its own node before the root project's.
    own_first: bool,
    by_name: HashMap<Arc<str>, Vec<NodeIndex>>,
}

impl Names {
    pub(crate) fn new(nodes: &[Arc<Node>], root_package: &str, own_first: bool) -> Self {
        let mut by_name: HashMap<Arc<str>, Vec<NodeIndex>> = HashMap::default();
        by_name.reserve(nodes.len() / 2);
        for (index, node) in nodes.iter().enumerate() {
            if node.is_refable() || matches!(node.kind, Kind::Source(_) | Kind::Metric) {
                by_name
                    .entry(Arc::clone(&node.name))
                    .or_default()
                    .push(index);
            }
            if matches!(node.kind, Kind::SemanticModel) {
                for measure in measures(node) {
                    by_name.entry(measure.into()).or_default().push(index);
                }
            }
        }
        Self {
            root_package: root_package.to_owned(),
            own_first,
            by_name,
        }
    }

    pub(crate) fn named(&self, name: &str) -> &[NodeIndex] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// Looks in the root project, then in the asking `package`, then in the others.
    /// The error holds the candidates: none, or several that are equally good.
    pub(crate) fn resolve(
        &self,
        nodes: &[Arc<Node>],
        target: &Target,
        package: &str,
    ) -> Result<NodeIndex, Vec<NodeIndex>> {
        let named = self.named(target.name());
        let matching = || {
            named
                .iter()
                .copied()
                .filter(|&index| target.matches(&nodes[index]))
        };
        let order = match self.own_first {
            true => [package, &self.root_package],
            false => [&self.root_package, package],
        };
        for preferred in order {
            if let Some(index) = matching().find(|&index| nodes[index].package() == preferred) {
                return Ok(index);
            }
        }
        let candidates: Vec<NodeIndex> = matching().collect();
        match candidates[..] {
            [only] => Ok(only),
            _ => Err(candidates),
        }
    }
}

/// `docs` is sorted by name. Without a `package`, the blocks of `preferred` come first, in order.
pub(crate) fn find_doc<'a>(
    docs: &'a [DocBlock],
    package: Option<&str>,
    name: &str,
    preferred: [&str; 2],
) -> Option<&'a DocBlock> {
    let named = docs[docs.partition_point(|block| *block.name < *name)..].iter();
    named
        .take_while(|block| block.name == name)
        .filter(|block| package.is_none_or(|package| block.origin.package.name == package))
        .min_by_key(|block| preferred.map(|it| block.origin.package.name != it))
}
