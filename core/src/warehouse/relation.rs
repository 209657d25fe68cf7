//! The names and shapes of things in a warehouse.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One part of a relation's name, which knows whether and how it is quoted.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Identifier {
    /// The name, without quotes.
    pub name: String,
    /// The character around it, if it is quoted.
    pub quote: Option<char>,
}

impl fmt::Display for Identifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.quote {
            None => f.write_str(&self.name),
            Some(quote) if !self.name.contains(quote) => write!(f, "{quote}{}{quote}", self.name),
            Some(quote) => {
                let doubled = self.name.replace(quote, &format!("{quote}{quote}"));
                write!(f, "{quote}{doubled}{quote}")
            }
        }
    }
}

/// A schema, with the database that holds it. It displays as SQL.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Schema {
    /// Absent where the warehouse has no level above its schemas.
    pub database: Option<Identifier>,
    /// Its own name.
    pub name: Identifier,
}

impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.database {
            Some(database) => write!(f, "{database}.{}", self.name),
            None => self.name.fmt(f),
        }
    }
}

/// The name of a table or view. It displays as SQL.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Relation {
    /// Absent for temporary tables and common table expressions.
    pub schema: Option<Schema>,
    /// Its own name.
    pub name: Identifier,
}

impl Relation {
    /// Its database, its schema and its own name, as far as it has them.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Identifier> {
        let schema = self.schema.iter();
        let above = schema.flat_map(|it| it.database.iter().chain([&it.name]));
        above.chain([&self.name])
    }

    /// The name by which a new table is found: a temporary one is in no schema of the user's.
    pub(super) fn as_created(&self, temporary: bool) -> Self {
        Self {
            schema: self.schema.clone().filter(|_| !temporary),
            name: self.name.clone(),
        }
    }

    /// A relation in the same schema, whose name is quoted in the same way.
    pub(crate) fn sibling(&self, name: String) -> Self {
        Self {
            schema: self.schema.clone(),
            name: Identifier {
                name,
                quote: self.name.quote,
            },
        }
    }
}

impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.schema {
            Some(schema) => write!(f, "{schema}.{}", self.name),
            None => self.name.fmt(f),
        }
    }
}

/// What a relation is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RelationKind {
    /// It stores its rows.
    Table,
    /// It is a query.
    View,
    /// It is a query whose rows are stored.
    MaterializedView,
}

impl RelationKind {
    /// What SQL calls it.
    pub(super) fn keyword(self) -> &'static str {
        match self {
            Self::Table => "table",
            Self::View => "view",
            Self::MaterializedView => "materialized view",
        }
    }
}

/// A column of a relation or a query.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    /// As the warehouse stores it.
    pub name: String,
    /// The type as the warehouse spells it, with its size: `DECIMAL(18,3)`.
    pub data_type: String,
}

/// Which parts of a relation's name are quoted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Quoting {
    /// The first part.
    pub database: bool,
    /// The second part.
    pub schema: bool,
    /// The last part.
    pub identifier: bool,
}
