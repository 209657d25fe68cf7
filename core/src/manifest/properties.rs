//! What a properties file says about a node, apart from its config and tests.

use super::{Origin, Settings};

#[derive(Debug, Clone)]
pub(crate) struct Properties {
    /// The entry in the properties file.
    pub(crate) origin: Origin,
    pub(crate) description: String,
    pub(crate) columns: Vec<ColumnProperties>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct ColumnProperties {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) data_type: Option<String>,
    pub(crate) quote: Option<bool>,
    pub(crate) tags: Vec<String>,
    /// Boxed because few of a project's many columns have any.
    pub(crate) meta: Option<Box<Settings>>,
    pub(crate) constraints: Vec<serde_json::Value>,
}
