//! Scratch space: a transaction that is never committed, so that not even a kill leaves a table.
//! Without transactions it is tables beside the model's, which the session drops.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value as Json;

use super::job::{self, Done, Task};
use super::{Maintenance, NodeResult, Purpose, Run, custom, maintain, stand_in};
use crate::compile::Compiler;
use crate::context::TimeSpan;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{Node, NodeIndex};
use crate::plan::{self, Decision};
use crate::state::{Record, Store};
use crate::warehouse::{Relation, RelationKind, Schema, Session};

/// Where one incremental model can be built as often as need be.
pub(crate) struct Scratch<'a> {
    pub(crate) node: &'a Arc<Node>,
    pub(crate) session: &'a Arc<Session>,
    pub(crate) compiler: &'a Compiler,
    run: &'a Run<'a>,
    store: Option<Store>,
}

impl Run<'_> {
    /// Lends `work` scratch space for a model. With `locks`, its table stays as it is meanwhile.
    pub(crate) fn in_scratch<T>(
        &self,
        index: NodeIndex,
        locks: bool,
        work: impl FnOnce(&Scratch<'_>) -> Result<T>,
    ) -> Result<T> {
        let runtime = &self.compiler.runtime;
        let (node, mut found) = (&runtime.manifest.nodes[index], None);
        let result = runtime.pool.session(node.id.as_str(), |session| {
            session.rehearse();
            // A store that a rehearsal makes is gone afterwards, so no other run may know of it.
            let run = &self.beside(self.compiler, Maintenance::new(runtime));
            job::with_task(run, node, session, |task| {
                check(task)?;
                let store = run.maintenance.stores.open(session, &node.relation).ok();
                session.begin()?;
                session.hold(true);
                if locks {
                    task.lock_early(false)?;
                }
                found = Some(work(&Scratch {
                    node,
                    session,
                    compiler: self.compiler,
                    run,
                    store,
                })?);
                Ok(Done::built("", None))
            })
        });
        found.ok_or_else(|| failure(result))
    }

    /// Replaces a model's table by its full build, under the history guard.
    pub(crate) fn repair(&self, index: NodeIndex) -> Result<()> {
        let runtime = &self.compiler.runtime;
        let node = &runtime.manifest.nodes[index];
        let result = runtime.pool.session(node.id.as_str(), |session| {
            job::with_task(self, node, session, |task| {
                task.check_screening()?;
                maintain::repair(task)
            })
        });
        succeeded(result).map(drop)
    }

    /// A run that shares only the graph and the listener with this one.
    fn beside<'b>(&'b self, compiler: &'b Compiler, maintenance: Maintenance) -> Run<'b> {
        Run {
            compiler,
            maintenance,
            screening: Default::default(),
            retry_batches: Default::default(),
            ..*self
        }
    }
}

fn check(task: &Task<'_>) -> Result<()> {
    let (node, macros) = (task.node, &task.compiler.runtime.manifest.macros);
    Error::check(plan::unsupported(node, macros, task.session.dialect()))?;
    if custom::find(node, macros).is_none() {
        return Ok(());
    }
    let message = "a project's own materialization cannot be run in scratch space";
    Err(node
        .place(Diagnostic::new(Code::Unsupported, message))
        .into())
}

pub(super) fn succeeded(result: NodeResult) -> Result<NodeResult> {
    match result.status.is_ok() {
        true => Ok(result),
        false => Err(failure(result)),
    }
}

fn failure(result: NodeResult) -> Error {
    let cancelled = || Error::new(Code::Cancelled, result.message);
    result.error.map_or_else(cancelled, Error::from)
}

impl Scratch<'_> {
    /// What was saved by the last run of the model or, if it is blue-green, of its twin.
    pub(crate) fn record_of(&self, node: &Node) -> Result<Option<Record>> {
        let table = match node.is_blue_green() {
            true => maintain::twin_of(self.session.dialect(), &node.relation),
            false => node.relation.clone(),
        };
        let Some(store) = self.store.as_ref().filter(|it| it.covers(&table)) else {
            return Ok(None);
        };
        match store.load(self.session, &table)? {
            Some(record) if self.session.relation_kind(&table)?.is_some() => {
                Ok(record.describes(self.session, &table)?.then_some(record))
            }
            _ => Ok(None),
        }
    }

    /// A free place for a table or a view. SQL may qualify columns with a table's name, so that
    /// stays the name of `like`, unless the role may not create schemas.
    pub(crate) fn place(&self, like: &Relation, kind: RelationKind) -> Result<Relation> {
        let (dialect, own) = (self.session.dialect(), &self.node.relation);
        if !self.session.has_transactions() {
            return self.session.scratch(own, kind);
        }
        let name = format!("weirline_scratch_{}", uuid::Uuid::new_v4().simple());
        let schema = Schema {
            database: own.schema.as_ref().and_then(|it| it.database.clone()),
            name: dialect.identifier(&name, true),
        };
        let statement = dialect.create_schema(&schema);
        if !self.session.would_accept(&statement)? {
            return Ok(own.sibling(name));
        }
        self.session.execute(&statement)?;
        Ok(Relation {
            schema: Some(schema),
            name: like.name.clone(),
        })
    }

    /// Runs the model into `table` as `build` would, at the time and with the inputs of `compiler`.
    /// A microbatch model goes back to `batches_from`, if that is given.
    pub(crate) fn build(
        &self,
        table: &Relation,
        compiler: &Compiler,
        batches_from: Option<Timestamp>,
    ) -> Result<Option<Decision>> {
        let mut node = stand_in::of(self.node, table.clone());
        // A rebuild on schedule would hide drift, and a refusal to rebuild guards nothing here.
        let refuses = node.config.flag("full_refresh") == Some(false);
        let keys = ["blue_green", "full_refresh_schedule", "on_logic_change"].into_iter();
        for key in keys.chain(refuses.then_some("full_refresh")) {
            let _ = node.config.set(key, Json::Null);
        }
        let maintenance = Maintenance {
            stores: Arc::clone(&self.run.maintenance.stores),
            purpose: Purpose::Build,
            allow_row_loss: false,
        };
        let mut run = self.run.beside(compiler, maintenance);
        run.event_time = TimeSpan {
            start: batches_from,
            end: None,
        };
        let result = job::with_task(&run, &Arc::new(node), self.session, maintain::run);
        Ok(succeeded(result)?.decision)
    }
}
