//! The records of a warehouse without transactions. Rows are only added, each with a version, since
//! such warehouses let few statements at a time change a table's rows, and any number add to them.

use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Code, Result};
use crate::warehouse::{Relation, SeedType, Session};

/// Outdated rows are removed once there are this many.
const MOST_OUTDATED: u64 = 2_000;
/// Well under the length of statement that any warehouse takes.
const MOST_BYTES: usize = 500_000;

/// A row as SQL, with a place for the outcome of its write.
type Waiting = (String, Arc<OnceLock<Result<()>>>);

#[derive(Debug, Default)]
pub(super) struct Ledger {
    waiting: Mutex<Vec<Waiting>>,
    writing: Mutex<()>,
}

/// The newest row of one table. A session remembers it for as long as it holds its lock.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Entry {
    version: u64,
    /// Absent if the table has been forgotten.
    pub(super) record: Option<String>,
}

/// Where one table's rows are: the ledger's table, unless it could hold none, and their key as SQL.
pub(super) type Place<'a> = (Option<&'a Relation>, &'a str);

impl Ledger {
    pub(super) fn latest(session: &Session, (models, key): Place<'_>) -> Result<Entry> {
        if let Some(known) = session
            .recall(key)
            .and_then(|it| serde_json::from_str(&it).ok())
        {
            return Ok(known);
        }
        let Some(models) = models else {
            return Ok(Entry::default());
        };
        let row = session.row(&format!("select version, record from {models} where relation = {key} order by version desc limit 1"))?;
        let entry = Entry {
            version: row.count(0),
            record: row.text(1),
        };
        session.note(key, serde_json::json!(entry).to_string());
        Ok(entry)
    }

    /// The caller holds the table's lock. A rehearsal only remembers the record.
    pub(super) fn add(
        &self,
        session: &Session,
        (models, key): Place<'_>,
        record: Option<String>,
    ) -> Result<()> {
        let latest = Self::latest(session, (models, key))?;
        if latest.record == record {
            return Ok(());
        }
        let version = latest.version + 1;
        if let Some(models) = models.filter(|_| !session.is_rehearsal()) {
            let text = record
                .as_ref()
                .map(|it| session.dialect().string_literal(it));
            self.insert(
                session,
                models,
                format!("({key}, {}, {version})", text.as_deref().unwrap_or("null")),
            )?;
        }
        session.note(
            key,
            serde_json::json!(Entry { version, record }).to_string(),
        );
        Ok(())
    }

    /// One statement runs at a time, and carries the rows of all the nodes that waited for it.
    fn insert(&self, session: &Session, models: &Relation, row: String) -> Result<()> {
        let outcome = Arc::new(OnceLock::new());
        self.waiting.lock().push((row, Arc::clone(&outcome)));
        let _turn = self.writing.lock();
        loop {
            if let Some(outcome) = outcome.get() {
                return outcome.clone();
            }
            let batch = self.next_batch();
            let rows = batch.iter().map(|(row, _)| row).format(",\n");
            let written = session.execute_harmless(&format!(
                "insert into {models} (relation, record, version) values\n{rows}"
            ));
            for (_, outcome) in batch {
                outcome.get_or_init(|| written.clone());
            }
        }
    }

    fn next_batch(&self) -> Vec<Waiting> {
        let (mut waiting, mut bytes) = (self.waiting.lock(), 0);
        let fits = |(row, _): &&(String, _)| {
            bytes += row.len();
            bytes < MOST_BYTES
        };
        let count = waiting.iter().take_while(fits).count().max(1);
        waiting.drain(..count).collect()
    }

    /// Fails unless the role may write, and now and then removes the outdated rows.
    pub(super) fn tidy(session: &Session, models: &Relation) -> Result<()> {
        session.execute_harmless(&format!(
            "insert into {models} select * from {models} where false"
        ))?;
        let outdated = session.row(&format!(
            "select count(*) - count(distinct relation) from {models}"
        ))?;
        if outdated.count(0) < MOST_OUTDATED {
            return Ok(());
        }
        let text = session.dialect().seed_type(SeedType::Text);
        let removal = format!(
            "delete from {models}
where relation || cast(version as {text}) not in (
    select relation || cast(max(version) as {text}) from {models} group by relation
)"
        );
        match session.execute_harmless(&removal) {
            // Another process may be doing the same.
            Err(error) if error.code() == Code::Warehouse => Ok(()),
            other => other,
        }
    }
}
