//! What weirline remembers, in a schema of the warehouse.
//!
//! Each database has its own, since a transaction may write to only one. Losing it costs a
//! rebuild at most, and never gives a wrong table.

mod census;
mod journal;
mod ledger;
mod logbook;
mod record;

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::context::Environment;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::warehouse::{Dialect, Identifier, Relation, Schema, SeedType, Session, is_scratch_name};
use ledger::Ledger;

pub(crate) use census::{Census, Counter, SMALL_TABLE};
pub(crate) use journal::Reader;
pub(crate) use logbook::{Entry, Logbook, stored_time};
pub(crate) use record::{
    Arrivals, Backfilled, Cursor, Fingerprint, Log, Mark, Record, Regions, Tracked,
};

const FORMAT_VERSION: u64 = 1;

/// The state of the tables of one database.
#[derive(Debug, Clone)]
pub(crate) struct Store {
    schema: Schema,
    /// Used where there are no transactions.
    ledger: Arc<Ledger>,
    /// Only a rehearsal that could not make it has such a store.
    is_absent: bool,
}

/// The stores that one call has opened.
pub(crate) struct Stores {
    schema: Identifier,
    opened: Mutex<HashMap<Schema, Result<Store>>>,
}

fn schema_name(environment: &Environment) -> Identifier {
    let default = || format!("{}_weirline", environment.warehouse.schema);
    let name = environment
        .policy
        .state_schema
        .clone()
        .unwrap_or_else(default);
    environment
        .dialect()
        .identifier(&name, environment.quoting.schema)
}

impl Stores {
    pub(crate) fn new(environment: &Environment) -> Self {
        Self {
            schema: schema_name(environment),
            opened: Mutex::default(),
        }
    }

    fn beside(&self, table: &Relation) -> Store {
        let database = table.schema.as_ref().and_then(|it| it.database.clone());
        Store {
            schema: Schema {
                database,
                name: self.schema.clone(),
            },
            ledger: Arc::default(),
            is_absent: false,
        }
    }

    /// The store for a table, if there is one. It changes nothing.
    pub(crate) fn find(&self, session: &Session, table: &Relation) -> Result<Option<Store>> {
        let store = self.beside(table);
        Ok(store.exists(session)?.then_some(store))
    }

    /// The store for a table, made if need be, and known to take writes. The session must have no
    /// transaction open, unless it is a rehearsal.
    pub(crate) fn open(&self, session: &Session, table: &Relation) -> Result<Store> {
        let store = self.beside(table);
        if session.is_rehearsal() && !session.has_transactions() {
            let find = || {
                Ok(Store {
                    is_absent: !store.exists(session)?,
                    ..store.clone()
                })
            };
            return self
                .opened
                .lock()
                .entry(store.schema.clone())
                .or_insert_with(find)
                .clone();
        }
        let mut opened = self.opened.lock();
        let entry = opened.entry(store.schema.clone());
        let prepare = || {
            let prepared = store.prepare(session);
            if prepared.is_err() {
                session.roll_back()?;
            }
            prepared
        };
        // The first attempt fails if another call makes the store at the same moment.
        let opening = || prepare().or_else(|_| prepare()).map(|()| store.clone());
        entry.or_insert_with(opening).clone()
    }
}

impl Store {
    fn table(&self, dialect: &dyn Dialect, name: &str) -> Relation {
        Relation {
            schema: Some(self.schema.clone()),
            name: dialect.identifier(name, false),
        }
    }

    fn exists(&self, session: &Session) -> Result<bool> {
        let dialect = session.dialect();
        let format = self.table(dialect, "state_format");
        if session
            .with(|it| dialect.relation_kind(it, &format))?
            .is_none()
        {
            return Ok(false);
        }
        let version = session
            .row(&format!("select max(version) from {format}"))?
            .count(0);
        if version > FORMAT_VERSION {
            let message = format!(
                "the state in {} has format {version}, and this weirline reads {FORMAT_VERSION}",
                self.schema
            );
            let problem = Diagnostic::new(Code::State, message);
            return Err(problem.with_hint("upgrade weirline").into());
        }
        Ok(true)
    }

    fn prepare(&self, session: &Session) -> Result<()> {
        let dialect = session.dialect();
        let [format, models] = ["state_format", "models"].map(|it| self.table(dialect, it));
        let text = dialect.seed_type(SeedType::Text);
        let version = if session.has_transactions() {
            ""
        } else {
            ", version bigint"
        };
        let create = || {
            session.begin()?;
            if !session.schema_exists(&self.schema)? {
                session.execute(&dialect.create_schema(&self.schema))?;
            }
            session.execute(&format!(
                "create table if not exists {models} (relation {text}, record {text}{version})"
            ))?;
            session.execute(&format!(
                "create table {format} as select {FORMAT_VERSION} as version"
            ))?;
            session.commit()
        };
        let prepared = self.exists(session).and_then(|exists| match exists {
            true if !session.has_transactions() => Ledger::tidy(session, &models),
            true => session
                .execute(&format!("delete from {models} where relation is null"))
                .map(drop),
            false => create(),
        });
        prepared.map_err(|error| self.unusable(error))
    }

    fn unusable(&self, error: Error) -> Error {
        if error.code() != Code::Warehouse {
            return error;
        }
        error.map(|cause| {
            let message = format!("cannot keep state in {}: {}", self.schema, cause.message);
            let hint = "let this role write to that schema, or set state_schema in weirline.yml";
            Diagnostic::new(Code::State, message).with_hint(hint)
        })
    }

    /// Whether this is where the state of `table` would be.
    pub(crate) fn covers(&self, table: &Relation) -> bool {
        table
            .schema
            .as_ref()
            .is_some_and(|it| it.database == self.schema.database)
    }

    /// What was saved for a table. It may be out of date: see `Record::describes`.
    pub(crate) fn load(&self, session: &Session, table: &Relation) -> Result<Option<Record>> {
        let (models, key) = self.entry(session.dialect(), table);
        let json = match session.has_transactions() {
            true => session
                .row(&format!(
                    "select record from {models} where relation = {key}"
                ))?
                .text(0),
            false => Ledger::latest(session, (self.holding(&models, table), &key))?.record,
        };
        Ok(json.and_then(|json| serde_json::from_str(&json).ok()))
    }

    /// Call it in the transaction that writes the table, or else under the table's lock.
    pub(crate) fn save(&self, session: &Session, table: &Relation, record: &Record) -> Result<()> {
        self.put(session, table, Some(serde_json::json!(record).to_string()))
    }

    pub(crate) fn forget(&self, session: &Session, table: &Relation) -> Result<()> {
        self.put(session, table, None)
    }

    fn put(&self, session: &Session, table: &Relation, json: Option<String>) -> Result<()> {
        let (models, key) = self.entry(session.dialect(), table);
        if !session.has_transactions() {
            return self
                .ledger
                .add(session, (self.holding(&models, table), &key), json);
        }
        session.execute(&format!("delete from {models} where relation = {key}"))?;
        if let Some(json) = json.map(|it| session.dialect().string_literal(&it)) {
            session.execute(&format!("insert into {models} values ({key}, {json})"))?;
        }
        Ok(())
    }

    fn holding<'a>(&self, models: &'a Relation, table: &Relation) -> Option<&'a Relation> {
        Some(models).filter(|_| !self.is_absent && !is_scratch_name(&table.name.name))
    }

    fn entry(&self, dialect: &dyn Dialect, table: &Relation) -> (Relation, String) {
        let key = dialect.string_literal(&name_of(dialect, table));
        (self.table(dialect, "models"), key)
    }
}

/// The name under which a table's state is kept. It has no database, which a copied file changes.
pub(crate) fn name_of(dialect: &dyn Dialect, table: &Relation) -> String {
    let parts = table.schema.iter().map(|it| &it.name).chain([&table.name]);
    parts
        .map(|part| dialect.quote(&dialect.fold(part)))
        .join(".")
}

/// A short text that differs whenever one of the parts does.
pub(crate) fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(&hasher.finalize()[..16])
}
