//! What a properties file says about a node, apart from its config and tests.

use serde::{Deserialize, Serialize};

use super::{Origin, Settings, Target};

#[derive(Debug, Clone)]
pub(crate) struct Properties {
    /// The entry in the properties file.
    pub(crate) origin: Origin,
    pub(crate) description: String,
    pub(crate) columns: Vec<ColumnProperties>,
    pub(crate) constraints: Vec<Constraint>,
    /// What only one kind of node has, as manifest.json has it: an exposure's `owner`, a metric's
    /// `type_params`, a model's `deprecation_date`.
    pub(crate) details: Option<Box<Settings>>,
}

impl Properties {
    pub(crate) fn new(origin: Origin, description: String) -> Self {
        Self {
            origin,
            description,
            columns: Vec::new(),
            constraints: Vec::new(),
            details: None,
        }
    }

    /// The model's own, then those of its columns.
    pub(crate) fn all_constraints(&self) -> impl Iterator<Item = &Constraint> {
        let of_columns = self.columns.iter().flat_map(|column| &column.constraints);
        self.constraints.iter().chain(of_columns)
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct ColumnProperties {
    pub(crate) name: String,
    /// In the properties file.
    pub(crate) line: usize,
    pub(crate) description: String,
    pub(crate) data_type: Option<String>,
    pub(crate) quote: Option<bool>,
    pub(crate) tags: Vec<String>,
    /// Boxed because few of a project's many columns have any.
    pub(crate) meta: Option<Box<Settings>>,
    pub(crate) constraints: Vec<Constraint>,
    /// Keys that only adapters and packages read, such as `granularity` and `policy_tags`.
    pub(crate) details: Option<Box<Settings>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ConstraintKind {
    Check,
    NotNull,
    Unique,
    PrimaryKey,
    ForeignKey,
    Custom,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Constraint {
    pub(crate) kind: ConstraintKind,
    pub(crate) name: Option<String>,
    pub(crate) expression: Option<String>,
    /// Empty for a constraint that stands under a column.
    pub(crate) columns: Vec<String>,
    /// What a foreign key points at. It is also among the model's references.
    pub(crate) to: Option<Target>,
    pub(crate) to_columns: Vec<String>,
    pub(crate) warn_unenforced: bool,
    pub(crate) warn_unsupported: bool,
    /// In the properties file.
    pub(crate) line: usize,
}

/// A named owner of models, within which `private` models may be referred to.
#[derive(Debug, Clone)]
pub(crate) struct Group {
    pub(crate) name: String,
    pub(crate) origin: Origin,
    /// From the folder in which it was found.
    pub(crate) path: String,
    pub(crate) description: Option<String>,
    pub(crate) owner: Settings,
    pub(crate) meta: Settings,
}

/// What properties files say about a macro.
#[derive(Debug, Clone)]
pub(crate) struct MacroProperties {
    pub(crate) name: String,
    pub(crate) origin: Origin,
    pub(crate) description: String,
    /// As manifest.json has them.
    pub(crate) arguments: Vec<serde_json::Value>,
    pub(crate) meta: Settings,
    /// `docs.show`.
    pub(crate) shown: bool,
}
