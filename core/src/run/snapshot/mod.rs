//! Records how the rows of a query change over time, in a table that dbt can also carry on.

mod columns;
mod statements;
mod strategy;

use self::statements::History;
use self::strategy::Strategy;
use super::build;
use super::job::{Done, Job};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::HardDeletes;
use crate::warehouse::{Relation, RelationKind};

/// Call it inside the node's transaction.
pub(super) fn run(job: &Job<'_>) -> Result<Done> {
    let (session, table) = (job.session, job.destination);
    // Another run may make or change the table until the lock is held, so nothing is read before.
    session.with(|connection| session.dialect().lock_for_write(connection, table))?;
    let exists = match session.relation_kind(table)? {
        None => false,
        Some(RelationKind::Table) => true,
        Some(_) => return Err(columns::not_a_snapshot(job, "it is a view")),
    };
    let (rows, changes) = (temporary(job), temporary(job));
    job.execute(&create(job, &rows, job.sql)?)?;
    let strategy = Strategy::of(job, exists)?;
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
        update(job, &history, &changes)?
    } else {
        session.execute(&create(job, table, &history.first_versions())?)?
    };
    for scratch in [&rows, &changes] {
        session.execute(&session.dialect().drop(scratch, RelationKind::Table))?;
    }
    Ok(Done::built("snapshot", written))
}

fn update(job: &Job<'_>, history: &History<'_>, changes: &Relation) -> Result<Option<u64>> {
    let session = job.session;
    let stored = session.columns(history.table)?;
    let valid_from = columns::check_stored(job, history.strategy, &stored)?;
    columns::make_room(job, history, &stored, valid_from)?;
    session.execute(&create(job, changes, &history.changes(valid_from))?)?;
    session.execute(&history.end_changed(changes))?;
    let mut written = session.execute(&history.begin_changed(changes))?;
    if history.strategy.hard_deletes == HardDeletes::NewRecord {
        let recorded = session.execute(&history.record_deleted())?;
        written = written.zip(recorded).map(|(begun, more)| begun + more);
    }
    if history.strategy.hard_deletes != HardDeletes::Ignore {
        session.execute(&history.end_deleted())?;
    }
    Ok(written)
}

fn temporary(job: &Job<'_>) -> Relation {
    Relation {
        schema: None,
        ..build::scratch(job)
    }
}

fn create(job: &Job<'_>, table: &Relation, query: &str) -> Result<String> {
    let is_temporary = table.schema.is_none();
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
