//! The tables of events. Each only gains the rows whose ids it lacks, so a batch can be sent again.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::Line;
use super::event::Event;
use crate::context::Environment;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::EventPolicy;
use crate::state::{digest, stored_time};
use crate::warehouse::{Dialect, Relation, RelationKind, Schema, SeedType, Session, rows_error};

const DEAD_LETTERS: &str = "dead_letters";
const LONGEST_NAME: usize = 48;
const EVENT_COLUMNS: [&str; 4] = ["event_id", "occurred_at", "loaded_at", "payload"];

pub(super) struct DeadLetter<'a> {
    pub(super) line: &'a Line,
    pub(super) reason: String,
}

pub(super) struct Tables<'a> {
    session: &'a Session,
    policy: &'a EventPolicy,
    /// The restricted one, and the open one.
    schemas: [Schema; 2],
}

pub(super) fn shown(table: &Relation) -> String {
    table
        .schema
        .iter()
        .map(|it| &it.name.name)
        .chain([&table.name.name])
        .join(".")
}

/// A type that is no plain name gets a digest, so that no two share a table.
fn table_name(kind: &str, policy: &EventPolicy) -> String {
    let is_taken = policy
        .types
        .values()
        .any(|it| it.table.as_deref() == Some(kind));
    match policy.types.get(kind).and_then(|it| it.table.clone()) {
        Some(name) => name,
        None if EventPolicy::is_table_name(kind) && !is_taken => kind.to_owned(),
        None => {
            let words = kind
                .split(|it: char| !it.is_ascii_alphanumeric())
                .filter(|it| !it.is_empty());
            let name: String = ["event"]
                .into_iter()
                .chain(words)
                .join("_")
                .to_lowercase()
                .chars()
                .take(LONGEST_NAME)
                .collect();
            format!("{name}__{}", &digest([kind])[..10])
        }
    }
}

fn texts(values: impl Iterator<Item = impl AsRef<str>>) -> ArrayRef {
    Arc::new(StringArray::from_iter_values(values))
}

impl<'a> Tables<'a> {
    pub(super) fn new(environment: &'a Environment, session: &'a Session) -> Result<Self> {
        let (dialect, warehouse, policy) = (
            session.dialect(),
            &environment.warehouse,
            &environment.policy.events,
        );
        let open = policy
            .schema
            .clone()
            .unwrap_or_else(|| format!("{}_events", warehouse.schema));
        let restricted = policy
            .restricted_schema
            .clone()
            .unwrap_or_else(|| format!("{open}_restricted"));
        if [&open, &warehouse.schema]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(&restricted))
        {
            let problem = Diagnostic::new(
                Code::InvalidProject,
                "events.restricted_schema must be a schema of its own",
            );
            return Err(problem.in_file("weirline.yml").into());
        }
        let schema = |name: String| Schema {
            database: warehouse
                .database
                .as_ref()
                .map(|it| dialect.identifier(it, environment.quoting.database)),
            name: dialect.identifier(&name, environment.quoting.schema),
        };
        Ok(Self {
            session,
            policy,
            schemas: [restricted, open].map(schema),
        })
    }

    fn dialect(&self) -> &dyn Dialect {
        self.session.dialect()
    }

    /// In quotes, since it may be a reserved word, and in the case that it would have without.
    fn table(&self, schema: usize, name: &str) -> Relation {
        let folded = self.dialect().fold_unquoted(name);
        Relation {
            schema: Some(self.schemas[schema].clone()),
            name: self.dialect().identifier(&folded, true),
        }
    }

    /// Shippers take turns, so that none misses another's ids, and arrival times only rise.
    pub(super) fn lock(&self) -> Result<()> {
        for schema in &self.schemas {
            self.session.ensure_schema(schema)?;
        }
        self.session.lock(&self.table(0, DEAD_LETTERS))
    }

    /// False if a relation of that name has other columns.
    fn prepare(&self, table: &Relation, names: [&str; 4], types: [&str; 4]) -> Result<bool> {
        let (session, dialect) = (self.session, self.dialect());
        if let Some(kind) = session.with(|it| dialect.relation_kind(it, table))? {
            return Ok(kind == RelationKind::Table
                && session
                    .columns(table)?
                    .iter()
                    .map(|it| it.name.to_lowercase())
                    .eq(names));
        }
        let columns = names
            .iter()
            .zip(types)
            .map(|(name, kind)| format!("{name} {kind}"));
        session.execute(&format!("create table {table} ({})", columns.format(", ")))?;
        for column in ["event_id", "loaded_at"]
            .into_iter()
            .filter(|_| dialect.wants_indexes())
        {
            session.execute(&dialect.create_index(table, &json!({"columns": [column]}))?)?;
        }
        Ok(true)
    }

    /// The raw table and the sanitised one. `None` if either name is another table's.
    pub(super) fn of_type(&self, kind: &str) -> Result<Option<[Relation; 2]>> {
        let [text, time] =
            [SeedType::Text, SeedType::Timestamp].map(|it| self.dialect().seed_type(it));
        let pair = [0, 1].map(|it| self.table(it, &table_name(kind, self.policy)));
        let fits = |table| {
            self.prepare(
                table,
                EVENT_COLUMNS,
                [text, time, time, self.dialect().json_type()],
            )
        };
        Ok((fits(&pair[1])? && fits(&pair[0])?).then_some(pair))
    }

    /// Each event comes with its sanitised payload. Gives how many were new.
    pub(super) fn append(
        &self,
        [raw, open]: &[Relation; 2],
        events: &[(&Event<'_>, String)],
        now: Timestamp,
    ) -> Result<u64> {
        let columns = [
            texts(events.iter().map(|it| &it.0.id)),
            texts(events.iter().map(|it| stored_time(it.0.occurred_at))),
            texts(events.iter().map(|it| &it.0.payload)),
            texts(events.iter().map(|it| &it.1)),
        ];
        let [time, json] = [
            self.dialect().seed_type(SeedType::Timestamp),
            self.dialect().json_type(),
        ];
        let values = |payload: &str| {
            [
                format!("cast(c1 as {time})"),
                format!("cast({payload} as {json})"),
            ]
        };
        self.staged(&columns, |staged| {
            self.insert(staged, raw, values("c2"), now)?;
            self.insert(staged, open, values("c3"), now)
        })
    }

    /// The id of a dead letter is a digest of what is kept of it.
    pub(super) fn reject(&self, letters: &[DeadLetter<'_>], now: Timestamp) -> Result<()> {
        if letters.is_empty() {
            return Ok(());
        }
        let [text, time] =
            [SeedType::Text, SeedType::Timestamp].map(|it| self.dialect().seed_type(it));
        let table = self.table(0, DEAD_LETTERS);
        if !self.prepare(
            &table,
            ["event_id", "reason", "loaded_at", "line"],
            [text, text, time, text],
        )? {
            return Err(Diagnostic::new(
                Code::SchemaChanged,
                format!("{table} is not weirline's table of dead letters"),
            )
            .into());
        }
        let id = |it: &DeadLetter| digest([&it.line.bytes[..], &it.line.length.to_le_bytes()]);
        let letters = letters
            .iter()
            .map(|it| (id(it), it))
            .unique_by(|it| it.0.clone())
            .collect_vec();
        // Bytes that no text can hold are written as \xff.
        let kept = |line: &Line| {
            line.bytes
                .utf8_chunks()
                .map(|it| {
                    format!(
                        "{}{}",
                        it.valid().replace('\0', "\\x00"),
                        it.invalid().escape_ascii()
                    )
                })
                .join("")
        };
        let columns = [
            texts(letters.iter().map(|it| &it.0)),
            texts(letters.iter().map(|it| &it.1.reason)),
            texts(letters.iter().map(|it| kept(it.1.line))),
        ];
        self.staged(&columns, |staged| {
            self.insert(staged, &table, ["c1", "c2"].map(str::to_owned), now)
        })
        .map(drop)
    }

    /// Lends `work` a table of texts, named `c0` and on. Where it cannot be temporary, it is in the restricted schema.
    fn staged(
        &self,
        columns: &[ArrayRef],
        work: impl FnOnce(&Relation) -> Result<u64>,
    ) -> Result<u64> {
        let (session, dialect) = (self.session, self.dialect());
        let rows = RecordBatch::try_from_iter(
            columns
                .iter()
                .enumerate()
                .map(|(at, it)| (format!("c{at}"), Arc::clone(it))),
        )
        .map_err(rows_error)?;
        let staged = session.temporary(&self.table(0, DEAD_LETTERS))?;
        let start = dialect.create_table(
            &staged,
            crate::warehouse::TableOptions {
                temporary: true,
                ..Default::default()
            },
        );
        session.execute(&format!(
            "{start} ({})",
            (0..columns.len())
                .map(|at| format!("c{at} {}", dialect.seed_type(SeedType::Text)))
                .format(", ")
        ))?;
        session.load(&staged, &rows)?;
        // The lines after the first may quote an event.
        let first_line = |it: Diagnostic| {
            Diagnostic::new(it.code, it.message.lines().next().unwrap_or_default())
        };
        let added = work(&staged).map_err(|error| error.map(first_line))?;
        session
            .discard(&staged, RelationKind::Table)
            .map(|()| added)
    }

    /// A model that has read up to one arrival time must find all later rows after it, whatever the clock says.
    fn insert(
        &self,
        staged: &Relation,
        table: &Relation,
        [second, fourth]: [String; 2],
        now: Timestamp,
    ) -> Result<u64> {
        let (session, dialect) = (self.session, self.dialect());
        let latest = session
            .row(&format!("select max(loaded_at) from {table}"))?
            .instant(0);
        let arrival = latest
            .and_then(|it| it.checked_add(SignedDuration::from_millis(1)).ok())
            .map_or(now, |it| it.max(now));
        let arrival = format!(
            "cast({} as {})",
            dialect.string_literal(&stored_time(arrival)),
            dialect.seed_type(SeedType::Timestamp)
        );
        let new = format!(
            "from {staged} as staged where not exists (select 1 from {table} as kept where kept.event_id = staged.c0)"
        );
        let added = session.execute(&format!(
            "insert into {table} select c0, {second}, {arrival}, {fourth} {new}"
        ))?;
        let counted = || {
            session
                .row(&format!(
                    "select count(*) from {table} where loaded_at = {arrival}"
                ))
                .map(|it| it.count(0))
        };
        added
            .filter(|_| session.has_transactions())
            .map_or_else(counted, Ok)
    }
}
