//! Tables in the state schema that gather rows: the history, monitors' points, incidents and archives.
//!
//! Each starts with the columns `project` and `target`, and a logbook sees only the rows of its own.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray};
use foldhash::HashMap;
use itertools::Itertools;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value as Json, json};

use crate::context::Environment;
use crate::diagnostic::{Code, Error, Result};
use crate::warehouse::{Relation, Schema, SeedType, Session, rows_error};

/// A row, whose fields are the columns of its table.
pub(crate) trait Entry: Serialize + DeserializeOwned {
    const TABLE: &'static str;
    const COLUMNS: &'static [(&'static str, SeedType)];
}

pub(crate) struct Logbook<'a> {
    pub(crate) session: &'a Session,
    pub(crate) schema: Schema,
    pub(crate) project: &'a str,
    pub(crate) target: &'a str,
    /// The database is a file that is not there, and looking into it would make one.
    is_absent: bool,
    tables: Mutex<HashMap<&'static str, bool>>,
}

impl<'a> Logbook<'a> {
    pub(crate) fn new(environment: &'a Environment, target: &'a str, session: &'a Session) -> Self {
        let (dialect, warehouse) = (environment.dialect(), &environment.warehouse);
        let database = warehouse.database.as_deref();
        Self {
            session,
            schema: Schema {
                database: database.map(|it| dialect.identifier(it, environment.quoting.database)),
                name: super::schema_name(environment),
            },
            project: &environment.foundation.project_name,
            target,
            is_absent: warehouse.connector.would_create(),
            tables: Mutex::default(),
        }
    }

    pub(crate) fn table<T: Entry>(&self) -> Relation {
        Relation {
            schema: Some(self.schema.clone()),
            name: self.session.dialect().identifier(T::TABLE, false),
        }
    }

    pub(crate) fn has<T: Entry>(&self) -> Result<bool> {
        if let Some(known) = self.tables.lock().get(T::TABLE) {
            return Ok(*known);
        }
        let (session, table) = (self.session, self.table::<T>());
        let exists = !self.is_absent
            && session
                .with(|it| session.dialect().relation_kind(it, &table))?
                .is_some();
        self.tables.lock().insert(T::TABLE, exists);
        Ok(exists)
    }

    /// The session must have no transaction open, unless the table exists.
    pub(crate) fn prepare<T: Entry>(&self) -> Result<()> {
        if self.has::<T>()? {
            return Ok(());
        }
        let (session, dialect) = (self.session, self.session.dialect());
        let own = [("project", SeedType::Text), ("target", SeedType::Text)];
        let columns = own.iter().chain(T::COLUMNS);
        let columns = columns
            .map(|(name, kind)| format!("{name} {}", dialect.seed_type(*kind)))
            .join(", ");
        session.ensure_schema(&self.schema)?;
        let create = || {
            session.execute(&format!(
                "create table if not exists {} ({columns})",
                self.table::<T>()
            ))
        };
        // An attempt fails if another call makes the table at the same moment.
        create().or_else(|_| create()).or_else(|_| create())?;
        self.tables.lock().insert(T::TABLE, true);
        Ok(())
    }

    pub(crate) fn append<T: Entry>(&self, entries: &[T]) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        self.prepare::<T>()?;
        let rows = entries.iter().map(|it| json!(it)).collect_vec();
        let same = |text: &str| StringArray::from_iter_values(rows.iter().map(|_| text));
        let own = [
            ("project", same(self.project)),
            ("target", same(self.target)),
        ];
        let column = |&(name, kind): &(&'static str, SeedType)| {
            (
                name,
                rows.iter().map(|row| stored(&row[name], kind)).collect(),
            )
        };
        let columns = own.into_iter().chain(T::COLUMNS.iter().map(column));
        let columns = columns.map(|(name, texts)| (name, Arc::new(texts) as ArrayRef));
        let batch = RecordBatch::try_from_iter(columns).map_err(rows_error)?;
        self.session.load(&self.table::<T>(), &batch)
    }

    /// What follows `from` for its own rows. `and` can add to it.
    pub(crate) fn rows<T: Entry>(&self) -> String {
        let [project, target] = [self.project, self.target].map(|it| self.text(it));
        format!(
            "{} where project = {project} and target = {target}",
            self.table::<T>()
        )
    }

    /// `rest` is a condition, which an order and a limit may follow.
    pub(crate) fn read<T: Entry>(&self, rest: &str) -> Result<Vec<T>> {
        self.select(&format!("{} and {rest}", self.rows::<T>()))
    }

    /// Of the rows that meet a condition, the `count` of each group that are last by a column, in its order.
    pub(crate) fn latest<T: Entry>(
        &self,
        count: usize,
        [groups, order]: [&str; 2],
        condition: &str,
    ) -> Result<Vec<T>> {
        self.select(&format!(
            "(
    select *, row_number() over (partition by {groups} order by {order} desc) as weirline_rank
    from {} and {condition}
) as ranked
where weirline_rank <= {count}
order by {order}",
            self.rows::<T>()
        ))
    }

    fn select<T: Entry>(&self, from: &str) -> Result<Vec<T>> {
        if !self.has::<T>()? {
            return Ok(Vec::new());
        }
        let names = T::COLUMNS.iter().map(|it| it.0).join(", ");
        let entry = |row: Vec<Option<String>>| {
            let cells = T::COLUMNS.iter().zip(row);
            let fields = cells.map(|(&(name, kind), text)| (name.to_owned(), read(text, kind)));
            serde_json::from_value(Map::from_iter(fields).into()).map_err(|cause| {
                Error::new(
                    Code::State,
                    format!("a row of {} cannot be read: {cause}", self.table::<T>()),
                )
            })
        };
        let rows = self.session.texts(&format!("select {names} from {from}"))?;
        rows.into_iter().map(entry).collect()
    }

    pub(crate) fn delete<T: Entry>(&self, condition: &str) -> Result<()> {
        if self.has::<T>()? {
            self.session
                .execute(&format!("delete from {} and {condition}", self.rows::<T>()))?;
        }
        Ok(())
    }

    /// A text, as SQL.
    pub(crate) fn text(&self, text: &str) -> String {
        self.session.dialect().string_literal(text)
    }

    /// A condition that a column holds one of these texts.
    pub(crate) fn among(
        &self,
        column: &str,
        texts: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> String {
        match texts
            .into_iter()
            .map(|it| self.text(it.as_ref()))
            .join(", ")
        {
            none if none.is_empty() => "false".to_owned(),
            listed => format!("{column} in ({listed})"),
        }
    }

    pub(crate) fn compare(&self, column: &str, sign: &str, instant: Timestamp) -> String {
        self.session.dialect().compare_time(column, sign, instant)
    }
}

/// Times are stored in UTC, with no zone.
pub(crate) fn stored_time(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S%.6f").to_string()
}

fn stored(value: &Json, kind: SeedType) -> Option<String> {
    match (value, kind) {
        (Json::Null, _) => None,
        (Json::String(time), SeedType::Timestamp) => time.parse().ok().map(stored_time),
        // PostgreSQL's texts cannot hold it.
        (Json::String(text), _) => Some(text.replace('\0', "\u{fffd}")),
        (other, _) => Some(other.to_string()),
    }
}

fn read(text: Option<String>, kind: SeedType) -> Json {
    let Some(text) = text else { return Json::Null };
    match kind {
        SeedType::Text => text.into(),
        SeedType::Timestamp => json!(crate::manifest::instant(&text)),
        _ => text.parse().unwrap_or_default(),
    }
}
