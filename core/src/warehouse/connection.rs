//! Statements in, Arrow out.

use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_schema::{ArrowError, DataType};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::reach::Database;
use super::{Relation, RelationKind};
use crate::diagnostic::{Code, Error, Result};

/// The rows of a query, read as they are asked for.
pub type Rows<'a> = Box<dyn RecordBatchReader + Send + 'a>;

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
pub type Interrupt = Arc<dyn Fn() + Send + Sync>;

/// What statements have cost, where the warehouse says.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Cost {
    /// The bytes that they read.
    pub bytes_processed: u64,
    /// The bytes that they are charged for.
    pub bytes_billed: u64,
    /// The time of all the workers together.
    pub slot_milliseconds: u64,
}

/// One session with a warehouse, which commits each statement unless it is sent `begin`. Only
/// `execute` and `query` are required.
///
/// A refused statement is a `Code::Warehouse` error, and a broken connection a `Code::Connection`
/// error. Its `line`, `column` and `excerpt` may point into the SQL that was sent.
pub trait Connection: Send {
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
    fn into_rows(mut self: Box<Self>, sql: &str) -> Result<Rows<'static>> {
        let rows = self.query(sql)?;
        let schema = rows.schema();
        Ok(Box::new(RecordBatchIterator::new(
            Vec::from_iter(rows),
            schema,
        )))
    }

    /// Whether it has `load` and `create_from_arrow`. If not, rows are sent as `insert` statements.
    fn loads_in_bulk(&self) -> bool {
        false
    }

    /// Appends text columns to an existing table, in the table's column order. The warehouse
    /// casts each value to its column's type. It is part of the open transaction, if any.
    fn load(&mut self, _table: &Relation, _rows: &RecordBatch) -> Result<()> {
        Err(lacks("loads"))
    }

    /// Creates a table with the columns of `rows`, and fills it. It is part of the open
    /// transaction, if any. A temporary table takes only the last part of the name.
    fn create_from_arrow(
        &mut self,
        _table: &Relation,
        _temporary: bool,
        _rows: Rows<'_>,
    ) -> Result<u64> {
        Err(lacks("loads"))
    }

    /// What a database or a schema holds, or the one relation of a full name, where an API tells
    /// that more cheaply than SQL. Schemas count as tables.
    fn browse(&mut self, _path: &[&str]) -> Result<Option<Vec<(String, RelationKind)>>> {
        Ok(None)
    }

    /// The bytes that a query would read, without running it.
    fn estimate(&mut self, _sql: &str) -> Result<u64> {
        Err(lacks("estimates"))
    }

    /// What its statements have cost since it was last asked.
    fn take_cost(&mut self) -> Option<Cost> {
        None
    }

    /// Applies what a node's config says about the session, until `reset`.
    fn configure(&mut self, _config: &Map<String, Json>) -> Result<()> {
        Ok(())
    }

    /// A name by which another connection can stop this one's statements after its process has died.
    fn name(&mut self) -> Result<Option<String>> {
        Ok(None)
    }

    /// Stops what the connection of that `name` has left running, as far as this one may.
    fn stop_other(&mut self, _name: &str) -> Result<()> {
        Ok(())
    }

    /// False once the connection is unfit for another node, as when the warehouse has hung up.
    fn is_open(&mut self) -> bool {
        true
    }

    /// Keeps the other calls of this process from building `relation`, until `reset`. Only an
    /// embedded database is asked, where a lock would have to open a transaction.
    fn reserve(&mut self, _relation: &Relation) -> Result<()> {
        Ok(())
    }

    /// Forgets the settings and temporary tables that statements have left, outside a transaction.
    fn reset(&mut self) -> Result<()> {
        Ok(())
    }

    /// Without one, a call that is cancelled ends once the running statement has.
    fn interrupt(&self) -> Interrupt {
        Arc::new(|| {})
    }
}

fn lacks(what: &str) -> Error {
    Error::new(Code::Unsupported, format!("this warehouse gives no {what}"))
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

    /// Whether each node needs a connection of its own.
    fn renews(&self) -> bool {
        false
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
