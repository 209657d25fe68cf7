//! `Connection` for DuckDB.

use std::path::PathBuf;
use std::sync::Arc;

use adbc_core::options::{IngestMode, OptionStatement};
use adbc_core::{Connection as _, Optionable as _, Statement as _};
use adbc_driver_manager::ManagedConnection;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, RecordBatch, RecordBatchIterator, RecordBatchReader, StringArray};
use arrow_schema::{ArrowError, Schema, SchemaRef};

use super::activity::{Activity, Call};
use super::dialect::DUCKDB;
use super::error::{Failure, written_by_another};
use super::instance::Lease;
use super::{driver, paths};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::warehouse::process::ProcessBound;
use crate::warehouse::script::{self, CHANGING, COMMITTING, Statement};
use crate::warehouse::stop::cancelled;
use crate::warehouse::{Connection, Dialect, Interrupt, Relation, Rows, rows_error};

const STAGING_TABLE: &str = "weirline_load";
const STAGED: &str = "temp.main.weirline_load";

pub(super) struct Session {
    lease: ProcessBound<Lease>,
    activity: Arc<Activity>,
    root: PathBuf,
    /// The last statement is known to have succeeded, so no transaction is aborted.
    is_sound: bool,
    /// It holds settings or temporary objects, which DuckDB has no statement to forget.
    is_marked: bool,
}

impl Session {
    pub(super) fn new(lease: Lease, root: PathBuf) -> Self {
        Self {
            activity: Activity::new(lease.connection.get_cancel_handle()),
            lease: ProcessBound::new(lease),
            root,
            is_sound: true,
            is_marked: false,
        }
    }

    fn connection(&mut self) -> Result<&mut ManagedConnection> {
        Ok(&mut self.lease.own()?.connection)
    }

    /// Runs every statement but the last to its end, and starts the last.
    fn start(&mut self, sql: &str, statements: &[Statement]) -> Result<Stream> {
        self.connection()?;
        let mut running = Running {
            reader: Box::new(RecordBatchIterator::new([], Arc::new(Schema::empty()))),
            call: self.activity.begin(),
            sql: sql.to_owned(),
            start: 0,
            is_done: false,
        };
        for statement in statements {
            while running.next()?.is_some() {}
            if statement.is_one_of(&COMMITTING) {
                self.refuse_if_aborted()?;
            }
            self.is_sound = false;
            self.is_marked |=
                statement.marks_connection() && !DUCKDB.shelter().contains(&statement.text);
            running.start = statement.start;
            let text = paths::anchor_literals(statement, &self.root);
            let reader = send(self.connection()?, &text, &running.call);
            running.reader = reader.map_err(|failure| running.explain(&failure))?;
            running.is_done = statement.is_one_of(&CHANGING) || statement.is_one_of(&COMMITTING);
        }
        Ok(Stream {
            schema: running.reader.schema(),
            running: Some(ProcessBound::new(running)),
            owner: None,
        })
    }

    /// DuckDB answers `commit` on an aborted transaction with a rollback, and calls that success.
    fn refuse_if_aborted(&mut self) -> Result<()> {
        if self.is_sound {
            return Ok(());
        }
        let connection = self.connection()?;
        if driver::run(connection, "select 1").is_ok() {
            return Ok(());
        }
        let _ = driver::run(connection, "rollback");
        Err(script::aborted())
    }

    fn stage(&mut self, rows: &RecordBatch) -> Result<()> {
        self.connection()?;
        self.is_sound = false;
        let call = self.activity.begin();
        ingest(self.connection()?, rows).map_err(|failure| match call.is_interrupted() {
            true => cancelled(),
            false => failure.explain(Code::Warehouse).0.into(),
        })
    }
}

impl Connection for Session {
    fn execute(&mut self, sql: &str) -> Result<Option<u64>> {
        let statements = script::statements(sql);
        let Some(last) = statements.last() else {
            return Ok(None);
        };
        let mut changed = None;
        for batch in self.start(sql, &statements)? {
            let batch = batch.map_err(rows_error)?;
            if last.is_one_of(&CHANGING) {
                changed = Some(changed.unwrap_or(0) + rows_changed(&batch));
            }
        }
        self.is_sound = true;
        Ok(changed)
    }

    fn query(&mut self, sql: &str) -> Result<Rows<'_>> {
        Ok(Box::new(self.start(sql, &script::statements(sql))?))
    }

    /// A refused query is sent again as it is, so that its error has a place.
    fn query_alone(&mut self, sql: &str) -> Result<Rows<'_>> {
        if let [statement] = &script::statements(sql)[..] {
            let (text, call) = (
                paths::anchor_literals(statement, &self.root),
                self.activity.begin(),
            );
            match send_as_parameter(self.connection()?, &text, &call) {
                _ if call.is_interrupted() => return Err(cancelled()),
                Some(rows) => return Ok(rows),
                None => {}
            }
        }
        self.query(sql)
    }

    fn into_rows(mut self: Box<Self>, sql: &str) -> Result<Rows<'static>> {
        let mut stream = self.start(sql, &script::statements(sql))?;
        stream.owner = Some(self);
        Ok(Box::new(stream))
    }

    fn loads_in_bulk(&self) -> bool {
        true
    }

    fn load(&mut self, table: &Relation, rows: &RecordBatch) -> Result<()> {
        if rows.num_rows() == 0 {
            return Ok(());
        }
        self.stage(rows)?;
        let sql = format!("insert into {table} select * from {STAGED}; drop table {STAGED}");
        let without_place = |problem: Diagnostic| Diagnostic::new(problem.code, problem.message);
        self.execute(&sql)
            .map_err(|error| error.map(without_place))?;
        Ok(())
    }

    fn create_from_arrow(
        &mut self,
        table: &Relation,
        temporary: bool,
        rows: Rows<'_>,
    ) -> Result<u64> {
        let schema = rows.schema();
        let named = schema.fields().iter().enumerate();
        let named: Vec<String> = named
            .map(|(index, field)| format!("c{index} as {}", DUCKDB.quote(field.name())))
            .collect();
        let query = format!("select {} from {STAGED}", named.join(", "));
        self.stage(&RecordBatch::new_empty(Arc::clone(&schema)))?;
        let create = DUCKDB.create_table_as(table, temporary, &query);
        self.execute(&format!("{create}; drop table {STAGED}"))?;
        let table = table.as_created(temporary);
        let mut count = 0;
        for batch in rows {
            let batch = batch.map_err(rows_error)?;
            self.load(&table, &batch)?;
            count += batch.num_rows() as u64;
        }
        Ok(count)
    }

    fn reserve(&mut self, relation: &Relation) -> Result<()> {
        let name = relation.to_string().replace('"', "").to_ascii_lowercase();
        match self.lease.own()?.reserve(name) {
            true => Ok(()),
            false => Err(written_by_another(relation)),
        }
    }

    fn reset(&mut self) -> Result<()> {
        self.lease.own()?.give_up_names();
        Ok(())
    }

    fn is_open(&mut self) -> bool {
        !self.is_marked
    }

    fn interrupt(&self) -> Interrupt {
        let activity = Arc::clone(&self.activity);
        Arc::new(move || activity.interrupt())
    }
}

fn send(
    connection: &mut ManagedConnection,
    sql: &str,
    call: &Call,
) -> Result<Rows<'static>, Failure> {
    let mut statement = connection.new_statement()?;
    statement.set_sql_query(sql)?;
    if call.is_interrupted() {
        return Err(Failure::interrupted());
    }
    Ok(statement.execute()?)
}

/// The driver plans a statement when it is prepared and again when it runs, which doubles the cost
/// of a query over many views. One that comes as a parameter is planned once.
fn send_as_parameter(
    connection: &mut ManagedConnection,
    sql: &str,
    call: &Call,
) -> Option<Rows<'static>> {
    let text: ArrayRef = Arc::new(StringArray::from(vec![sql]));
    let mut statement = connection.new_statement().ok()?;
    statement.set_sql_query("from query(?)").ok()?;
    statement
        .bind(RecordBatch::try_from_iter([("sql", text)]).ok()?)
        .ok()?;
    let rows = (!call.is_interrupted())
        .then(|| statement.execute())?
        .ok()?;
    let schema = rows.schema();
    let batches: Vec<RecordBatch> = rows.collect::<Result<_, _>>().ok()?;
    Some(Box::new(RecordBatchIterator::new(
        batches.into_iter().map(Ok),
        schema,
    )))
}

fn ingest(connection: &mut ManagedConnection, rows: &RecordBatch) -> Result<(), Failure> {
    let columns = rows.columns().iter().enumerate();
    let columns = columns.map(|(index, column)| (format!("c{index}"), Arc::clone(column)));
    let mut statement = connection.new_statement()?;
    statement.set_option(OptionStatement::TargetTable, STAGING_TABLE.into())?;
    statement.set_option(OptionStatement::Temporary, "true".into())?;
    statement.set_option(OptionStatement::IngestMode, IngestMode::Replace.into())?;
    statement.bind(RecordBatch::try_from_iter(columns)?)?;
    statement.execute_update()?;
    Ok(())
}

/// A change answers with its count, or under `returning` with the rows themselves.
fn rows_changed(batch: &RecordBatch) -> u64 {
    let counts = batch
        .column_by_name("Count")
        .filter(|_| batch.num_columns() == 1);
    match counts.and_then(|column| column.as_primitive_opt::<Int64Type>()) {
        Some(counts) => counts.iter().flatten().map(i64::unsigned_abs).sum(),
        None => batch.num_rows() as u64,
    }
}

/// The statement of a script whose rows are being read.
struct Running {
    reader: Rows<'static>,
    call: Call,
    sql: String,
    /// Where the statement begins in `sql`.
    start: usize,
    /// The statement has taken effect, so a late interrupt must not report it as cancelled.
    is_done: bool,
}

impl Running {
    fn next(&mut self) -> Result<Option<RecordBatch>> {
        if self.call.is_interrupted() && !self.is_done {
            return Err(cancelled());
        }
        let batch = self.reader.next().transpose();
        batch.map_err(|cause| self.explain(&cause.into()))
    }

    fn explain(&self, failure: &Failure) -> Error {
        if self.call.is_interrupted() {
            return cancelled();
        }
        match failure.explain(Code::Warehouse) {
            (problem, Some(position)) if self.sql.is_char_boundary(self.start + position) => {
                problem.at_offset(&self.sql, self.start + position).into()
            }
            (problem, _) => problem.into(),
        }
    }
}

/// Rows on their way out. The last of them closes the connection that they own, if any.
struct Stream {
    schema: SchemaRef,
    running: Option<ProcessBound<Running>>,
    owner: Option<Box<Session>>,
}

impl Iterator for Stream {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        let running = self.running.as_mut()?.own();
        let batch = running.and_then(Running::next);
        if !matches!(batch, Ok(Some(_))) {
            self.running = None;
            self.owner = None;
        }
        batch
            .map_err(|error| ArrowError::ExternalError(Box::new(error)))
            .transpose()
    }
}

impl RecordBatchReader for Stream {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }
}
