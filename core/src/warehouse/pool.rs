//! The connections of one call, and what they have learnt of the warehouse's relations.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use parking_lot::Mutex;

use super::stop::Watched;
use super::{Connection, Protection, Relation, RelationKind, Schema, Session, Stop, Warehouse};
use crate::diagnostic::Result;

/// Hears each statement, with the id of the node that sends it.
pub(crate) type StatementLog = Box<dyn Fn(&str, &str) + Send + Sync>;

/// Connects only when a statement is sent, and holds nothing open once it is dropped.
pub(crate) struct Pool {
    pub(super) warehouse: Arc<Warehouse>,
    pub(crate) stop: Arc<Stop>,
    pub(super) log: Option<StatementLog>,
    protection: OnceLock<Protection>,
    /// What the warehouse's clock showed, and when.
    pub(super) clock: OnceLock<(Timestamp, Instant)>,
    has_connected: AtomicBool,
    idle: Mutex<Vec<Open>>,
    /// One listing for each schema, by folded names.
    listings: Mutex<HashMap<SchemaKey, HashMap<String, RelationKind>>>,
    /// The project's own SQL may have made or dropped anything, so the listings no longer count.
    listings_stale: AtomicBool,
    /// What the call has yet to replace, by folded names.
    to_rebuild: Mutex<HashSet<(Option<SchemaKey>, String)>>,
}

type SchemaKey = (Option<String>, String);

pub(super) struct Open {
    _watched: Watched,
    pub(super) connection: Box<dyn Connection>,
}

impl Pool {
    pub(crate) fn new(
        warehouse: Arc<Warehouse>,
        stop: Arc<Stop>,
        log: Option<StatementLog>,
    ) -> Arc<Self> {
        Arc::new(Self {
            warehouse,
            stop,
            log,
            protection: OnceLock::new(),
            clock: OnceLock::new(),
            has_connected: AtomicBool::new(false),
            idle: Mutex::default(),
            listings: Mutex::default(),
            listings_stale: AtomicBool::new(false),
            to_rebuild: Mutex::default(),
        })
    }

    /// Lends `work` a session for `node`. What it leaves uncommitted is rolled back.
    pub(crate) fn session<T>(
        self: &Arc<Self>,
        node: &str,
        work: impl FnOnce(&Arc<Session>) -> T,
    ) -> T {
        let session = Arc::new(Session::new(Arc::clone(self), node));
        let result = work(&session);
        let open = session.release();
        if !self.warehouse.connector.renews() {
            self.idle.lock().extend(open);
        }
        result
    }

    /// Other connections to the same warehouse, for what must follow a cancelled call.
    pub(crate) fn unstoppable(&self) -> Arc<Self> {
        Self::new(Arc::clone(&self.warehouse), Arc::default(), None)
    }

    pub(crate) fn has_connected(&self) -> bool {
        self.has_connected.load(Ordering::Relaxed)
    }

    /// From now on, its sessions refuse to change these tables.
    pub(crate) fn protect(&self, protection: Protection) {
        self.protection.get_or_init(|| protection);
    }

    pub(crate) fn check_write(&self, sql: &str) -> Result<()> {
        self.protection.get().map_or(Ok(()), |it| it.check(sql))
    }

    /// Closes the idle connections now, whoever still refers to the pool.
    pub(crate) fn close(&self) {
        self.idle.lock().clear();
    }

    /// A connection that the caller keeps.
    pub(crate) fn detach(&self) -> Result<Box<dyn Connection>> {
        Ok(self.take()?.connection)
    }

    pub(super) fn take(&self) -> Result<Open> {
        // An embedded database closes with its last connection, and forgets what hooks attached.
        let mut unfit = Vec::new();
        while let Some(mut open) = self.idle.lock().pop() {
            if open.connection.is_open() {
                return Ok(open);
            }
            unfit.push(open);
        }
        let connection = self
            .warehouse
            .connector
            .connect(&|| self.stop.is_requested())?;
        self.has_connected.store(true, Ordering::Relaxed);
        Ok(Open {
            _watched: self.stop.watch(connection.interrupt()),
            connection,
        })
    }

    pub(super) fn has_current_listings(&self) -> bool {
        !self.listings_stale.load(Ordering::SeqCst)
    }

    pub(super) fn forget_listings(&self) {
        self.listings_stale.store(true, Ordering::SeqCst);
    }

    /// What `name` is in `schema`, from a listing that `list` makes on first use.
    pub(super) fn listed_kind(
        &self,
        schema: &Schema,
        relation: &Relation,
        list: impl FnOnce() -> Result<Vec<(String, RelationKind)>>,
    ) -> Result<Option<RelationKind>> {
        let dialect = &self.warehouse.dialect;
        let key = self.key(schema);
        // The lock is held while listing, or a relation recorded meanwhile would be lost.
        let mut listings = self.listings.lock();
        if !listings.contains_key(&key) {
            let fold = |(name, kind): (String, _)| (dialect.fold_stored(&name), kind);
            listings.insert(key.clone(), list()?.into_iter().map(fold).collect());
        }
        Ok(listings[&key].get(&dialect.fold(&relation.name)).copied())
    }

    /// Notes a relation that the engine has built and committed.
    pub(crate) fn record(&self, relation: &Relation, kind: RelationKind) {
        self.to_rebuild.lock().remove(&self.relation_key(relation));
        let Some(schema) = &relation.schema else {
            return;
        };
        if let Some(listing) = self.listings.lock().get_mut(&self.key(schema)) {
            listing.insert(self.warehouse.dialect.fold(&relation.name), kind);
        }
    }

    /// Notes the relations that this call will replace whole, each until it is recorded.
    pub(crate) fn expect_rebuilt<'a>(&self, relations: impl IntoIterator<Item = &'a Relation>) {
        let keys = relations.into_iter().map(|it| self.relation_key(it));
        self.to_rebuild.lock().extend(keys);
    }

    pub(crate) fn is_rebuilt_later(&self, relation: &Relation) -> bool {
        self.to_rebuild
            .lock()
            .contains(&self.relation_key(relation))
    }

    pub(super) fn relation_key(&self, relation: &Relation) -> (Option<SchemaKey>, String) {
        let schema = relation.schema.as_ref().map(|schema| self.key(schema));
        (schema, self.warehouse.dialect.fold(&relation.name))
    }

    fn key(&self, schema: &Schema) -> SchemaKey {
        let dialect = &self.warehouse.dialect;
        (
            schema.database.as_ref().map(|name| dialect.fold(name)),
            dialect.fold(&schema.name),
        )
    }
}
