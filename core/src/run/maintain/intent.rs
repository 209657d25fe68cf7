//! Without transactions, a table and its record are written one after the other. So the record first
//! says that a write is under way. If that is all it ever says, the model's next run repeats the
//! write from the old watermarks, and its children take the table for rebuilt.

use super::follow;
use super::observe::Upkeep;
use crate::diagnostic::Result;
use crate::state::{Fingerprint, Record};

impl Upkeep<'_> {
    /// For a write that keeps the table, and after which the record would be `next`.
    pub(super) fn announce_part(&self, next: &Record) -> Result<()> {
        let Some(record) = self
            .record
            .as_ref()
            .filter(|_| !self.task.session.has_transactions())
        else {
            return Ok(());
        };
        // Nothing depends on the record of a routine write that nobody follows.
        let is_counted = record.table.census.is_some() || follow::is_followed(self.task);
        match is_counted || next.rewritten_since(&record.cursor).is_some() {
            true => self.announce(record.clone()),
            false => Ok(()),
        }
    }

    /// The watermarks do not hold for a table that other SQL may have built.
    pub(super) fn announce_whole(&self) -> Result<()> {
        let Some(mut record) = self
            .stored
            .clone()
            .filter(|_| !self.task.session.has_transactions())
        else {
            return Ok(());
        };
        record.inputs.clear();
        self.announce(record)
    }

    fn announce(&self, mut record: Record) -> Result<()> {
        let session = self.task.session;
        record.begin_generation();
        record.table = Fingerprint::default();
        record.is_unfinished = true;
        self.announced_at.set(Some(session.lasting_changes()));
        let mut store = self.store.iter();
        store.try_for_each(|it| it.save(session, &self.task.node.relation, &record))
    }

    /// Call it after a failure. If the table is untouched, its children need not rebuild.
    pub(super) fn retract(&self) {
        let session = self.task.session;
        let is_untouched = self.announced_at.get() == Some(session.lasting_changes());
        if let Some((store, record)) = self
            .store
            .as_ref()
            .zip(self.stored.as_ref())
            .filter(|_| is_untouched)
        {
            // An announcement that stays costs a rebuild, and no row.
            let _ = store.save(session, &self.task.node.relation, record);
        }
    }
}
