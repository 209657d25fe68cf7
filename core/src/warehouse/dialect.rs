//! The SQL that one kind of warehouse speaks, and what it can do.

use super::{Column, Connection, Identifier, Quoting, Relation, RelationKind, Schema};
use crate::diagnostic::Result;

/// The types that dbt infers for the columns of a seed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SeedType {
    Text,
    Boolean,
    Integer,
    BigInteger,
    Number,
    Date,
    Timestamp,
}

/// One kind of warehouse. The defaults are standard SQL.
pub(crate) trait Dialect: Send + Sync {
    /// The profile's `type`, which is also the prefix of the macros that `dispatch` prefers.
    fn name(&self) -> &str;

    /// Jinja macros that replace the built-in `default__` ones, each named `<name>__<macro>`.
    fn macros(&self) -> &'static str {
        ""
    }

    fn quote_character(&self) -> char {
        '"'
    }

    fn default_quoting(&self) -> Quoting {
        Quoting {
            database: true,
            schema: true,
            identifier: true,
        }
    }

    fn identifier(&self, name: &str, quoted: bool) -> Identifier {
        Identifier {
            name: name.to_owned(),
            quote: quoted.then(|| self.quote_character()),
        }
    }

    fn quote(&self, name: &str) -> String {
        self.identifier(name, true).to_string()
    }

    /// A form of the name that is equal for two identifiers exactly when they name one thing.
    fn fold(&self, identifier: &Identifier) -> String {
        match identifier.quote {
            Some(_) => identifier.name.clone(),
            None => identifier.name.to_lowercase(),
        }
    }

    fn string_literal(&self, text: &str) -> String {
        format!("'{}'", text.replace('\'', "''"))
    }

    fn seed_type(&self, inferred: SeedType) -> &'static str;

    /// A condition that holds when two expressions are equal or both NULL.
    fn null_safe_equals(&self, left: &str, right: &str) -> String {
        format!("{left} is not distinct from {right}")
    }

    /// The schemas of a database.
    fn list_schemas(
        &self,
        connection: &mut dyn Connection,
        database: Option<&Identifier>,
    ) -> Result<Vec<String>>;

    /// The tables and views of a schema; none if the schema does not exist.
    fn list_relations(
        &self,
        connection: &mut dyn Connection,
        schema: &Schema,
    ) -> Result<Vec<(String, RelationKind)>>;

    /// What one relation is, if it exists. Quick however many there are, and safe in a transaction.
    fn relation_kind(
        &self,
        connection: &mut dyn Connection,
        relation: &Relation,
    ) -> Result<Option<RelationKind>>;

    /// The columns of a relation that exists, temporary ones included.
    fn columns(&self, connection: &mut dyn Connection, relation: &Relation) -> Result<Vec<Column>>;

    /// The columns that a query would return, without running it.
    fn query_columns(&self, connection: &mut dyn Connection, sql: &str) -> Result<Vec<Column>>;

    fn create_schema(&self, schema: &Schema) -> String {
        format!("create schema if not exists {schema}")
    }

    fn drop_schema(&self, schema: &Schema) -> String {
        format!("drop schema if exists {schema} cascade")
    }

    /// The query stands on lines of its own, unchanged, so that errors map back to its lines.
    fn create_table_as(&self, relation: &Relation, temporary: bool, sql: &str) -> String {
        match temporary {
            true => format!("create temporary table {} as (\n{sql}\n)", relation.name),
            false => format!("create table {relation} as (\n{sql}\n)"),
        }
    }

    fn create_view_as(&self, relation: &Relation, sql: &str) -> String {
        format!("create view {relation} as (\n{sql}\n)")
    }

    fn drop(&self, relation: &Relation, kind: RelationKind) -> String {
        format!("drop {} if exists {relation}", keyword(kind))
    }

    fn rename(&self, from: &Relation, kind: RelationKind, to: &Identifier) -> String {
        format!("alter {} {from} rename to {to}", keyword(kind))
    }

    fn add_column(&self, table: &Relation, column: &Column) -> String {
        format!(
            "alter table {table} add column {} {}",
            self.quote(&column.name),
            column.data_type
        )
    }

    fn drop_column(&self, table: &Relation, column: &Column) -> String {
        format!(
            "alter table {table} drop column {}",
            self.quote(&column.name)
        )
    }

    fn retype_column(&self, table: &Relation, column: &Column) -> String {
        let (name, data_type) = (self.quote(&column.name), &column.data_type);
        format!(
            "alter table {table} alter column {name} type {data_type} using cast({name} as {data_type})"
        )
    }

    /// The first rows of a query, which may have a limit of its own.
    fn limited(&self, sql: &str, rows: u64) -> String {
        format!("select * from (\n{sql}\n) as limited limit {rows}")
    }

    /// Puts `built` in the place of `old`, inside the caller's transaction.
    fn swap(
        &self,
        connection: &mut dyn Connection,
        (built, built_kind): (&Relation, RelationKind),
        (old, old_kind): (&Relation, RelationKind),
    ) -> Result<()> {
        connection.execute(&self.drop(old, old_kind))?;
        connection.execute(&self.rename(built, built_kind, &old.name))?;
        Ok(())
    }
}

fn keyword(kind: RelationKind) -> &'static str {
    match kind {
        RelationKind::Table => "table",
        RelationKind::View => "view",
        RelationKind::MaterializedView => "materialized view",
    }
}
