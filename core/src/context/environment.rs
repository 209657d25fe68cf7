//! What the templates of all nodes share: in one load, and in one call.

use std::sync::{Arc, OnceLock};

use super::{Foundation, Invocation, LogLevel};
use crate::manifest::{
    Location, Macros, Manifest, NodeIndex, Origin, Policy, QueryComment, Settings,
};
use crate::template::Value;
use crate::warehouse::{Dialect, Pool, Quoting, Relation, Schema, StatementLog, Warehouse};

/// Everything that a node's parse depends on, apart from its own files.
pub(crate) struct Environment {
    pub(crate) foundation: Arc<Foundation>,
    pub(crate) warehouse: Arc<Warehouse>,
    pub(crate) quoting: Quoting,
    pub(crate) macros: Arc<Macros>,
    pub(crate) policy: Policy,
    pub(crate) query_comment: Option<QueryComment>,
    /// Each dbt_project.yml, the root's first.
    pub(crate) project_files: Vec<Origin>,
    /// What they hold, once a template has asked.
    pub(crate) project_settings: OnceLock<Vec<Settings>>,
}

impl Environment {
    pub(crate) fn dialect(&self) -> &Arc<dyn Dialect> {
        &self.warehouse.dialect
    }

    pub(crate) fn relation(&self, location: &Location, quoting: Quoting) -> Relation {
        let dialect = self.dialect();
        let database = location
            .database
            .as_ref()
            .map(|name| dialect.identifier(name, quoting.database));
        let schema = Schema {
            database,
            name: dialect.identifier(&location.schema, quoting.schema),
        };
        Relation {
            schema: Some(schema),
            name: dialect.identifier(&location.alias, quoting.identifier),
        }
    }
}

/// A loaded project during one call that renders for real.
pub(crate) struct Runtime {
    pub(crate) environment: Arc<Environment>,
    pub(crate) invocation: Arc<Invocation>,
    pub(crate) manifest: Arc<Manifest>,
    pub(crate) pool: Arc<Pool>,
    pub(crate) selected: Vec<NodeIndex>,
    /// One for the whole call, because packages keep caches in it.
    pub(super) graph: OnceLock<Value>,
}

impl Invocation {
    /// Connections that stop with the call, and log to it.
    pub(crate) fn pool(self: &Arc<Self>, warehouse: Arc<Warehouse>) -> Arc<Pool> {
        let log = self.debug.then(|| {
            let invocation = Arc::clone(self);
            let log = move |node: &str, sql: &str| {
                invocation.log(LogLevel::Debug, sql.to_owned(), Some(node))
            };
            Box::new(log) as StatementLog
        });
        Pool::new(warehouse, Arc::clone(&self.stop), log)
    }
}

impl Runtime {
    pub(crate) fn new(
        environment: &Arc<Environment>,
        invocation: &Arc<Invocation>,
        manifest: &Arc<Manifest>,
        selected: Vec<NodeIndex>,
    ) -> Arc<Self> {
        Arc::new(Self {
            environment: Arc::clone(environment),
            invocation: Arc::clone(invocation),
            manifest: Arc::clone(manifest),
            pool: invocation.pool(Arc::clone(&environment.warehouse)),
            selected,
            graph: OnceLock::new(),
        })
    }

    /// The same call, on other connections.
    pub(crate) fn on(&self, pool: Arc<Pool>) -> Arc<Self> {
        Arc::new(Self {
            environment: Arc::clone(&self.environment),
            invocation: Arc::clone(&self.invocation),
            manifest: Arc::clone(&self.manifest),
            pool,
            selected: self.selected.clone(),
            graph: OnceLock::new(),
        })
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        self.pool.close();
    }
}
