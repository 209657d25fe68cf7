//! A loaded project: typed nodes, their configs, and how they refer to each other.

pub(crate) mod artifact;
mod codeowners;
mod config;
mod config_history;
mod config_rules;
mod config_upkeep;
mod dashboard;
mod interface;
mod macros;
mod monitors;
mod node;
mod online;
mod owners;
mod policy;
mod properties;
mod repository;
mod resolve;
mod schedule;
pub(crate) mod state;
mod unit_test;

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

pub(crate) use config::{
    Config, HookTime, Materialization, OnSchemaChange, Settings, Severity, Strategy, key_parts,
};
pub(crate) use config_history::{
    BatchSize, CheckColumns, Freshness, HardDeletes, Microbatch, SnapshotColumns, SnapshotStrategy,
    Threshold, instant,
};
pub(crate) use config_upkeep::{Bucket, ChangedKeys, ChangesFrom, Lookback, PLACED_CONFIGS};
pub(crate) use dashboard::{Dashboard, DashboardField, Dashboards, FieldRead};
pub(crate) use macros::{BUILT_IN, BUILT_IN_PATH, DocBlock, MacroDefinition, Macros};
pub(crate) use monitors::Monitors;
pub use node::ResourceType;
pub(crate) use node::{
    GenericTest, Kind, Language, Location, Node, NodeId, Origin, Package, Source, Version,
};
pub(crate) use online::{EnrichPolicy, EventPolicy, Online, StorePolicy};
pub(crate) use owners::Owners;
pub use policy::AlertSeverity;
pub(crate) use policy::{AlertPolicy, ChannelPolicy, Late, OneOrMore, Policy, Route};
#[cfg(feature = "alerts")]
pub(crate) use policy::{MailPolicy, MailSecurity};
pub(crate) use properties::{
    ColumnProperties, Constraint, ConstraintKind, Group, MacroProperties, Properties,
};
pub(crate) use repository::Repository;
pub(crate) use resolve::{Names, Reference, Target, find_doc};
pub(crate) use schedule::{Deadline, Schedule, length};
pub(crate) use unit_test::{Fixture, Given, GivenInput, Overrides, UnitTest};

/// The position of an enabled node in `Manifest::nodes`.
pub(crate) type NodeIndex = usize;

/// The comment that every statement carries.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct QueryComment {
    pub(crate) template: String,
    pub(crate) append: bool,
}

/// Every node of a project and its packages, with references resolved.
#[derive(Debug)]
pub(crate) struct Manifest {
    pub(crate) root: Arc<Package>,
    /// The enabled nodes. Unchanged ones are shared between reloads.
    pub(crate) nodes: Vec<Arc<Node>>,
    /// What each of `nodes` refers to, without repeats: sources first, as dbt lists them.
    pub(crate) parents: Arc<Vec<Vec<NodeIndex>>>,
    pub(crate) disabled: Vec<Arc<Node>>,
    /// Tests that are disabled because something they refer to is disabled or missing, with the
    /// parents that they do have. dbt lists them among the nodes of manifest.json.
    pub(crate) stranded_tests: Vec<(Arc<Node>, Vec<NodeIndex>)>,
    pub(crate) groups: Vec<Arc<Group>>,
    pub(crate) dashboards: Dashboards,
    pub(crate) macro_properties: Vec<Arc<MacroProperties>>,
    /// selectors.yml, as manifest.json has it.
    pub(crate) selectors: Settings,
    pub(crate) macros: Arc<Macros>,
    pub(crate) docs: Arc<Vec<DocBlock>>,
    pub(crate) names: Arc<Names>,
    pub(crate) by_id: Arc<OnceLock<HashMap<NodeId, NodeIndex>>>,
    pub(crate) tested_keys: OnceLock<artifact::TestedKeys>,
}

impl Manifest {
    /// The same graph, of other nodes with the same ids and references.
    pub(crate) fn with_nodes(&self, nodes: Vec<Arc<Node>>) -> Self {
        Self {
            nodes,
            root: Arc::clone(&self.root),
            parents: Arc::clone(&self.parents),
            disabled: self.disabled.clone(),
            stranded_tests: self.stranded_tests.clone(),
            groups: self.groups.clone(),
            dashboards: self.dashboards.clone(),
            macro_properties: self.macro_properties.clone(),
            selectors: self.selectors.clone(),
            macros: Arc::clone(&self.macros),
            docs: Arc::clone(&self.docs),
            names: Arc::clone(&self.names),
            by_id: Arc::clone(&self.by_id),
            tested_keys: OnceLock::new(),
        }
    }

    pub(crate) fn find(&self, id: &str) -> Option<NodeIndex> {
        let index = || {
            self.nodes
                .iter()
                .map(|node| node.id.clone())
                .zip(0..)
                .collect()
        };
        self.by_id.get_or_init(index).get(id).copied()
    }

    /// The node that `target` means in a template of `package`.
    pub(crate) fn resolve(&self, target: &Target, package: &str) -> Option<NodeIndex> {
        self.names.resolve(&self.nodes, target, package).ok()
    }

    /// A generic test belongs to the group of what it tests.
    pub(crate) fn group_of<'a>(&'a self, node: &'a Node) -> Option<&'a str> {
        let attached = self.attached_node(node).map(|index| &*self.nodes[index]);
        attached.unwrap_or(node).config.explicit("group")?.as_str()
    }

    /// The model or seed in whose properties a generic test stands.
    pub(crate) fn attached_node(&self, test: &Node) -> Option<NodeIndex> {
        match &test.kind {
            Kind::GenericTest(generic) if matches!(generic.subject, Target::Ref { .. }) => {
                self.resolve(&generic.subject, &test.origin.package.name)
            }
            _ => None,
        }
    }
}
