//! What the calls of a `Project` give back, apart from runs.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::diagnostic::Diagnostic;
use crate::manifest::{self, Kind, NodeIndex, ResourceType};
use crate::parse::Loaded;

/// A model, seed, snapshot, test, source or other resource.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Node {
    /// dbt's `unique_id`.
    pub id: String,
    /// The name that `ref` takes; for a source, that of its table.
    pub name: String,
    /// What it is.
    #[serde(rename = "type")]
    pub resource_type: ResourceType,
    /// The project or package that defines it.
    pub package: String,
    /// Its file, from the project's folder.
    pub path: String,
    /// A selector for it, as `ls` prints it.
    pub selector: String,
    /// From its properties.
    pub description: String,
    /// From its config.
    pub tags: Vec<String>,
    /// Every config, with defaults filled in.
    pub config: serde_json::Map<String, serde_json::Value>,
    /// The columns that its properties describe.
    pub columns: Vec<Column>,
    /// Its table or view, as SQL. Tests and ephemeral models have none.
    pub relation: Option<String>,
    /// The ids of what it refers to.
    pub depends_on: Vec<String>,
}

/// A column of a node or of a query's result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Column {
    /// The column's name.
    pub name: String,
    /// Its type, where known.
    pub data_type: Option<String>,
    /// From the node's properties.
    pub description: String,
}

impl Node {
    pub(super) fn new(loaded: &Loaded, index: NodeIndex) -> Self {
        let (manifest, secrets) = (&loaded.manifest, &loaded.environment.foundation.secrets);
        let node = &manifest.nodes[index];
        let columns = node
            .properties
            .iter()
            .flat_map(|properties| &properties.columns);
        let parents = manifest.parents[index].iter();
        Self {
            id: node.id.to_string(),
            name: node.name.to_string(),
            resource_type: node.resource_type(),
            package: node.package().to_owned(),
            path: node.origin.path.to_string(),
            selector: match &node.kind {
                Kind::Source(source) => {
                    format!(
                        "source:{}.{}.{}",
                        node.package(),
                        source.source_name,
                        node.name
                    )
                }
                _ if node.has_body() => node.fqn.join("."),
                // The id ends with a unit test's version.
                _ => node.id.as_str().replacen('.', ":", 1),
            },
            description: node.description().to_owned(),
            tags: node.tags.clone(),
            config: secrets.mask_settings(node.config.entries()),
            columns: columns.map(Column::described).collect(),
            relation: node.has_relation().then(|| node.relation.to_string()),
            depends_on: parents
                .map(|&parent| manifest.nodes[parent].id.to_string())
                .collect(),
        }
    }
}

impl Column {
    fn described(column: &manifest::ColumnProperties) -> Self {
        Self {
            name: column.name.clone(),
            data_type: column.data_type.clone(),
            description: column.description.clone(),
        }
    }
}

/// Selected nodes and the dependencies among them.
///
/// Where a path between two of them leads only through nodes that were not selected, they are
/// joined by an edge, so the graph is safe to schedule from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Graph {
    /// The nodes, by id.
    pub nodes: BTreeMap<String, Node>,
    /// Their ids, each after all of its parents.
    pub order: Vec<String>,
    /// Pairs of a parent's and a child's id.
    pub edges: Vec<(String, String)>,
    /// For each id, the ids that it depends on.
    pub parents: BTreeMap<String, Vec<String>>,
    /// For each id, the ids that depend on it.
    pub children: BTreeMap<String, Vec<String>>,
}

/// What a project holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ParseResult {
    /// The project's name.
    pub name: String,
    /// The name of the profile's target.
    pub target: String,
    /// How many enabled nodes there are of each resource type.
    pub counts: BTreeMap<String, usize>,
    /// What is probably wrong, and did not stop the load.
    pub warnings: Vec<Diagnostic>,
    /// Where manifest.json was written, if it was.
    pub manifest_path: Option<PathBuf>,
}

/// A node's SQL, with its Jinja rendered and its ephemeral parents written in.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Compiled {
    /// The node's `unique_id`.
    pub id: String,
    /// The node's name.
    pub name: String,
    /// What the node is.
    #[serde(rename = "type")]
    pub resource_type: ResourceType,
    /// The node's file, from the project's folder.
    pub path: String,
    /// The SQL.
    pub sql: String,
}

/// The first rows that a node gives, for people to look at. `query` gives exact Arrow data.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Preview {
    /// The node's `unique_id`.
    pub id: String,
    /// The node's name.
    pub name: String,
    /// The compiled SQL, without the limit.
    pub sql: String,
    /// The result's columns.
    pub columns: Vec<Column>,
    /// The rows. A value that JSON cannot hold exactly is text.
    pub rows: Vec<Vec<serde_json::Value>>,
}

/// What became of a `run_operation`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct OperationResult {
    /// The macro ran to its end.
    pub success: bool,
    /// The caller cancelled the call, or its timeout passed.
    pub cancelled: bool,
    /// What the macro returned, or else the text that it wrote.
    pub value: serde_json::Value,
    /// Why it failed.
    pub error: Option<Diagnostic>,
    /// The id that templates and artifacts saw.
    pub invocation_id: String,
    /// How long it took.
    pub seconds: f64,
}

/// Whether a project is ready to run, step by step.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DebugResult {
    /// Every step passed.
    pub success: bool,
    /// The steps, up to the first that failed.
    pub steps: Vec<DebugStep>,
}

/// One thing that `debug` tried.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DebugStep {
    /// `project`, `profile` or `connection`.
    pub name: String,
    /// What it found.
    pub detail: String,
    /// Why it failed. Empty if it passed.
    pub errors: Vec<Diagnostic>,
}

/// The files and folders that `init` made or `clean` removed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ChangedPaths {
    /// The project's folder.
    pub folder: PathBuf,
    /// The paths, from that folder.
    pub paths: Vec<String>,
}
