//! Statements in, Arrow out.

use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, DataType};

use super::Relation;
use super::reach::Database;
use crate::diagnostic::{Code, Error, Result};

/// The rows of a query, read as they are asked for.
pub(crate) type Rows<'a> = Box<dyn RecordBatchReader + Send + 'a>;

/// The error that stopped `Rows` part of the way through.
pub(crate) fn rows_error(error: ArrowError) -> Error {
    let ArrowError::ExternalError(cause) = error else {
        return Error::new(Code::Warehouse, error.to_string());
    };
    match cause.downcast::<Error>() {
        Ok(error) => *error,
        Err(other) => Error::new(Code::Warehouse, other.to_string()),
    }
}

/// Stops what a connection is running, from any thread. It does nothing to an idle connection.
pub(crate) type Interrupt = Arc<dyn Fn() + Send + Sync>;

/// One session with a warehouse.
///
/// A refused statement is a `Code::Warehouse` error. Its `line`, `column` and `excerpt` point into
/// the SQL that was sent, where the warehouse says which part it refused.
pub(crate) trait Connection: Send {
    /// Runs one or more statements to their end, and gives the rows that the last one changed.
    fn execute(&mut self, sql: &str) -> Result<Option<u64>>;

    /// Runs one or more statements, and gives the rows of the last.
    fn query(&mut self, sql: &str) -> Result<Rows<'_>>;

    /// Like `query`, for a query that changes nothing and is in no transaction, so that it may be
    /// sent in a quicker form first.
    fn query_alone(&mut self, sql: &str) -> Result<Rows<'_>> {
        self.query(sql)
    }

    /// Like `query`, for rows that outlive the call. The connection closes with them.
    fn into_rows(self: Box<Self>, sql: &str) -> Result<Rows<'static>>;

    /// Appends text columns to an existing table, in the table's column order. The warehouse
    /// casts each value to its column's type. It is part of the open transaction, if any.
    fn load(&mut self, table: &Relation, rows: &RecordBatch) -> Result<()>;

    /// Creates a table with the columns of `rows`, and fills it. It is part of the open
    /// transaction, if any. A temporary table takes only the last part of the name.
    fn create_from_arrow(
        &mut self,
        table: &Relation,
        temporary: bool,
        rows: Rows<'_>,
    ) -> Result<u64>;

    /// False once the connection is unfit for another node, as when the warehouse has hung up.
    fn is_open(&mut self) -> bool {
        true
    }

    /// Forgets the settings and temporary tables that statements have left, outside a transaction.
    fn reset(&mut self) -> Result<()> {
        Ok(())
    }

    fn interrupt(&self) -> Interrupt;
}

/// Opens connections to one target.
pub(crate) trait Connector: Send + Sync {
    /// Gives up waiting for a busy warehouse as soon as `cancelled` is true.
    fn connect(&self, cancelled: &dyn Fn() -> bool) -> Result<Box<dyn Connection>>;

    /// The databases that its connections see.
    fn databases(&self) -> Vec<Database> {
        Vec::new()
    }

    /// The same target, with a database file attached for reading, if that can be done.
    fn also_reading(&self, _file: &Path, _name: &str) -> Option<Arc<dyn Connector>> {
        None
    }

    /// Whether `connect` would make a database that is not there yet.
    fn would_create(&self) -> bool {
        false
    }

    /// What `connect` would refuse because of the profile alone.
    fn unsupported(&self) -> Option<&Error> {
        None
    }
}

/// The first `N` columns of each row, as text. NULL is empty.
pub(super) fn texts<const N: usize>(
    connection: &mut dyn Connection,
    sql: &str,
) -> Result<Vec<[String; N]>> {
    let mut rows = Vec::new();
    for batch in connection.query(sql)? {
        let batch = batch.map_err(rows_error)?;
        let columns = batch.columns().iter().take(N);
        let columns = columns.map(|column| arrow_cast::cast(column, &DataType::Utf8));
        let columns: Vec<_> = columns.collect::<Result<_, _>>().map_err(rows_error)?;
        rows.extend((0..batch.num_rows()).map(|row| {
            std::array::from_fn(|index| columns[index].as_string::<i32>().value(row).to_owned())
        }));
    }
    Ok(rows)
}

/// Stands for a target's connector in a call that must not connect.
pub(super) struct Disconnected;

impl Connector for Disconnected {
    fn connect(&self, _cancelled: &dyn Fn() -> bool) -> Result<Box<dyn Connection>> {
        Err(Error::new(Code::Connection, "this call does not connect"))
    }
}
