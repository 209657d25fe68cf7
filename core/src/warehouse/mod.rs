//! Connections and SQL dialects, with a folder for each warehouse.

mod bound_view;
mod capabilities;
pub(crate) mod clock;
mod comment;
mod connection;
mod credentials;
mod dialect;
mod duckdb;
mod index;
mod key_set;
mod keys;
mod offline;
mod pool;
#[cfg(feature = "postgres")]
mod postgres;
mod process;
mod protection;
mod reach;
mod relation;
mod row;
mod script;
mod session;
mod stop;
#[cfg(test)]
pub(crate) mod testing;
mod types;

use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value};

use crate::diagnostic::{Code, Diagnostic, Result, Secrets};
use crate::host::Host;

pub(crate) use bound_view::BoundView;
pub(crate) use capabilities::{
    Capabilities, ColumnFlavour, Enforcement, ExternalPlan, TableOptions,
};
pub(crate) use connection::{Connection, Connector, Interrupt, Rows, rows_error};
pub(crate) use dialect::{Alteration, Dialect, SeedType, Swap};
pub(crate) use key_set::KeySet;
pub(crate) use pool::{Pool, StatementLog};
pub(crate) use protection::Protection;
pub(crate) use reach::Reach;
pub(crate) use relation::{Column, Identifier, Quoting, Relation, RelationKind, Schema};
pub(crate) use row::Row;
pub(crate) use script::{edited_tables, names_table, split};
pub(crate) use session::{Fetched, Session};
pub(crate) use stop::Stop;
pub(crate) use types::{Family, find_column};

/// The types that have a driver.
const CONNECTED: &[&str] = &[
    "duckdb",
    #[cfg(feature = "postgres")]
    "postgres",
];

/// One output of a profile, ready to connect.
#[derive(Clone)]
pub(crate) struct Warehouse {
    pub(crate) dialect: Arc<dyn Dialect>,
    pub(crate) connector: Arc<dyn Connector>,
    /// Where models go unless they say otherwise.
    pub(crate) database: Option<String>,
    pub(crate) schema: String,
    /// The warehouse's own part of `target` in templates. It holds no secret.
    pub(crate) target_fields: Map<String, Value>,
}

/// What surrounds a profile.
pub(crate) struct Site<'a> {
    /// The project's folder, absolute.
    pub(crate) root: &'a Path,
    pub(crate) host: &'a Host,
    pub(crate) secrets: &'a Secrets,
    /// The DuckDB library of the Python or Node package. `WEIRLINE_DUCKDB_LIB` wins over it.
    pub(crate) duckdb_library: Option<&'a Path>,
}

impl Warehouse {
    /// The same names and dialect, with no way to connect.
    pub(crate) fn disconnected(&self) -> Self {
        Self {
            connector: Arc::new(connection::Disconnected),
            ..self.clone()
        }
    }

    /// Reads one rendered output of profiles.yml, without connecting or loading a driver.
    /// An error's message has the offending key in single quotes.
    pub(crate) fn from_profile(output: &Map<String, Value>, site: &Site) -> Result<Self> {
        credentials::register_secrets(output, site.secrets);
        match keys::key::<String>(output, "type")?.as_deref() {
            Some("duckdb") => duckdb::warehouse(output, site),
            #[cfg(feature = "postgres")]
            Some("postgres") => postgres::warehouse(output, site),
            Some(other) => offline::warehouse(other, output),
            None => Err(
                Diagnostic::new(Code::InvalidProfile, "the target has no 'type'")
                    .with_hint(format!("weirline connects to {}", CONNECTED.join(" and ")))
                    .into(),
            ),
        }
    }
}
