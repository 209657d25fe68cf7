//! What is known of one node's columns and rows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Statement;
use crate::manifest::{Node, NodeIndex};
use crate::sql::{Fingerprint, Role};

/// How one thing depends on another.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Usage {
    /// The value is passed on unchanged.
    Copy,
    /// A value is computed from it.
    Transformation,
    /// It decides which rows are kept.
    Filter,
    /// It decides which rows are matched, or is an array that is unnested.
    Join,
    /// Rows are grouped by it, or made distinct.
    Group,
    /// Rows are sorted by it.
    Order,
    /// One table's rows are made from another's.
    Rows,
    /// A dashboard or another exposure reads it.
    Exposure,
    /// It may be used, in a way that could not be resolved.
    Unknown,
}

impl From<Role> for Usage {
    fn from(role: Role) -> Self {
        match role {
            Role::Filter => Self::Filter,
            Role::Join => Self::Join,
            Role::Group => Self::Group,
            Role::Order => Self::Order,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ColumnRef {
    pub(crate) node: NodeIndex,
    /// As the warehouse stores it.
    pub(crate) name: String,
}

impl ColumnRef {
    pub(crate) fn new(node: NodeIndex, name: &str) -> Self {
        let name = name.to_owned();
        Self { node, name }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Column {
    pub(crate) name: String,
    /// The columns of its node's parents that its value comes from.
    pub(crate) origins: Vec<(ColumnRef, Usage)>,
    /// Those of tables that are named without `ref` or `source`, as `table.column`.
    pub(crate) outside: Vec<String>,
    /// Whether it also comes from something that could not be resolved.
    pub(crate) is_unknown: bool,
    pub(crate) definition: Option<Fingerprint>,
    pub(crate) data_type: Option<String>,
}

impl Column {
    pub(super) fn own(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            origins: Vec::new(),
            outside: Vec::new(),
            is_unknown: false,
            definition: None,
            data_type: None,
        }
    }

    pub(super) fn unknown(name: &str) -> Self {
        Self {
            is_unknown: true,
            ..Self::own(name)
        }
    }
}

/// A node's columns beyond those that are listed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Unlisted {
    #[default]
    None,
    /// A source has more than its YAML may say.
    Own,
    /// `*` passes on those of a parent.
    Copies {
        node: NodeIndex,
        except: Vec<String>,
    },
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct NotAnalysed {
    pub(crate) reason: String,
    /// In the node's own file.
    pub(crate) line: Option<usize>,
    /// Given its parents' columns, no warehouse would run it.
    pub(crate) is_invalid: bool,
}

impl NotAnalysed {
    pub(super) fn because(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            line: None,
            is_invalid: false,
        }
    }

    pub(crate) fn describe(&self, node: &Node) -> String {
        let line = self.line.map(|it| format!(":{it}")).unwrap_or_default();
        format!("{}{line}: {}", node.origin.path, self.reason)
    }
}

#[derive(Default)]
pub(crate) struct Reading {
    pub(crate) columns: Vec<Column>,
    pub(crate) unlisted: Unlisted,
    /// The parents that its SQL reads.
    pub(crate) inputs: Vec<NodeIndex>,
    /// The parents' columns that decide which rows it has.
    pub(crate) uses: Vec<(ColumnRef, Usage)>,
    pub(crate) has_unknown_uses: bool,
    /// The columns that it fails without, each with a line of its compiled SQL: those that a
    /// parent has or may have, and those that none has.
    pub(crate) named: Vec<Mention>,
    /// What decides its rows, and all that its incremental form does.
    pub(crate) logic: Vec<Fingerprint>,
    /// Its template asked the warehouse, so its SQL follows what was last built there.
    pub(crate) follows_warehouse: bool,
    pub(crate) not_analysed: Option<NotAnalysed>,
    /// Only where the analysis keeps them.
    pub(crate) statement: Option<Statement>,
}

pub(crate) struct Mention {
    /// `None` if nothing has the column.
    pub(crate) parent: Option<NodeIndex>,
    pub(crate) name: String,
    pub(super) line: u32,
    pub(super) is_in_increment: bool,
}

impl Reading {
    /// Anything of it may come from anything of its parents.
    pub(super) fn failed(why: NotAnalysed) -> Self {
        Self {
            not_analysed: Some(why),
            unlisted: Unlisted::Unknown,
            has_unknown_uses: true,
            ..Self::default()
        }
    }

    /// Whether `columns` is all of them.
    pub(crate) fn is_complete(&self) -> bool {
        self.unlisted == Unlisted::None
    }
}
