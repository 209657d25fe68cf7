//! The settings of a whole project that are weirline's own: weirline.yml.

use super::Origin;
use crate::yaml::Yaml;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Policy {
    /// In place of `<target schema>_weirline`.
    pub(crate) state_schema: Option<String>,
    /// In place of `prod`.
    pub(crate) production_target: Option<String>,
    /// No larger table is rebuilt unless the caller forces it.
    pub(crate) max_rebuild_rows: Option<u64>,
    /// The folder of LookML views, from the project's.
    pub(crate) lookml: Option<String>,
    /// As written: the verb of that name reads it.
    pub(crate) check: Option<(Origin, Yaml)>,
}

impl Policy {
    pub(crate) fn production_target(&self) -> &str {
        self.production_target.as_deref().unwrap_or("prod")
    }
}
