//! What is remembered of one incremental table. It is stored as JSON.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Census, Counter};
use crate::context::TimeSpan;
use crate::diagnostic::Result;
use crate::warehouse::{Relation, RelationKind, Session};

/// Older rewrites are merged, which can only widen a window.
const MOST_REWRITES: usize = 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) cursor: Cursor,
    pub(crate) table: Fingerprint,
    /// The logical time of the last run that brought the table up to date.
    pub(crate) run_at: Timestamp,
    /// What the warehouse's clock showed to that run's SQL.
    pub(crate) clock: Option<Timestamp>,
    /// Ticks of `full_refresh_schedule` up to this time have been dealt with.
    pub(crate) refreshed_at: Timestamp,
    /// A digest of the SQL of the last full build.
    pub(crate) logic: Option<String>,
    /// The spans that were written outside the usual window, each with the write's number.
    rewrites: Vec<(u64, TimeSpan)>,
    pub(crate) log: Option<Log>,
    /// How far a window model has followed each incremental parent, by id.
    pub(crate) parents: BTreeMap<String, Cursor>,
    /// How far a model with changed keys has followed each input, by id.
    pub(crate) inputs: BTreeMap<String, Tracked>,
    /// The columns by which its rows are replaced, as SQL.
    pub(crate) key: Vec<String>,
    /// Whether it holds only what its inputs hold now.
    pub(crate) is_auto: bool,
    /// How often such a table has followed an input in losing its oldest rows.
    pub(crate) losses: u64,
    pub(crate) backfill: Option<Backfilled>,
    /// For a blue-green twin: in how many runs in a row it has equalled the full build.
    pub(crate) matches: u64,
    /// A write was announced, and not seen to end.
    #[serde(default)]
    pub(crate) is_unfinished: bool,
}

/// A point in the life of a table.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Cursor {
    /// New with every full build.
    pub(crate) generation: String,
    /// The number of writes since.
    pub(crate) sequence: u64,
}

/// Tells whether something else has replaced or changed a table.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    identity: Option<String>,
    /// Taken only where a watermark or a log depends on it, since counting may read every row.
    pub(crate) census: Option<Census>,
}

/// The table's log holds these columns of every row that changed after the write `after`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Log {
    pub(crate) after: u64,
    pub(crate) columns: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tracked {
    /// A digest of what is read, and of how its rows map to keys.
    pub(crate) definition: String,
    /// When the oldest row of a listed input arrived.
    pub(crate) earliest: Option<Timestamp>,
    /// `Record::losses`, of an input that has a record.
    pub(crate) losses: u64,
    pub(crate) mark: Mark,
}

/// What an input was like when a model last read it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mark {
    /// It logs its changes. The reader needs these columns of them.
    Logged {
        cursor: Cursor,
        columns: Vec<String>,
    },
    Arrivals(Arrivals),
    /// Any change to it means a rebuild.
    Whole(Census),
}

/// An input whose rows say when they arrived.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Arrivals {
    /// A digest of the identities of the tables and views that its rows come through.
    pub(crate) identity: String,
    /// The watermark, less the arrival lag.
    pub(crate) since: Timestamp,
    /// The latest arrival that was not after the run's start.
    pub(crate) watermark: Timestamp,
    pub(crate) regions: Regions,
    /// How many rows share the earliest arrival, as those of a first load do. Only for sources.
    pub(crate) oldest_rows: Option<u64>,
}

/// The rows before `since`, those from there to the watermark, and those after it.
pub(crate) type Regions = [Census; 3];

/// How far an unfinished backfill has come.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Backfilled {
    pub(crate) request: String,
    pub(crate) until: Timestamp,
}

impl Cursor {
    fn first() -> Self {
        Self {
            generation: uuid::Uuid::new_v4().to_string(),
            sequence: 0,
        }
    }
}

impl Record {
    /// For a table that has just been built, or that is adopted as it stands.
    pub(crate) fn new(now: Timestamp, logic: Option<String>) -> Self {
        Self {
            cursor: Cursor::first(),
            table: Fingerprint::default(),
            run_at: now,
            clock: None,
            refreshed_at: now,
            logic,
            rewrites: Vec::new(),
            log: None,
            parents: BTreeMap::new(),
            inputs: BTreeMap::new(),
            key: Vec::new(),
            is_auto: false,
            losses: 0,
            backfill: None,
            matches: 0,
            is_unfinished: false,
        }
    }

    /// Makes the table's readers start again.
    pub(crate) fn begin_generation(&mut self) {
        self.cursor = Cursor::first();
        self.rewrites.clear();
        self.log = None;
    }

    /// Whether the table is still the one that was left.
    pub(crate) fn describes(&self, session: &Session, table: &Relation) -> Result<bool> {
        let recorded = self.table.census.as_ref();
        let found = Fingerprint::take(session, table, recorded.is_some())?;
        let mut both = recorded.zip(found.census.as_ref()).into_iter();
        Ok(found.identity == self.table.identity && both.all(|(old, new)| old.agrees(new)))
    }

    /// Whether the log holds these columns of every change after `seen`.
    pub(crate) fn has_log_since(&self, seen: &Cursor, columns: &[String]) -> bool {
        let covers = |log: &Log| {
            log.after <= seen.sequence && columns.iter().all(|it| log.columns.contains(it))
        };
        seen.generation == self.cursor.generation && self.log.as_ref().is_some_and(covers)
    }

    /// Notes that the latest write went over `span`, where children would not look by themselves.
    pub(crate) fn note_rewrite(&mut self, span: TimeSpan) {
        self.rewrites.push((self.cursor.sequence, span));
        if self.rewrites.len() > MOST_REWRITES {
            let (_, oldest) = self.rewrites.remove(0);
            self.rewrites[0].1 = self.rewrites[0].1.hull(oldest);
        }
    }

    /// The span that holds all that was rewritten after `seen`, if anything was.
    pub(crate) fn rewritten_since(&self, seen: &Cursor) -> Option<TimeSpan> {
        if seen.generation != self.cursor.generation {
            return Some(TimeSpan::default());
        }
        let later = self.rewrites.iter().filter(|(at, _)| *at > seen.sequence);
        later.map(|(_, span)| *span).reduce(TimeSpan::hull)
    }
}

impl Tracked {
    /// Whether the input has lost its oldest rows since `old`. The rows of one that `has_keys` change
    /// their times, so it is asked instead.
    pub(crate) fn has_lost_history(&self, old: &Self, has_keys: bool) -> bool {
        let has_advanced = old
            .earliest
            .is_some_and(|old| self.earliest.is_none_or(|new| new > old));
        let has_thinned = match (&old.mark, &self.mark) {
            (Mark::Arrivals(was), Mark::Arrivals(is)) => {
                old.earliest == self.earliest && is.oldest_rows < was.oldest_rows
            }
            _ => false,
        };
        let is_comparable = self.definition == old.definition;
        is_comparable && (self.losses > old.losses || (!has_keys && (has_advanced || has_thinned)))
    }
}

impl Fingerprint {
    pub(crate) fn take(session: &Session, table: &Relation, counts: bool) -> Result<Self> {
        let dialect = session.dialect();
        let census = || Counter::of_table(session, table)?.whole(session);
        let identity = || session.with(|it| dialect.identity(it, table, RelationKind::Table));
        // Without transactions the question is slow, and only watermarks need the answer.
        let asks = counts || session.has_transactions();
        Ok(Self {
            identity: asks.then(identity).transpose()?.flatten(),
            census: counts.then(census).transpose()?,
        })
    }
}
