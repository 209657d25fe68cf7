//! What Trino's dialect needs to ask about its catalog, and to name grantees.

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::dialect::Trino;
use crate::diagnostic::Result;
use crate::warehouse::{Connection, Dialect, RelationKind, Schema, cloud};

impl Trino {
    /// What follows `from` in a query of the materialized views of a schema.
    pub(super) fn materialized_views(&self, schema: &Schema) -> String {
        let literal = |it| self.string_literal(&self.fold(it));
        let catalog = schema
            .database
            .as_ref()
            .map_or("current_catalog".to_owned(), literal);
        let name = literal(&schema.name);
        format!(
            "system.metadata.materialized_views where catalog_name = {catalog} and schema_name = {name}"
        )
    }

    /// The information schema lists a materialized view as a table.
    pub(super) fn relations(
        &self,
        connection: &mut dyn Connection,
        tables: &str,
        views: &str,
    ) -> Result<Vec<(String, RelationKind)>> {
        let sql = format!(
            "select table_name, if(name is null, table_type, 'MATERIALIZED VIEW')
from (select table_name, table_type from {tables})
left join (select name from {views}) on name = table_name"
        );
        cloud::relations(connection, &sql)
    }

    pub(super) fn for_each(
        &self,
        grantees: &[String],
        statement: impl Fn(String) -> String,
    ) -> String {
        grantees
            .iter()
            .map(|it| statement(self.quote(it.trim_matches('"'))))
            .join(";\n")
    }
}

/// Trino keeps a view's query in a layout of its own, so this stands in its comment.
pub(super) fn query_digest(sql: &str) -> String {
    let digest = Sha256::digest(sql.trim());
    format!("weirline {}", hex::encode(&digest[..8]))
}
