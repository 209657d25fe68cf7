//! Finds the DuckDB library, and sends it single statements.

use std::path::Path;

use adbc_core::options::AdbcVersion;
use adbc_core::{Connection as _, LOAD_FLAG_DEFAULT, Statement as _};
use adbc_driver_manager::{ManagedConnection, ManagedDriver};
use arrow_array::RecordBatch;

use super::error::Failure;
use crate::diagnostic::{Code, Diagnostic, Result};

const ENTRY_POINT: Option<&[u8]> = Some(b"duckdb_adbc_init");
const VERSION: AdbcVersion = AdbcVersion::V110;

pub(super) fn load(library: Option<&Path>) -> Result<ManagedDriver> {
    let loaded = match library {
        Some(path) => ManagedDriver::load_dynamic_from_filename(path, ENTRY_POINT, VERSION),
        // This tries ADBC's manifests, then the system's libraries.
        None => {
            ManagedDriver::load_from_name("duckdb", ENTRY_POINT, VERSION, LOAD_FLAG_DEFAULT, None)
        }
    };
    loaded.map_err(|cause| {
        let message = match library {
            Some(path) => format!(
                "cannot load DuckDB from {}: {}",
                path.display(),
                cause.message
            ),
            None => "cannot find the DuckDB library".to_owned(),
        };
        let hint = "get libduckdb 2.0 from https://duckdb.org/install and set WEIRLINE_DUCKDB_LIB \
                    to its file, or install weirline with pip or npm, which bring DuckDB along";
        Diagnostic::new(Code::Connection, message)
            .with_hint(hint)
            .into()
    })
}

/// Runs one statement to its end. `execute_update` would miss the errors of a query.
pub(super) fn run(
    connection: &mut ManagedConnection,
    sql: &str,
) -> Result<Vec<RecordBatch>, Failure> {
    let mut statement = connection.new_statement()?;
    statement.set_sql_query(sql)?;
    Ok(statement.execute()?.collect::<Result<_, _>>()?)
}
