//! Connections and SQL dialects, with a folder for each warehouse.

mod connection;
mod dialect;
mod relation;

use std::sync::Arc;

pub(crate) use connection::{Connection, Connector, Interrupt, Rows};
pub(crate) use dialect::{Dialect, SeedType};
pub(crate) use relation::{Column, Identifier, Quoting, Relation, RelationKind, Schema};

/// One output of a profile, ready to connect.
pub(crate) struct Warehouse {
    pub(crate) dialect: Arc<dyn Dialect>,
    pub(crate) connector: Arc<dyn Connector>,
    /// Where models go unless they say otherwise.
    pub(crate) database: Option<String>,
    pub(crate) schema: String,
    /// The warehouse's own part of `target` in templates. It holds no secret.
    pub(crate) target_fields: serde_json::Map<String, serde_json::Value>,
}
