//! One node's use of the warehouse: a connection on demand, and its transaction.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use parking_lot::Mutex;
use regex::regex;
use serde_json::{Map, Value as Json};

use super::comment::Comment;
use super::pool::Open;
use super::steps::{Steps, is_scratch_name};
use super::{
    Alteration, Column, Connection, Cost, Dialect, Pool, Relation, RelationKind, Swap, rows_error,
};
use super::{Schema, script};
use crate::diagnostic::{Code, Error, Result};

pub(crate) struct Session {
    pool: Arc<Pool>,
    node: String,
    open: Mutex<Option<Open>>,
    in_transaction: AtomicBool,
    /// Nothing that it writes will last.
    is_rehearsal: AtomicBool,
    was_asked: AtomicBool,
    /// Nothing may end the transaction.
    is_held: AtomicBool,
    comment: Mutex<Comment>,
    /// The tables whose rows the project's own SQL has changed, as `script::edited_tables` gives them.
    edited: Mutex<Vec<String>>,
    /// The node's config, for the connection once there is one.
    config: OnceLock<Map<String, Json>>,
    /// Absent where the warehouse has transactions.
    pub(super) steps: Option<Steps>,
}

/// All the rows of a query.
pub(crate) struct Fetched {
    pub(crate) schema: SchemaRef,
    pub(crate) batches: Vec<RecordBatch>,
}

impl Fetched {
    fn all(rows: super::Rows<'_>) -> Result<Self> {
        let schema = rows.schema();
        let batches = rows.collect::<Result<_, _>>().map_err(rows_error)?;
        Ok(Self { schema, batches })
    }
}

impl Session {
    pub(super) fn new(pool: Arc<Pool>, node: &str) -> Self {
        let has_transactions = pool.warehouse.dialect.capabilities().transactions;
        Self {
            steps: (!has_transactions).then(Steps::default),
            config: OnceLock::new(),
            pool,
            node: node.to_owned(),
            open: Mutex::default(),
            in_transaction: AtomicBool::new(false),
            is_rehearsal: AtomicBool::new(false),
            was_asked: AtomicBool::new(false),
            is_held: AtomicBool::new(false),
            comment: Mutex::default(),
            edited: Mutex::default(),
        }
    }

    pub(crate) fn pool(&self) -> &Arc<Pool> {
        &self.pool
    }

    pub(crate) fn dialect(&self) -> &dyn Dialect {
        &*self.pool.warehouse.dialect
    }

    /// Lends the connection, opening it if need be.
    pub(crate) fn with<T>(&self, work: impl FnOnce(&mut dyn Connection) -> Result<T>) -> Result<T> {
        self.pool.stop.check()?;
        self.was_asked.store(true, Ordering::Relaxed);
        let mut slot = self.open.lock();
        let open = match &mut *slot {
            Some(open) => open,
            empty => {
                let mut open = self.pool.take()?;
                if let Some(config) = self.config.get() {
                    open.connection.configure(config)?;
                }
                empty.insert(open)
            }
        };
        let result = work(&mut *open.connection);
        let is_lost = result
            .as_ref()
            .is_err_and(|error| error.code() == Code::Connection);
        // A new connection would commit the rest of a lost transaction, statement by statement.
        if is_lost && !self.in_transaction() {
            *slot = None;
        }
        result
    }

    /// Call it before the first statement.
    pub(crate) fn configure(&self, config: &Map<String, Json>) {
        if !self.has_transactions() {
            self.config.get_or_init(|| config.clone());
        }
    }

    /// What the statements have cost since this was last called.
    pub(crate) fn take_cost(&self) -> Option<Cost> {
        self.open.lock().as_mut()?.connection.take_cost()
    }

    /// Without them, `begin` and `commit` send nothing, and each statement lasts.
    pub(crate) fn has_transactions(&self) -> bool {
        self.steps.is_none()
    }

    pub(crate) fn execute(&self, sql: &str) -> Result<Option<u64>> {
        self.send(sql, |connection, sql| connection.execute(sql))
    }

    pub(crate) fn fetch(&self, sql: &str) -> Result<Fetched> {
        self.send(sql, |connection, sql| Fetched::all(connection.query(sql)?))
    }

    /// Like `fetch`, for a query that changes nothing and returns few rows.
    pub(crate) fn fetch_verdict(&self, sql: &str) -> Result<Fetched> {
        if self.in_transaction() || self.is_rehearsal() {
            return self.fetch(sql);
        }
        self.send(sql, |connection, sql| {
            Fetched::all(connection.query_alone(sql)?)
        })
    }

    fn send<T>(
        &self,
        sql: &str,
        work: impl FnOnce(&mut dyn Connection, &str) -> Result<T>,
    ) -> Result<T> {
        if let Some(steps) = &self.steps {
            return self.step(steps, sql, || self.send_as_it_is(sql, work));
        }
        if self.is_held() && script::ends_transaction(sql) {
            return Err(self.ended_early());
        }
        if self.is_rehearsal() {
            return self.send_in_rehearsal(sql, work);
        }
        // A script that fails may have begun a transaction, and may not have reached its end.
        let steps = script::transaction_steps(sql);
        if steps.contains(&true) {
            self.set_in_transaction(true);
        }
        let result = self.send_as_it_is(sql, work)?;
        if let Some(&is_open) = steps.last() {
            self.set_in_transaction(is_open);
        }
        Ok(result)
    }

    fn send_in_rehearsal<T>(
        &self,
        sql: &str,
        work: impl FnOnce(&mut dyn Connection, &str) -> Result<T>,
    ) -> Result<T> {
        if !self.in_transaction.swap(true, Ordering::Relaxed) {
            self.with(|connection| connection.execute("begin"))?;
        }
        let statements = script::statements(sql);
        if statements
            .iter()
            .any(|it| it.is_one_of(&script::COMMITTING))
        {
            let message = "a template commits, which cannot be done where nothing may change";
            return Err(Error::new(Code::Unsupported, message));
        }
        self.send_as_it_is(sql, work)
    }

    fn send_as_it_is<T>(
        &self,
        sql: &str,
        work: impl FnOnce(&mut dyn Connection, &str) -> Result<T>,
    ) -> Result<T> {
        self.pool.check_write(sql)?;
        let comment = self.comment.lock().clone();
        let commented = comment.added_to(sql);
        self.log(&commented);
        self.with(|connection| work(connection, &commented))
            .map_err(|error| comment.removed_from(error))
    }

    /// Puts a comment before or after what `execute` and `fetch` send from now on.
    pub(crate) fn set_comment(&self, text: &str, append: bool) {
        *self.comment.lock() = Comment::new(text, append);
    }

    /// Puts `built` in the place of `old`, inside the open transaction. Views of `old` keep working.
    pub(crate) fn swap(
        &self,
        built: (&Relation, RelationKind),
        old: (&Relation, RelationKind),
    ) -> Result<()> {
        self.pool.check_write(&self.dialect().drop(old.0, old.1))?;
        let swap = Swap {
            built,
            old,
            #[cfg(feature = "postgres")]
            is_rebuilt_later: &|relation| self.pool.is_rebuilt_later(relation),
        };
        self.with(|connection| self.dialect().replace(connection, &swap))
    }

    /// Drops or retypes columns inside the open transaction. Views of the table keep working.
    pub(crate) fn alter(
        &self,
        table: &Relation,
        statements: &dyn Fn(&Relation) -> Vec<String>,
    ) -> Result<()> {
        for sql in statements(table) {
            self.pool.check_write(&sql)?;
            self.log(&sql);
        }
        let alteration = Alteration {
            table,
            statements,
            #[cfg(feature = "postgres")]
            is_rebuilt_later: &|relation| self.pool.is_rebuilt_later(relation),
        };
        if !self.has_transactions() {
            let statements = statements(table);
            return statements
                .iter()
                .try_for_each(|sql| self.execute(sql).map(drop));
        }
        self.with(|connection| self.dialect().alter(connection, &alteration))
    }

    /// Takes note of SQL that the project wrote, which may do anything. Call it before sending.
    pub(crate) fn expect_anything(&self, sql: &str) {
        let changes_relations = regex!(
            r"(?i-u)\b(create|drop|alter|rename|attach|detach|import|call|execute|into|do)\b"
        );
        if changes_relations.is_match(sql) {
            self.pool.forget_listings();
        }
        self.edited.lock().extend(script::edited_tables(sql));
    }

    /// Whether the project's own SQL has changed rows of a table with this name, as far as its words tell.
    pub(crate) fn has_edited(&self, table: &Relation) -> bool {
        let is_it = |edited: &String| script::names_table(edited, &table.name.name);
        self.edited.lock().iter().any(is_it)
    }

    pub(crate) fn in_transaction(&self) -> bool {
        self.in_transaction.load(Ordering::Relaxed)
    }

    fn set_in_transaction(&self, open: bool) {
        self.in_transaction.store(open, Ordering::Relaxed);
    }

    /// Opens a transaction, unless one is open.
    pub(crate) fn begin(&self) -> Result<()> {
        if !self.in_transaction() && self.has_transactions() {
            self.send_as_it_is("begin", |connection, sql| connection.execute(sql))?;
        }
        self.set_in_transaction(true);
        Ok(())
    }

    /// Commits the transaction, if one is open.
    pub(crate) fn commit(&self) -> Result<()> {
        if self.in_transaction() && !self.is_rehearsal() {
            match self.has_transactions() {
                true => drop(self.execute("commit")?),
                false => self.set_in_transaction(false),
            }
        }
        Ok(())
    }

    /// Opens a transaction that no other writer of `table`, which need not exist, can overlap.
    /// Without transactions, the lock lasts as long as the session.
    pub(crate) fn lock(&self, table: &Relation) -> Result<()> {
        self.begin()?;
        match &self.steps {
            Some(steps) => self.lease(steps, table),
            None => self.with(|connection| self.dialect().lock_for_write(connection, table)),
        }
    }

    /// Takes back the transaction, if one is open. Scratch space keeps its tables.
    pub(crate) fn roll_back(&self) -> Result<()> {
        if self.is_scratch() {
            return Ok(());
        }
        self.hold(false);
        if !self.in_transaction() || !self.has_transactions() {
            self.set_in_transaction(false);
            return Ok(());
        }
        match self.execute("rollback") {
            // The warehouse has taken it back itself.
            Err(error) if error.code() == Code::Connection => *self.open.lock() = None,
            other => drop(other?),
        }
        self.set_in_transaction(false);
        Ok(())
    }

    /// From now on, all that is sent is part of one transaction, which is never committed.
    pub(crate) fn rehearse(&self) {
        self.is_rehearsal.store(true, Ordering::Relaxed);
    }

    /// Whether anything has been sent to the warehouse, or answered from what it said before.
    pub(crate) fn was_asked(&self) -> bool {
        self.was_asked.load(Ordering::Relaxed)
    }

    pub(crate) fn is_rehearsal(&self) -> bool {
        self.is_rehearsal.load(Ordering::Relaxed)
    }

    /// While the open transaction is held, a statement that would end it is an error.
    pub(crate) fn hold(&self, is_held: bool) {
        self.is_held.store(is_held, Ordering::Relaxed);
    }

    pub(crate) fn is_held(&self) -> bool {
        self.is_held.load(Ordering::Relaxed)
    }

    /// Whether it is a rehearsal that is held, and so can keep tables from one run to the next.
    pub(crate) fn is_scratch(&self) -> bool {
        self.is_rehearsal() && self.is_held()
    }

    fn ended_early(&self) -> Error {
        let message = match self.is_rehearsal() {
            true => "a template ends the transaction, which cannot be done in scratch space",
            false => {
                "test_before_publish cannot be honoured: a hook ends the transaction before the tests"
            }
        };
        Error::new(Code::Unsupported, message)
    }

    /// Lends `work` a rehearsal: this session if it is one, and else another.
    pub(crate) fn aside<T>(
        self: &Arc<Self>,
        work: impl FnOnce(&Arc<Self>) -> Result<T>,
    ) -> Result<T> {
        if self.is_rehearsal() {
            return work(self);
        }
        self.pool.session(&self.node, |other| {
            other.rehearse();
            work(other)
        })
    }

    /// The columns of a query. `None` if the warehouse refuses it, which the transaction survives.
    pub(crate) fn try_columns(&self, sql: &str) -> Result<Option<Vec<Column>>> {
        if self.has_transactions() {
            return self.sheltered(|connection| self.dialect().query_columns(connection, sql));
        }
        match self.query_columns(sql) {
            Err(error) if error.code() == Code::Warehouse => Ok(None),
            columns => columns.map(Some),
        }
    }

    /// The columns that a query would return, without running it.
    pub(crate) fn query_columns(&self, sql: &str) -> Result<Vec<Column>> {
        let ask = || self.with(|connection| self.dialect().query_columns(connection, sql));
        self.remembering(sql, |it| &mut it.columns, ask)
    }

    /// Whether the warehouse takes a statement that can be sent twice. Its effect may not last.
    pub(crate) fn would_accept(&self, sql: &str) -> Result<bool> {
        Ok(self.sheltered(|it| it.execute(sql))?.is_some())
    }

    fn sheltered<T>(
        &self,
        work: impl FnOnce(&mut dyn Connection) -> Result<T>,
    ) -> Result<Option<T>> {
        let is_sheltered = self.in_transaction();
        let [before, after] = self.dialect().shelter();
        self.with(|connection| {
            if is_sheltered {
                connection.execute(before)?;
            }
            let described = match work(connection) {
                Err(error) if error.code() != Code::Warehouse => return Err(error),
                described => described.ok(),
            };
            if is_sheltered {
                connection.execute(after)?;
            }
            Ok(described)
        })
    }

    /// Worth asking before `create_schema`, which needs a privilege even where the schema exists.
    pub(crate) fn schema_exists(&self, schema: &Schema) -> Result<bool> {
        let dialect = self.dialect();
        let existing = self.with(|it| dialect.list_schemas(it, schema.database.as_ref()))?;
        let wanted = dialect.fold(&schema.name);
        let is_wanted = |name: &String| dialect.fold_stored(name) == wanted;
        Ok(existing.iter().any(is_wanted))
    }

    /// Creates a schema unless it exists. The session must have no transaction open.
    pub(crate) fn ensure_schema(&self, schema: &Schema) -> Result<()> {
        let create = || match self.schema_exists(schema)? {
            true => Ok(()),
            false => self
                .execute(&self.dialect().create_schema(schema))
                .map(drop),
        };
        // An attempt fails if another call makes the schema at the same moment.
        create().or_else(|_| create()).or_else(|_| create())
    }

    /// What `relation` is, if it exists.
    pub(crate) fn relation_kind(&self, relation: &Relation) -> Result<Option<RelationKind>> {
        let dialect = self.dialect();
        self.was_asked.store(true, Ordering::Relaxed);
        // No listing has a name that the warehouse would cut short. The dialect refuses it.
        let longest = dialect.capabilities().max_name_length;
        let fits = longest.is_none_or(|bytes| relation.name.name.len() <= bytes)
            && !is_scratch_name(&relation.name.name);
        let ask = || match &relation.schema {
            Some(schema) if fits && self.pool.has_current_listings() && !self.in_transaction() => {
                let list = || self.with(|connection| dialect.list_relations(connection, schema));
                self.pool.listed_kind(schema, relation, list)
            }
            _ => self.with(|connection| dialect.relation_kind(connection, relation)),
        };
        self.remembering(relation, |it| &mut it.kinds, ask)
    }

    /// The columns of a relation that exists.
    pub(crate) fn columns(&self, relation: &Relation) -> Result<Vec<Column>> {
        let ask = || self.with(|connection| self.dialect().columns(connection, relation));
        self.remembering(relation, |it| &mut it.columns, ask)
    }

    /// Gives the connection back if it is fit for another node. Closing one rolls it back too.
    pub(super) fn release(&self) -> Option<Open> {
        let open = self.open.lock().take();
        let mut open = match &self.steps {
            Some(steps) => self.clean_up(steps, open)?,
            None => open?,
        };
        if self.in_transaction.swap(false, Ordering::Relaxed) && self.has_transactions() {
            self.log("rollback");
            open.connection.execute("rollback").ok()?;
        }
        open.connection.reset().ok()?;
        Some(open)
    }

    pub(super) fn log(&self, sql: &str) {
        if let Some(log) = &self.pool.log {
            log(&self.node, sql);
        }
    }
}
