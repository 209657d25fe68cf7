//! What a store is known to hold of one model, as a table in the state schema.
//!
//! A key is settled if all its rows have the same hash. It gets a row with an empty hash before it is
//! sent, and loses that after. Rows are added before others go, so a kill leaves keys unsettled, and
//! the next sync sends them again.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray};
use serde::{Deserialize, Serialize};

use super::Feed;
use crate::diagnostic::Result;
use crate::state::{Entry, Logbook, digest};
use crate::warehouse::{Relation, SeedType, rows_error};

/// A mark that the store has been given, or is about to be. With any other, it is not the store
/// that the ledger describes.
#[derive(Serialize, Deserialize)]
struct Mark {
    node_id: String,
    mark: String,
}

impl Entry for Mark {
    const TABLE: &'static str = "online_marks";
    const COLUMNS: &'static [(&'static str, SeedType)] =
        &[("node_id", SeedType::Text), ("mark", SeedType::Text)];
}

pub(super) struct Ledger<'a> {
    logbook: &'a Logbook<'a>,
    model: &'a str,
    pub(super) table: Relation,
}

impl<'a> Ledger<'a> {
    pub(super) fn new(logbook: &'a Logbook<'a>, feed: &'a Feed) -> Result<Self> {
        logbook.prepare::<Mark>()?;
        let name = format!(
            "online_{}",
            &digest([logbook.project, logbook.target, &feed.model, &feed.space])[..20]
        );
        let name = logbook.session.dialect().identifier(&name, false);
        Ok(Self {
            logbook,
            model: &feed.model,
            table: Relation {
                schema: Some(logbook.schema.clone()),
                name,
            },
        })
    }

    fn execute(&self, sql: &str) -> Result<()> {
        self.logbook.session.execute(sql).map(drop)
    }

    pub(super) fn create(&self) -> Result<()> {
        let text = self.logbook.session.dialect().seed_type(SeedType::Text);
        self.execute(&format!(
            "create table if not exists {} (entity_id {text}, row_hash {text}, sync_id {text})",
            self.table
        ))
    }

    /// A query of each key, with its hash if it is settled.
    pub(super) fn keys(&self) -> String {
        format!(
            "select entity_id, case when min(row_hash) = max(row_hash) then min(row_hash) else '' end as row_hash from {} group by entity_id",
            self.table
        )
    }

    /// How many keys the store may have: the settled ones, and at most all.
    pub(super) fn size(&self) -> Result<std::ops::RangeInclusive<u64>> {
        let row = self.logbook.session.row(&format!(
            "select count(nullif(row_hash, '')), count(*) from ({}) as known",
            self.keys()
        ))?;
        Ok(row.count(0)..=row.count(1))
    }

    pub(super) fn has_mark(&self, mark: &str) -> Result<bool> {
        let marks: Vec<Mark> = self
            .logbook
            .read(&self.logbook.among("node_id", [self.model]))?;
        Ok(marks.iter().any(|it| it.mark == mark))
    }

    /// The old mark stays good until `give` has returned.
    pub(super) fn change_mark(&self, mark: &str, give: impl FnOnce() -> Result<()>) -> Result<()> {
        self.logbook.append(&[Mark {
            node_id: self.model.to_owned(),
            mark: mark.to_owned(),
        }])?;
        give()?;
        self.forget_marks(mark)
    }

    fn forget_marks(&self, but: &str) -> Result<()> {
        self.logbook.delete::<Mark>(&format!(
            "{} and mark <> {}",
            self.logbook.among("node_id", [self.model]),
            self.logbook.text(but)
        ))
    }

    pub(super) fn clear(&self) -> Result<()> {
        self.forget_marks("")?;
        self.execute(&format!("delete from {} where true", self.table))
    }

    pub(super) fn unsettle_ids(&self, ids: &[String]) -> Result<()> {
        let empty: ArrayRef = Arc::new(StringArray::from(vec![""; ids.len()]));
        let columns = [
            (
                "entity_id",
                Arc::new(StringArray::from_iter_values(ids)) as ArrayRef,
            ),
            ("row_hash", Arc::clone(&empty)),
            ("sync_id", empty),
        ];
        self.logbook.session.load(
            &self.table,
            &RecordBatch::try_from_iter(columns).map_err(rows_error)?,
        )
    }

    /// `changes` follows `from`, and has `weirline_id` and `weirline_hash`, which is NULL for a key that is gone.
    pub(super) fn unsettle(&self, changes: &str) -> Result<()> {
        self.execute(&format!(
            "insert into {} select weirline_id, '', '' from {changes}",
            self.table
        ))
    }

    /// `changes` ends in a condition.
    pub(super) fn settle(&self, changes: &str) -> Result<()> {
        let (table, own) = (
            &self.table,
            self.logbook
                .text(&uuid::Uuid::new_v4().simple().to_string()[..12]),
        );
        self.execute(&format!("insert into {table} select weirline_id, weirline_hash, {own} from {changes} and weirline_hash is not null"))?;
        self.execute(&format!("delete from {table} where sync_id <> {own} and entity_id in (select weirline_id from {changes})"))
    }
}
