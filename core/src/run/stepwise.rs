//! Publishes where there are no transactions. All that can fail happens in scratch tables, and then
//! one statement changes what readers see.

use super::job::Job;
use super::maintain::guard;
use super::{build, constraints, incremental};
use crate::diagnostic::{Code, Result};
use crate::manifest::Kind;
use crate::warehouse::{Relation, RelationKind, Session, TableOptions};

const TABLE: RelationKind = RelationKind::Table;

/// Makes the destination from the whole query.
pub(super) fn build(
    job: &Job<'_>,
    kind: RelationKind,
    replaces: Option<RelationKind>,
) -> Result<Option<u64>> {
    let is_checked = job.is_yet_to_be_screened()
        || kind == TABLE && (guard::looks_at(job) || !incremental::distinct_key(job).is_empty());
    if !is_checked {
        return put_in_place(job, kind, replaces);
    }
    let built = match kind {
        TABLE => build::stage(job)?,
        _ => {
            let view = job.session.scratch(job.destination, kind)?;
            job.execute(&job.session.dialect().create_view_as(&view, job.sql))?;
            view
        }
    };
    incremental::check_distinct_key(job, &built)?;
    guard::check(job, &built)?;
    if kind == TABLE {
        return publish(job, &built, replaces);
    }
    job.screen_beside(&built)?;
    put_in_place(job, kind, replaces)
}

/// Gives the destination the rows of a scratch table, which it then drops.
pub(super) fn publish(
    job: &Job<'_>,
    built: &Relation,
    replaces: Option<RelationKind>,
) -> Result<Option<u64>> {
    job.screen_beside(built)?;
    let sql = &format!("select * from {built}");
    let rows = put_in_place(&Job { sql, ..*job }, TABLE, replaces)?;
    build::drop_table(job, built).map(|()| rows)
}

/// Makes the destination from the job's query, in one statement if the warehouse can.
pub(super) fn put_in_place(
    job: &Job<'_>,
    kind: RelationKind,
    replaces: Option<RelationKind>,
) -> Result<Option<u64>> {
    let dialect = job.session.dialect();
    if constraints::shape_the_table(job, kind) && !dialect.capabilities().shapes_as_it_fills {
        return displace(job, kind, replaces);
    }
    let statement = statement(job, job.destination, kind)?;
    let Some(old) = replaces else {
        return job.execute(&statement);
    };
    // A project's own macro may expect a free name.
    if old != kind || !statement.to_lowercase().contains("or replace") {
        return displace(job, kind, replaces);
    }
    match job.execute(&statement) {
        Err(error) if error.code() == Code::Warehouse && dialect.cannot_replace(&error) => {
            displace(job, kind, replaces)
        }
        replaced => replaced,
    }
}

/// Builds the relation under a scratch name first, so that only then is the old one given up. The
/// name is free for a moment.
fn displace(job: &Job<'_>, kind: RelationKind, old: Option<RelationKind>) -> Result<Option<u64>> {
    let (session, dialect, table) = (job.session, job.session.dialect(), job.destination);
    let is_filled_later =
        constraints::shape_the_table(job, kind) && !dialect.capabilities().shapes_as_it_fills;
    let create = |job: &Job<'_>, relation| match is_filled_later {
        true => constraints::create_and_fill(job, relation),
        false => job.execute(&statement(job, relation, kind)?),
    };
    let built = &session.scratch(table, kind)?;
    let rows = create(job, built)?;
    if kind == TABLE && dialect.can_rename(job.node.config.explicit_values()) {
        return session.put(built, table, old).map(|()| rows);
    }
    if let Some(old) = old {
        session.execute(&dialect.drop(table, old))?;
    }
    let copy = format!("select * from {built}");
    let sql = if kind == TABLE { &copy } else { job.sql };
    create(&Job { sql, ..*job }, table)
}

fn statement(job: &Job<'_>, relation: &Relation, kind: RelationKind) -> Result<String> {
    let options = || -> Result<TableOptions<'_>> {
        job.session
            .options_for((relation, kind), job.node.config.explicit_values())
    };
    match job.node.kind {
        Kind::Seed => job
            .session
            .dialect()
            .create_table_with(relation, options()?, job.sql),
        _ if constraints::shape_the_table(job, kind) => {
            constraints::create_filled(job, relation, options()?)
        }
        _ => build::create_statement(job, relation, kind),
    }
}

/// Runs `write`, which changes rows of the destination. If tests must pass first, they run on a
/// copy that it has been given before.
pub(super) fn screened<T>(job: &Job<'_>, write: impl Fn(&Job<'_>) -> Result<T>) -> Result<T> {
    if job.is_yet_to_be_screened() {
        let destination = &copy(job.session, job.destination)?;
        write(&Job {
            destination,
            ..*job
        })?;
        job.screen_beside(destination)?;
        build::drop_table(job, destination)?;
    }
    write(job)
}

/// A scratch table with the same rows.
pub(super) fn copy(session: &Session, table: &Relation) -> Result<Relation> {
    let (dialect, copy) = (session.dialect(), session.temporary(table)?);
    let statement = match dialect.capabilities().clone {
        true => dialect.clone_relation(table, &copy).0,
        false => dialect.create_table_as(&copy, true, &format!("select * from {table}")),
    };
    session.execute(&statement).map(|_| copy)
}
