//! Records how the rows of a query change over time, in a table that dbt can also carry on.

mod columns;
mod statements;
mod strategy;

use self::statements::History;
use self::strategy::Strategy;
use super::job::{Done, Job};
use super::{build, incremental, stepwise};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::HardDeletes;
use crate::warehouse::{KeySet, Relation, RelationKind};

/// Call it inside the node's transaction.
pub(super) fn run(job: &Job<'_>) -> Result<Done> {
    let (session, table) = (job.session, job.destination);
    // Another run may make or change the table until the lock is held, so nothing is read before.
    session.lock(table)?;
    let exists = match session.relation_kind(table)? {
        None => false,
        Some(RelationKind::Table) => true,
        Some(_) => return Err(columns::not_a_snapshot(job, "it is a view")),
    };
    let rows = session.temporary(table)?;
    job.execute(&create(job, &rows, job.sql)?)?;
    let mut strategy = Strategy::of(job, exists)?;
    if exists && !session.has_transactions() {
        // These warehouses do not convert between the types of time by themselves.
        let stored = session.columns(table)?;
        let stamp = columns::check_stored(job, &strategy, &stored)?;
        if stamp.family().is_time() {
            strategy.now = format!("cast({} as {})", strategy.now, stamp.data_type);
        }
    }
    let returned = session.columns(&rows)?;
    columns::check_returned(job, &strategy, &returned)?;
    let history = History {
        dialect: session.dialect(),
        strategy: &strategy,
        table,
        rows: &rows,
        returned: &returned,
        keys_hold_nulls: check_key(job, &strategy, &rows)?,
    };
    let written = if job.guards_rows()? {
        columns::check_stored(job, &strategy, &session.columns(table)?)?;
        Some(0)
    } else if exists {
        update(job, &history)?
    } else if session.has_transactions() {
        session.execute(&create(job, table, &history.first_versions())?)?
    } else {
        let sql = &history.first_versions();
        stepwise::build(&Job { sql, ..*job }, RelationKind::Table, None)?
    };
    build::drop_table(job, &rows)?;
    Ok(Done::built("snapshot", written))
}

fn update(job: &Job<'_>, history: &History<'_>) -> Result<Option<u64>> {
    let session = job.session;
    let stored = session.columns(history.table)?;
    let valid_from = columns::check_stored(job, history.strategy, &stored)?;
    columns::make_room(job, history, &stored, valid_from)?;
    let changes = &session.temporary(history.table)?;
    session.execute(&create(job, changes, &history.changes(valid_from))?)?;
    let written = match session.has_transactions() {
        true => update_in_place(job, history, changes)?,
        false => update_at_once(job, history, changes)?,
    };
    build::drop_table(job, changes).map(|()| written)
}

fn update_in_place(
    job: &Job<'_>,
    history: &History<'_>,
    changes: &Relation,
) -> Result<Option<u64>> {
    job.session.execute(&history.end_changed(changes))?;
    let written = begin_versions(job, history, changes, history.table)?;
    if history.strategy.hard_deletes != HardDeletes::Ignore {
        job.session.execute(&history.end_deleted())?;
    }
    Ok(written)
}

/// Gathers the versions that end and those that begin, which then replace their keys' open ones.
fn update_at_once(job: &Job<'_>, history: &History<'_>, changes: &Relation) -> Result<Option<u64>> {
    let (session, dialect) = (job.session, job.session.dialect());
    let (stored, versions) = (
        session.columns(history.table)?,
        &session.temporary(history.table)?,
    );
    let none = format!("select * from {} where false", history.table);
    session.execute(&dialect.create_table_as(versions, true, &none))?;
    session.execute(&history.copy_ended(changes, &stored, versions))?;
    let written = begin_versions(job, history, changes, versions)?;
    let key = &history.strategy.key;
    let touched = KeySet::of(session, &versions.to_string(), key)?.contains(dialect, key);
    let replaced = [format!("{} and {touched}", history.is_open())];
    stepwise::screened(job, |job| {
        incremental::replace_rows(job, &replaced, versions, &stored)
    })?;
    build::drop_table(job, versions).map(|()| written)
}

fn begin_versions(
    job: &Job<'_>,
    history: &History<'_>,
    changes: &Relation,
    into: &Relation,
) -> Result<Option<u64>> {
    let begun = job.session.execute(&history.begin_changed(changes, into))?;
    if history.strategy.hard_deletes != HardDeletes::NewRecord {
        return Ok(begun);
    }
    let recorded = job.session.execute(&history.record_deleted(into))?;
    Ok(begun.zip(recorded).map(|(begun, more)| begun + more))
}

fn create(job: &Job<'_>, table: &Relation, query: &str) -> Result<String> {
    let is_temporary = table != job.destination;
    let arguments = [
        is_temporary.into(),
        job.renderer.relation(table),
        query.into(),
    ];
    job.sql_from("create_table_as", &arguments)
}

/// Fails if the key repeats, and else says which of its parts are NULL in some row.
/// The error gives no value of the key, since more people may read logs than the table.
fn check_key(job: &Job<'_>, strategy: &Strategy<'_>, rows: &Relation) -> Result<Vec<bool>> {
    let any = |rest: String| -> Result<bool> {
        let found = job
            .session
            .fetch(&format!("select 1 from {rows} {rest} limit 1"))?;
        Ok(found.batches.iter().any(|batch| batch.num_rows() > 0))
    };
    let key = strategy.key.join(", ");
    if any(format!("group by {key} having count(*) > 1"))? {
        let message =
            format!("the query returns more than one row for a value of the unique_key ({key})");
        let hint =
            "return one row for each key, or add the columns that tell them apart to the key";
        let problem = Diagnostic::new(Code::DuplicateKey, message).with_hint(hint);
        return Err(job.node.place(problem).into());
    }
    let holds_null = |part| any(format!("where ({part}) is null"));
    strategy.key.iter().map(holds_null).collect()
}
