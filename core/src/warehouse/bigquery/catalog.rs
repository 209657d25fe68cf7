//! What BigQuery's dialect needs to ask about its catalog, and to name grantees.

use itertools::Itertools;

use super::dialect::BigQuery;
use crate::diagnostic::Result;
use crate::warehouse::{Connection, Dialect, Relation, RelationKind, Schema, cloud};

impl BigQuery {
    /// What follows `from` in a query of what a dataset's information schema has on one relation.
    pub(super) fn about(&self, view: &str, relation: &Relation) -> String {
        let dataset = relation
            .schema
            .as_ref()
            .map(|it| format!("{it}."))
            .unwrap_or_default();
        format!(
            "{dataset}INFORMATION_SCHEMA.{view} where table_name = {}",
            self.string_literal(&relation.name.name)
        )
    }

    /// A query of a dataset that does not exist is an error.
    pub(super) fn listed(
        &self,
        connection: &mut dyn Connection,
        path: &[&str],
        rows: &str,
    ) -> Result<Vec<(String, RelationKind)>> {
        if let Some(found) = connection.browse(path)? {
            return Ok(found);
        }
        match cloud::relations(
            connection,
            &format!("select table_name, table_type from {rows}"),
        ) {
            Err(error) if error.to_string().contains("Not found: Dataset") => Ok(Vec::new()),
            found => found,
        }
    }

    pub(super) fn principals(&self, grantees: &[String]) -> String {
        grantees.iter().map(|it| self.string_literal(it)).join(", ")
    }
}

/// The project and the dataset, if both are named.
pub(super) fn path(schema: &Schema) -> Vec<&str> {
    let project = schema.database.iter();
    project
        .flat_map(|it| [&*it.name, &*schema.name.name])
        .collect()
}
