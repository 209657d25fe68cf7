//! `Connection` for PostgreSQL.

use std::borrow::BorrowMut;
use std::pin::{Pin, pin};

use arrow_array::RecordBatch;
use bytes::Bytes;
use futures_util::{SinkExt, TryStreamExt};
use itertools::Itertools;
use pollster::block_on;
use tokio_postgres::{Client, SimpleQueryMessage, SimpleQueryRow, SimpleQueryStream};

use super::dialect::{check_length, quote};
use super::link::Link;
use super::rows::{self, Source};
use super::{copy, error};
use crate::diagnostic::{Code, Error, Result};
use crate::warehouse::process::ProcessBound;
use crate::warehouse::script::{self, CHANGING, COMMITTING};
use crate::warehouse::stop::cancelled;
use crate::warehouse::{Connection, Interrupt, Relation, Rows, rows_error};

/// The batches that are read before a stream's types are settled.
const SAMPLE: usize = 8;
/// The statements that may give rows.
const ANSWERING: [&str; 13] = [
    "select", "(", "with", "values", "table", "show", "explain", "fetch", "execute", "insert",
    "update", "delete", "merge",
];

/// `discard all`, but for the prepared statements, some of which are the driver's.
const FORGET: &str = "begin; rollback; close all; reset session authorization; reset role; reset all; \
    unlisten *; select pg_advisory_unlock_all(); discard temp";

pub(super) struct Session {
    link: ProcessBound<Link>,
    interrupt: Interrupt,
    /// The last statement succeeded, so no transaction is aborted.
    is_sound: bool,
    /// The statements that apply the profile's settings.
    setup: String,
}

impl Session {
    pub(super) fn start(link: Link, setup: String) -> Result<Self> {
        let mut session = Self {
            interrupt: link.interrupt(),
            link: ProcessBound::new(link),
            is_sound: true,
            setup: setup.clone(),
        };
        session.run(&setup).map(|_| session)
    }

    fn link(&mut self) -> Result<&Link> {
        self.link.own().map(|link| &*link)
    }

    /// Runs `work`, which sends `sql` from `start` on, and leaves the connection busy if it succeeds.
    fn begin<T>(
        &mut self,
        (sql, start): (&str, usize),
        work: impl AsyncFnOnce(&Client) -> Result<T, tokio_postgres::Error>,
    ) -> Result<T> {
        if sql.contains('\0') {
            return Err(Error::new(
                Code::Warehouse,
                "PostgreSQL cannot take SQL that holds a NUL character",
            ));
        }
        let link = self.link()?;
        link.start();
        block_on(work(&link.client)).map_err(|cause| self.fail(&cause, sql, start))
    }

    fn finish(&mut self) -> Result<()> {
        self.is_sound = true;
        self.link().map(Link::finish)
    }

    fn fail(&mut self, cause: &tokio_postgres::Error, sql: &str, start: usize) -> Error {
        self.is_sound = false;
        let link = match self.link() {
            Ok(link) => link,
            Err(forked) => return forked,
        };
        let is_interrupted = link.is_interrupted();
        link.finish();
        match is_interrupted {
            true => cancelled(),
            false => error::explain(cause, sql, start),
        }
    }

    /// Gives the count of the last statement.
    fn run(&mut self, sql: &str) -> Result<u64> {
        let count = self.begin((sql, 0), async |client| {
            let mut messages = pin!(client.simple_query_raw(sql).await?);
            let mut last = 0;
            while let Some(message) = messages.try_next().await? {
                if let SimpleQueryMessage::CommandComplete(count) = message {
                    last = count;
                }
            }
            Ok(last)
        })?;
        self.finish().map(|()| count)
    }

    /// PostgreSQL answers `commit` on an aborted transaction with a rollback, and calls that success.
    fn refuse_if_aborted(&mut self) -> Result<()> {
        if self.is_sound || self.run("select").is_ok() {
            return Ok(());
        }
        self.run("rollback")?;
        Err(script::aborted())
    }

    fn copy(&mut self, table: &Relation, rows: &RecordBatch) -> Result<u64> {
        let sql = format!("copy {table} from stdin");
        let text = Bytes::from(copy::text(rows)?);
        let count = self.begin((&sql, 0), async |client| {
            let mut sink = pin!(client.copy_in(&sql).await?);
            for start in (0..text.len()).step_by(copy::MESSAGE_BYTES) {
                sink.send(text.slice(start..text.len().min(start + copy::MESSAGE_BYTES)))
                    .await?;
            }
            sink.finish().await
        })?;
        self.finish().map(|()| count)
    }
}

/// Runs every statement but the last to its end, and reads `sample` batches of the last.
fn query<'a>(
    mut owner: impl BorrowMut<Session> + Send + 'a,
    sql: &str,
    sample: usize,
) -> Result<Rows<'a>> {
    let session = owner.borrow_mut();
    let mut statements = script::statements(sql);
    if !statements
        .pop()
        .is_some_and(|last| last.is_one_of(&ANSWERING))
    {
        return session.execute(sql).map(|_| rows::none());
    }
    let start = statements
        .last()
        .map_or(0, |before| before.start + before.text.len());
    session.execute(&sql[..start])?;
    // Only a prepared statement tells its types, and only a simple one gives every type as text.
    let (prepared, messages) = session.begin((sql, start), async |client| {
        let prepared = client.prepare(&sql[start..]).await?;
        Ok((prepared, client.simple_query_raw(&sql[start..]).await?))
    })?;
    let source = Answer {
        messages: ProcessBound::new(Box::pin(messages)),
        owner,
        sql: sql.to_owned(),
        start,
    };
    rows::read(prepared.columns(), source, sample)
}

/// The rows of a statement that is under way.
struct Answer<S> {
    messages: ProcessBound<Pin<Box<SimpleQueryStream>>>,
    owner: S,
    sql: String,
    start: usize,
}

impl<S: BorrowMut<Session> + Send> Source for Answer<S> {
    fn read(&mut self, take: &mut dyn FnMut(&SimpleQueryRow) -> bool) -> Result<bool> {
        let (session, messages) = (self.owner.borrow_mut(), self.messages.own()?);
        let reading = async {
            while let Some(message) = messages.try_next().await? {
                if matches!(message, SimpleQueryMessage::Row(row) if !take(&row)) {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        match block_on(reading) {
            Ok(true) if session.link()?.is_interrupted() => Err(cancelled()),
            Ok(true) => Ok(true),
            Ok(false) => session.finish().map(|()| false),
            Err(cause) => Err(session.fail(&cause, &self.sql, self.start)),
        }
    }
}

impl Connection for Session {
    fn execute(&mut self, sql: &str) -> Result<Option<u64>> {
        let statements = script::statements(sql);
        let (Some(first), Some(last)) = (statements.first(), statements.last()) else {
            return Ok(None);
        };
        if first.is_one_of(&COMMITTING) {
            self.refuse_if_aborted()?;
        }
        let count = self.run(sql)?;
        Ok(last.is_one_of(&CHANGING).then_some(count))
    }

    fn query(&mut self, sql: &str) -> Result<Rows<'_>> {
        query(self, sql, usize::MAX)
    }

    fn into_rows(self: Box<Self>, sql: &str) -> Result<Rows<'static>> {
        query(self, sql, SAMPLE)
    }

    fn loads_in_bulk(&self) -> bool {
        true
    }

    fn load(&mut self, table: &Relation, rows: &RecordBatch) -> Result<()> {
        for field in rows.schema().fields() {
            check_length(field.name())?;
        }
        self.copy(table, rows).map(drop)
    }

    fn create_from_arrow(
        &mut self,
        table: &Relation,
        temporary: bool,
        rows: Rows<'_>,
    ) -> Result<u64> {
        let table = table.as_created(temporary);
        let mut columns = Vec::new();
        for field in rows.schema().fields() {
            check_length(field.name())?;
            columns.push(format!(
                "{} {}",
                quote(field.name()),
                copy::column_type(field)?
            ));
        }
        let lifetime = if temporary { "temporary " } else { "" };
        self.run(&format!(
            "create {lifetime}table {table} ({})",
            columns.iter().format(", ")
        ))?;
        rows.map(|batch| self.copy(&table, &batch.map_err(rows_error)?))
            .sum()
    }

    fn is_open(&mut self) -> bool {
        self.link().is_ok_and(Link::is_reusable)
    }

    /// dbt connects anew for each node, so no hook's `set` may reach the next one.
    fn reset(&mut self) -> Result<()> {
        self.run(&format!("{FORGET}; {}", self.setup)).map(drop)
    }

    fn interrupt(&self) -> Interrupt {
        self.interrupt.clone()
    }
}
