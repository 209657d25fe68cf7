//! The kinds of SQL that can be read, and how each one treats names.

/// A warehouse's kind of SQL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    /// DuckDB's.
    DuckDb,
    /// PostgreSQL's.
    Postgres,
    /// Trino's.
    Trino,
    /// GoogleSQL.
    BigQuery,
    /// Snowflake's.
    Snowflake,
    /// For any other warehouse. Where warehouses disagree on a name, it is unknown.
    Generic,
}

/// The place in a SELECT where a name is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Clause {
    From,
    Where,
    Select,
    GroupBy,
    Having,
    Qualify,
    OrderBy,
}

/// What a name means when it is both an alias in the select list and an input's column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AliasRule {
    /// Aliases cannot be used here.
    Hidden,
    ColumnFirst,
    AliasFirst,
    Undecided,
}

impl Flavour {
    /// The name that the warehouse stores for one written without quotes.
    pub(crate) fn fold(self, name: &str) -> String {
        match self {
            Self::Postgres => name.to_ascii_lowercase(),
            Self::Snowflake => name.to_ascii_uppercase(),
            _ => name.to_owned(),
        }
    }

    /// Whether two stored names mean the same thing.
    pub(crate) fn same_name(self, a: &str, b: &str) -> bool {
        match self {
            Self::Postgres | Self::Snowflake => a == b,
            _ => a.eq_ignore_ascii_case(b),
        }
    }

    /// One spelling for all the stored names that mean the same thing.
    pub(super) fn canonical_name(self, name: &str) -> String {
        match self {
            Self::Postgres | Self::Snowflake => name.to_owned(),
            _ => name.to_ascii_lowercase(),
        }
    }

    pub(super) fn quote(self, name: &str) -> String {
        match self {
            Self::BigQuery => format!("`{}`", name.replace('\\', "\\\\").replace('`', "\\`")),
            _ => format!("\"{}\"", name.replace('"', "\"\"")),
        }
    }

    pub(super) fn alias_rule(self, clause: Clause) -> AliasRule {
        use Clause::{From, GroupBy, OrderBy, Select, Where};
        match (self, clause) {
            (_, From) => AliasRule::Hidden,
            (Self::DuckDb, _) | (Self::Postgres, GroupBy) => AliasRule::ColumnFirst,
            (Self::Snowflake, OrderBy) => AliasRule::Undecided,
            (Self::Snowflake, _) | (Self::Generic, Select | Where) => AliasRule::ColumnFirst,
            (Self::Generic, _) => AliasRule::Undecided,
            (Self::BigQuery, Select | Where) => AliasRule::Hidden,
            (Self::BigQuery, _) | (Self::Trino, OrderBy) => AliasRule::AliasFirst,
            (Self::Postgres | Self::Trino, _) => AliasRule::Hidden,
        }
    }

    /// The name of a column of VALUES, counted from 0.
    pub(super) fn values_column(self, index: usize) -> Option<String> {
        match self {
            Self::DuckDb => Some(format!("col{index}")),
            Self::Postgres | Self::Snowflake => Some(self.fold(&format!("column{}", index + 1))),
            _ => None,
        }
    }
}
