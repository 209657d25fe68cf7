//! Takes a model's lock, and finds out where its table stands.

use std::cell::{Cell, OnceCell};

use super::logic::{self, FullBuild};
use crate::diagnostic::{Code, Result};
use crate::manifest::Node;
use crate::plan::Situation;
use crate::plan::rebuild::Standing;
use crate::run::job::Task;
use crate::state::{Record, Store};
use crate::warehouse::RelationKind;

/// One attempt to bring a table up to date.
pub(super) struct Upkeep<'a> {
    pub(super) task: &'a Task<'a>,
    /// Absent if state cannot be kept, and the model can do without.
    pub(super) store: Option<Store>,
    pub(super) situation: Situation,
    /// Absent unless it describes the table that is there.
    pub(super) record: Option<Record>,
    /// The same, even if it was discarded.
    pub(super) stored: Option<Record>,
    /// `Session::lasting_changes` when a write was announced.
    pub(super) announced_at: Cell<Option<u64>>,
    full_build: OnceCell<Option<FullBuild>>,
}

impl<'a> Upkeep<'a> {
    pub(super) fn for_writing(task: &'a Task<'a>) -> Result<Self> {
        let (node, session) = (task.node, task.session);
        let store = task.run.maintenance.stores.open(session, &node.relation);
        let store = optional(node, store.map(Some))?;
        task.lock_early(node.follows_keys() || node.may_look_back())?;
        let upkeep = Self::observe(task, store)?;
        let is_adopted = upkeep.has_table() && upkeep.record.is_none() && upkeep.store.is_some();
        if !node.is_auto()
            && (is_adopted || (node.rebuilds_on_new_logic() && upkeep.record.is_some()))
        {
            upkeep.full_build();
        }
        Ok(upkeep)
    }

    pub(super) fn for_plan(task: &'a Task<'a>) -> Result<Self> {
        let store = task
            .run
            .maintenance
            .stores
            .find(task.session, &task.node.relation);
        if store.is_err() {
            task.session.roll_back()?;
        }
        let upkeep = Self::observe(task, optional(task.node, store)?)?;
        if upkeep.record.is_some() && !task.node.is_auto() {
            upkeep.full_build();
        }
        Ok(upkeep)
    }

    fn observe(task: &'a Task<'a>, store: Option<Store>) -> Result<Self> {
        let (session, table, situation) = (task.session, &task.node.relation, task.situation()?);
        let stored = store.as_ref().map(|it| it.load(session, table));
        let stored = stored.transpose()?.flatten();
        let mut record = stored.clone();
        let has_table = situation.existing == Some(RelationKind::Table);
        if let Some(found) = &record
            && !(has_table && found.describes(session, table)?)
        {
            record = None;
        }
        Ok(Self {
            task,
            store,
            situation,
            record,
            stored,
            announced_at: Cell::new(None),
            full_build: OnceCell::new(),
        })
    }

    pub(super) fn has_table(&self) -> bool {
        self.situation.existing == Some(RelationKind::Table)
    }

    /// What a full build would be today. It takes a render of its own, so it is asked for sparingly.
    pub(super) fn full_build(&self) -> Option<&FullBuild> {
        self.full_build
            .get_or_init(|| logic::rehearse(self.task))
            .as_ref()
    }

    pub(super) fn standing(&self) -> Standing<'_> {
        // An `auto` model has its logic compared once its views are written out.
        let rehearsed = self
            .full_build
            .get()
            .and_then(Option::as_ref)
            .filter(|_| !self.task.node.is_auto());
        Standing {
            situation: self.situation,
            record: self.record.as_ref(),
            logic: rehearsed.map(|it| it.logic.as_str()),
            now: self.task.compiler.runtime.invocation.now,
        }
    }
}

/// A model that dbt could build needs no right to the state's schema.
fn optional(node: &Node, store: Result<Option<Store>>) -> Result<Option<Store>> {
    let needs_state = node.follows_keys()
        || node.rebuilds_on_new_logic()
        || node.config.explicit("full_refresh_schedule").is_some();
    match store {
        Err(error) if !needs_state && matches!(error.code(), Code::State | Code::Warehouse) => {
            Ok(None)
        }
        other => other,
    }
}
