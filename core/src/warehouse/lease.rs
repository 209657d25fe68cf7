//! A lock on a table where no transaction can hold one: a view beside it, which only one session can
//! create. The view says until when it holds, by the warehouse's clock, and a thread renews it. It
//! also names its holder's connection, whose last statement may outlive a kill.

use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use itertools::Itertools;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::steps::SCRATCH;
use super::{Dialect, Pool, Relation, RelationKind, Row, Session, rows_error};
use crate::diagnostic::{Code, Error, Result};
use crate::host;

const POLL: Duration = Duration::from_millis(250);
const LONGEST_POLL: Duration = Duration::from_secs(5);
/// A view that can be neither made nor read this often is refused for another cause than a race.
const MOST_MISSES: u32 = 3;

pub(super) struct Lease {
    pub(super) table: Relation,
    digest: String,
    marker: Marker,
    /// When the view that stands was about to be written.
    renewed: Arc<Mutex<Instant>>,
    renewing: (mpsc::Sender<()>, JoinHandle<()>),
}

/// The view.
#[derive(Clone)]
struct Marker {
    pool: Arc<Pool>,
    view: Relation,
    length: Duration,
    holder: String,
}

/// What the view says.
#[derive(PartialEq)]
struct Claim {
    until: i64,
    holder: String,
}

fn digest(dialect: &dyn Dialect, table: &Relation) -> String {
    let name = Sha256::digest(dialect.fold(&table.name));
    hex::encode(&name[..8])
}

/// Where a table waits while another is renamed to take its place.
pub(super) fn aside(dialect: &dyn Dialect, table: &Relation) -> Relation {
    table.sibling(format!("weirline_old_{}", digest(dialect, table)))
}

impl Lease {
    /// Waits for as long as another session holds the table.
    pub(super) fn take(session: &Session, table: &Relation) -> Result<Self> {
        let digest = digest(session.dialect(), table);
        let marker = Marker {
            pool: Arc::clone(session.pool()),
            view: table.sibling(format!("weirline_lock_{digest}")),
            length: Duration::from_secs(session.pool().warehouse.lock_seconds.into()),
            holder: session.with(|it| it.name())?.unwrap_or_default(),
        };
        session
            .pool()
            .check_write(&session.dialect().drop(table, RelationKind::Table))?;
        set_clock(session)?;
        let (taken, was_abandoned) = marker.claim(session)?;
        let renewed = Arc::new(Mutex::new(taken));
        let (stop, stopped) = mpsc::channel();
        let (renewer, since) = (marker.clone(), Arc::clone(&renewed));
        let thread = std::thread::spawn(move || renewer.keep(&since, &stopped));
        let lease = Self {
            table: table.clone(),
            digest,
            marker,
            renewed,
            renewing: (stop, thread),
        };
        if was_abandoned {
            lease.sweep(session)?;
        }
        Ok(lease)
    }

    pub(super) fn scratch(&self, number: u64) -> Relation {
        self.table
            .sibling(format!("{SCRATCH}{}_{number:016x}", self.digest))
    }

    /// Drops what a killed holder has left, but for a table that nothing has replaced.
    fn sweep(&self, session: &Session) -> Result<()> {
        let (dialect, digest) = (session.dialect(), &self.digest);
        let starts = [
            format!("{SCRATCH}{digest}"),
            format!("weirline_lock_{digest}_"),
        ];
        let Some(schema) = &self.table.schema else {
            return Ok(());
        };
        let (listed, aside) = (
            session.with(|it| dialect.list_relations(it, schema))?,
            aside(dialect, &self.table),
        );
        let has = |relation: &Relation| {
            let wanted = dialect.fold(&relation.name);
            listed
                .iter()
                .any(|(name, _)| dialect.fold_stored(name) == wanted)
        };
        match (has(&aside), has(&self.table)) {
            (true, true) => send(session, &dialect.drop(&aside, RelationKind::Table))?,
            (true, false) => send(
                session,
                &dialect.rename(&aside, RelationKind::Table, &self.table.name),
            )?,
            (false, _) => {}
        }
        for (name, kind) in listed {
            if starts.iter().any(|it| name.to_lowercase().starts_with(it)) {
                send(session, &dialect.drop(&self.table.sibling(name), kind))?;
            }
        }
        Ok(())
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.renewed.lock().elapsed() < self.marker.length {
            return Ok(());
        }
        let message = format!(
            "the lock on {} could not be renewed, and has expired",
            self.table
        );
        Err(Error::new(Code::Connection, message))
    }

    /// Stops renewing it. Gives the view to drop, unless that may be another's by now.
    pub(super) fn end(self) -> Option<Relation> {
        let is_held = self.check().is_ok();
        let (stop, thread) = self.renewing;
        drop(stop);
        thread.join().ok()?;
        is_held.then_some(self.marker.view)
    }
}

impl Marker {
    /// The warehouse's time, in seconds.
    fn now(&self) -> i64 {
        let time = |(shown, at): &(jiff::Timestamp, Instant)| {
            shown.as_second() + at.elapsed().as_secs() as i64
        };
        self.pool.clock.get().map_or(0, time)
    }

    fn statement(&self, verb: &str) -> String {
        // Two seconds make up for the rounding of both sides' clocks.
        let until = self.now() + self.length.as_secs() as i64 + 2;
        format!(
            "{verb} view {} as (select {until} as held_until, {} as holder)",
            self.view,
            self.pool.warehouse.dialect.string_literal(&self.holder)
        )
    }

    /// Gives when it was taken, and whether from a holder that had died.
    fn claim(&self, session: &Session) -> Result<(Instant, bool)> {
        let (mut misses, mut pause) = (0, POLL);
        loop {
            let started = Instant::now();
            let refusal = match send(session, &self.statement("create")) {
                Err(error) if error.code() == Code::Warehouse => error,
                made => return made.map(|()| (started, false)),
            };
            match self.standing(session)? {
                Some(claim) if claim.until < self.now() && self.take_over(session, &claim)? => {
                    return Ok((started, true));
                }
                Some(_) => misses = 0,
                None if misses == MOST_MISSES => {
                    let hint = "weirline locks a table by a view beside it, so the role and the catalog must allow views";
                    return Err(refusal.map(|it| it.with_hint(hint)));
                }
                None => {
                    misses += 1;
                    continue;
                }
            }
            host::pause(pause, || self.pool.stop.is_requested());
            self.pool.stop.check()?;
            pause = LONGEST_POLL.min(pause.mul_f32(1.5));
        }
    }

    fn standing(&self, session: &Session) -> Result<Option<Claim>> {
        let claim = |row: Row| {
            Some(Claim {
                until: row.text(0)?.parse().ok()?,
                holder: row.text(1).unwrap_or_default(),
            })
        };
        match first_row(session, &format!("select * from {}", self.view)) {
            Err(error) if error.code() == Code::Warehouse => Ok(None),
            row => Ok(row?.and_then(claim)),
        }
    }

    /// Of all who find it expired, only the one who makes a second view may replace it. That one is
    /// named for a span of time, so that it cannot stand in the way for ever.
    fn take_over(&self, session: &Session, claim: &Claim) -> Result<bool> {
        let until = claim.until;
        let span = (self.now() - until) / self.length.as_secs() as i64;
        let turn = self
            .view
            .sibling(format!("{}_{until}_{span}", self.view.name.name));
        match send(
            session,
            &session.dialect().create_view_as(&turn, "select 1 as one"),
        ) {
            Err(error) if error.code() == Code::Warehouse => return Ok(false),
            made => made?,
        }
        if self.standing(session)?.as_ref() != Some(claim) {
            return send(session, &session.dialect().drop(&turn, RelationKind::View))
                .map(|()| false);
        }
        if !claim.holder.is_empty() {
            session.with(|it| it.stop_other(&claim.holder))?;
        }
        send(session, &self.statement("create or replace")).map(|()| true)
    }

    fn keep(&self, renewed: &Mutex<Instant>, stopped: &mpsc::Receiver<()>) {
        while stopped.recv_timeout(self.length / 4) == Err(mpsc::RecvTimeoutError::Timeout) {
            let started = Instant::now();
            if renewed.lock().elapsed() >= self.length {
                return;
            }
            let statement = self.statement("create or replace");
            if self.pool.session("", |it| send(it, &statement)).is_ok() {
                *renewed.lock() = started;
            }
        }
    }
}

/// Past the session's own rules, since a rehearsal takes locks too.
fn send(session: &Session, sql: &str) -> Result<()> {
    session.log(sql);
    session.with(|it| it.execute(sql)).map(drop)
}

fn first_row(session: &Session, sql: &str) -> Result<Option<Row>> {
    session.with(|it| {
        let batches: Vec<_> = it.query(sql)?.try_collect().map_err(rows_error)?;
        Ok(batches.iter().flat_map(Row::all).next())
    })
}

fn set_clock(session: &Session) -> Result<()> {
    if session.pool().clock.get().is_some() {
        return Ok(());
    }
    let shown = first_row(session, "select current_timestamp")?.and_then(|it| it.instant(0));
    let shown = shown.ok_or_else(|| Error::new(Code::Warehouse, "the warehouse gave no time"))?;
    session.pool().clock.get_or_init(|| (shown, Instant::now()));
    Ok(())
}
