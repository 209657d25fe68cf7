//! One node of the graph: a model, a test, a source, an exposure and so on.

use std::borrow::Borrow;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Config, HookTime, Materialization, Properties, Reference, Settings, Target, UnitTest};
use crate::diagnostic::{Diagnostic, Error, Result};
use crate::warehouse::Relation;
use crate::yaml::text_of;

/// dbt's `unique_id`, such as `model.bank.accounts`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub(crate) struct NodeId(Arc<str>);

impl NodeId {
    pub(crate) fn new(resource_type: ResourceType, package: &str, name: &str) -> Self {
        Self([resource_type.name(), package, name].join(".").into())
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for NodeId {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What a node is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ResourceType {
    /// A query that is built as a table or a view.
    Model,
    /// A CSV file that is loaded as a table.
    Seed,
    /// A query that returns the rows which break a rule.
    Test,
    /// A table that something else loads.
    Source,
    /// Code that runs by itself: a query given to a call, or a hook.
    Operation,
    /// A query whose rows are kept with their history.
    Snapshot,
    /// A query that is compiled and never run.
    Analysis,
    /// Made-up inputs for a model, and the rows that it must then return.
    UnitTest,
    /// A use of models outside the project, such as a dashboard.
    Exposure,
    /// A metric of the semantic layer.
    Metric,
    /// The entities, dimensions and measures of a model.
    SemanticModel,
    /// A named query of metrics.
    SavedQuery,
}

impl ResourceType {
    /// dbt's name for it, as in `resource_type:model`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Seed => "seed",
            Self::Test => "test",
            Self::Source => "source",
            Self::Operation => "operation",
            Self::Snapshot => "snapshot",
            Self::Analysis => "analysis",
            Self::UnitTest => "unit_test",
            Self::Exposure => "exposure",
            Self::Metric => "metric",
            Self::SemanticModel => "semantic_model",
            Self::SavedQuery => "saved_query",
        }
    }

    /// The part of manifest.json, and of `graph`, that holds such nodes.
    pub(crate) fn section(self) -> &'static str {
        match self {
            Self::Source => "sources",
            Self::UnitTest => "unit_tests",
            Self::Exposure => "exposures",
            Self::Metric => "metrics",
            Self::SemanticModel => "semantic_models",
            Self::SavedQuery => "saved_queries",
            _ => "nodes",
        }
    }
}

/// The root project, or a package that it has installed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) folder: PathBuf,
    /// Leads from the root project's folder to this one: empty, or `dbt_packages/audit/`.
    pub(crate) prefix: String,
}

/// The file that defines something.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Origin {
    pub(crate) package: Arc<Package>,
    /// From the root project's folder, with `/` between folders. Diagnostics show this.
    pub(crate) path: Arc<str>,
    /// The whole file. Empty for a seed that is on disk, which is read when it is loaded.
    pub(crate) text: Arc<str>,
    /// Where the definition starts.
    pub(crate) line: usize,
}

impl Origin {
    /// From its own package's folder: dbt's `original_file_path`.
    pub(crate) fn file(&self) -> &str {
        &self.path[self.package.prefix.len()..]
    }

    pub(crate) fn seed_bytes(&self) -> Result<Vec<u8>> {
        if !self.text.is_empty() {
            return Ok(self.text.as_bytes().to_vec());
        }
        let path = self.package.folder.join(self.file());
        std::fs::read(&path).map_err(|cause| Error::io("read", &path, &cause))
    }

    pub(crate) fn at_line(&self, line: usize) -> Self {
        Self {
            line,
            ..self.clone()
        }
    }

    /// Points a diagnostic at a line of this file.
    pub(crate) fn place(&self, diagnostic: Diagnostic, line: usize) -> Diagnostic {
        diagnostic.in_file(&*self.path).at_line(&self.text, line)
    }
}

/// Where a node is, or would be, in the warehouse.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Location {
    pub(crate) database: Option<String>,
    pub(crate) schema: String,
    pub(crate) alias: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Language {
    Sql,
    Python,
}

/// One version of a model. Each is a number or a text, as written.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Version {
    pub(crate) version: serde_json::Value,
    pub(crate) latest: serde_json::Value,
}

impl Version {
    /// `2` and `"2"` are one version.
    pub(crate) fn text(version: &serde_json::Value) -> String {
        text_of(version)
    }

    pub(crate) fn is(&self, version: &serde_json::Value) -> bool {
        Self::text(&self.version) == Self::text(version)
    }

    pub(crate) fn is_latest(&self) -> bool {
        self.is(&self.latest)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub(crate) id: NodeId,
    pub(crate) name: Arc<str>,
    pub(crate) kind: Kind,
    pub(crate) origin: Origin,
    /// dbt's `path`: from the folder of models, seeds or tests.
    pub(crate) path: String,
    pub(crate) fqn: Vec<String>,
    pub(crate) location: Location,
    /// `location`, quoted as the project or the source asks.
    pub(crate) relation: Relation,
    /// The template. It starts on `origin.line`, and is not trimmed.
    pub(crate) code: Arc<str>,
    pub(crate) language: Language,
    pub(crate) version: Option<Box<Version>>,
    pub(crate) config: Config,
    /// The config as written, before Jinja, so that it compares across targets.
    pub(crate) unrendered_config: Settings,
    /// Where each of `PLACED_CONFIGS` was set, in the order of the layers.
    pub(crate) config_origins: Vec<(&'static str, Origin)>,
    /// Those of the config, and for a test those of its column.
    pub(crate) tags: Vec<String>,
    pub(crate) properties: Option<Arc<Properties>>,
    /// Every call of `ref` and `source` that parsing saw, in order.
    pub(crate) references: Vec<Reference>,
    /// Those among `references` that `indirect_ref` made.
    pub(crate) indirect_references: Vec<Reference>,
    /// The ids of the macros that its template calls itself.
    pub(crate) macros: Vec<Arc<str>>,
}

/// What is particular to each kind of node.
#[derive(Debug, Clone)]
pub(crate) enum Kind {
    Model,
    Seed,
    SingularTest,
    GenericTest(Box<GenericTest>),
    Source(Box<Source>),
    /// A template that a caller gives. It is outside the graph.
    Operation,
    /// One entry of `on-run-start` (`Before`) or `on-run-end`, and its position in its project's list.
    RunHook {
        time: HookTime,
        index: usize,
    },
    Snapshot,
    Analysis,
    UnitTest(Box<UnitTest>),
    // The fields of these four are in `Node::detail`.
    Exposure,
    Metric,
    SemanticModel,
    SavedQuery,
}

/// One use of a test macro in a properties file.
#[derive(Debug, Clone)]
pub(crate) struct GenericTest {
    /// The macro's name, without `test_`.
    pub(crate) name: String,
    pub(crate) namespace: Option<String>,
    /// Not yet rendered. `model` and `column_name` are among them.
    pub(crate) arguments: Settings,
    pub(crate) column: Option<String>,
    /// What it tests.
    pub(crate) subject: Target,
    /// The entry that holds it, such as `models.orders`.
    pub(crate) file_key: String,
}

/// One table of a source.
#[derive(Debug, Clone)]
pub(crate) struct Source {
    pub(crate) source_name: Arc<str>,
    pub(crate) source_description: String,
    pub(crate) source_meta: Settings,
    pub(crate) loader: String,
    /// What the source and the table set of `database`, `schema`, `identifier` and `column`.
    pub(crate) quoting: Settings,
    /// dbt's manifest applies the project's `quoting` to a source, though `source()` does not.
    /// This is the name that results, where it differs, or the file that is read in its place.
    pub(crate) listed_as: Option<String>,
    pub(crate) external: Option<serde_json::Value>,
    pub(crate) unrendered_database: Option<String>,
    pub(crate) unrendered_schema: Option<String>,
}

impl Kind {
    pub(crate) fn resource_type(&self) -> ResourceType {
        match self {
            Self::Model => ResourceType::Model,
            Self::Seed => ResourceType::Seed,
            Self::SingularTest | Self::GenericTest(_) => ResourceType::Test,
            Self::Source(_) => ResourceType::Source,
            Self::Operation | Self::RunHook { .. } => ResourceType::Operation,
            Self::Snapshot => ResourceType::Snapshot,
            Self::Analysis => ResourceType::Analysis,
            Self::UnitTest(_) => ResourceType::UnitTest,
            Self::Exposure => ResourceType::Exposure,
            Self::Metric => ResourceType::Metric,
            Self::SemanticModel => ResourceType::SemanticModel,
            Self::SavedQuery => ResourceType::SavedQuery,
        }
    }
}

impl Node {
    pub(crate) fn resource_type(&self) -> ResourceType {
        self.kind.resource_type()
    }

    pub(crate) fn package(&self) -> &str {
        &self.origin.package.name
    }

    /// Its name, after that of its source if it has one. `changes_from` names it so.
    pub(crate) fn short_name(&self) -> String {
        match &self.kind {
            Kind::Source(source) => format!("{}.{}", source.source_name, self.name),
            _ => self.name.to_string(),
        }
    }

    /// A data test, and not a unit test.
    pub(crate) fn is_test(&self) -> bool {
        self.resource_type() == ResourceType::Test
    }

    /// A data test or a unit test.
    pub(crate) fn is_any_test(&self) -> bool {
        self.is_test() || matches!(self.kind, Kind::UnitTest(_))
    }

    /// Whether it is SQL or data, and so among the `nodes` of dbt's manifest.
    pub(crate) fn has_body(&self) -> bool {
        self.is_refable() || self.is_test() || matches!(self.kind, Kind::Analysis)
    }

    pub(crate) fn is_ephemeral(&self) -> bool {
        matches!(self.kind, Kind::Model) && self.config.materialized() == Materialization::Ephemeral
    }

    /// Whether `ref` can name it.
    pub(crate) fn is_refable(&self) -> bool {
        matches!(self.kind, Kind::Model | Kind::Seed | Kind::Snapshot)
    }

    /// Whether it stands for a table or a view.
    pub(crate) fn has_relation(&self) -> bool {
        match self.kind {
            Kind::Model => !self.is_ephemeral(),
            Kind::Seed | Kind::Snapshot | Kind::Source(_) => true,
            Kind::SingularTest | Kind::GenericTest(_) => self.config.store_failures() == Some(true),
            _ => false,
        }
    }

    /// A file with nothing in it. As in dbt, it is in the graph and is never run.
    pub(crate) fn is_empty(&self) -> bool {
        matches!(self.kind, Kind::Model | Kind::SingularTest) && self.code.trim().is_empty()
    }

    pub(crate) fn description(&self) -> &str {
        self.properties
            .as_ref()
            .map_or("", |properties| &properties.description)
    }

    /// One of `Properties::details`, unless it is null.
    pub(crate) fn detail(&self, key: &str) -> Option<&serde_json::Value> {
        let details = self.properties.as_ref()?.details.as_ref()?;
        details.get(key).filter(|value| !value.is_null())
    }

    /// Points a diagnostic at the start of this node's definition.
    pub(crate) fn place(&self, diagnostic: Diagnostic) -> Diagnostic {
        self.origin.place(diagnostic, self.origin.line)
    }
}
