//! LookML views, as exposures that know which columns each of their fields reads.

use super::{NodeIndex, Origin};
use crate::diagnostic::Diagnostic;

#[derive(Debug, Clone, Default)]
pub(crate) struct Dashboards {
    /// In the order of their nodes.
    pub(crate) views: Vec<Dashboard>,
    /// Why some files gave no views. They never stop a build.
    pub(crate) unreadable: Vec<Diagnostic>,
}

impl Dashboards {
    pub(crate) fn of(&self, exposure: NodeIndex) -> Option<&Dashboard> {
        let position = self.views.binary_search_by_key(&exposure, |it| it.node);
        Some(&self.views[position.ok()?])
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Dashboard {
    pub(crate) node: NodeIndex,
    /// A derived table is one of them, with every column that its SQL names.
    pub(crate) fields: Vec<DashboardField>,
    /// Tables that it names and the project does not have.
    pub(crate) unknown_tables: Vec<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct DashboardField {
    pub(crate) name: String,
    pub(crate) origin: Origin,
    pub(crate) reads: Vec<FieldRead>,
    /// Whether it may also read any other column of the exposure's parents.
    pub(crate) is_unknown: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FieldRead {
    pub(crate) node: NodeIndex,
    /// As the warehouse stores it.
    pub(crate) column: String,
    /// False if it is read through another field.
    pub(crate) is_direct: bool,
}
