//! Builds a table, a view or a materialized view from the whole query.

use serde_json::Value as Json;

use super::job::{Done, Job};
use super::maintain::guard;
use super::{constraints, contract, foreign_keys, incremental, stepwise};
use crate::diagnostic::Result;
use crate::plan::overrides::Part;
use crate::warehouse::{Relation, RelationKind};

pub(super) fn run(
    job: &Job<'_>,
    kind: RelationKind,
    replaces: Option<RelationKind>,
) -> Result<Done> {
    contract::check(job)?;
    let rows = if !job.session.has_transactions() {
        stepwise::build(job, kind, replaces)?
    } else if constraints::shape_the_table(job, kind) {
        constraints::build(job, replaces)?
    } else {
        let built = place_to_build(job, replaces)?;
        let rows = job.execute(&create_statement(job, &built, kind)?)?;
        incremental::check_distinct_key(job, &built)?;
        guard::check(job, &built)?;
        publish(job, (&built, kind), replaces)?;
        rows
    };
    let message = match kind {
        RelationKind::View => return Ok(Done::built("view", None)),
        RelationKind::Table => "table",
        RelationKind::MaterializedView => "materialized view",
    };
    create_indexes(job)?;
    Ok(Done::built(message, rows))
}

pub(super) fn create_statement(
    job: &Job<'_>,
    built: &Relation,
    kind: RelationKind,
) -> Result<String> {
    let (relation, sql) = (job.renderer.relation(built), job.sql.into());
    match kind {
        RelationKind::Table => {
            job.sql_from("get_create_table_as_sql", &[false.into(), relation, sql])
        }
        RelationKind::View => job.sql_from("get_create_view_as_sql", &[relation, sql]),
        RelationKind::MaterializedView => {
            let query = job.sql.trim_end().trim_end_matches(';');
            let options = job
                .session
                .options_for((built, kind), job.node.config.explicit_values())?;
            job.session
                .dialect()
                .create_materialized_view_as(built, options, query)
        }
    }
}

/// Puts the query's rows in a temporary table, which the caller drops.
pub(super) fn stage(job: &Job<'_>) -> Result<Relation> {
    let staged = job.session.temporary(job.destination)?;
    let arguments = [true.into(), job.renderer.relation(&staged), job.sql.into()];
    job.execute(&job.sql_from("get_create_table_as_sql", &arguments)?)?;
    Ok(staged)
}

pub(super) fn drop_table(job: &Job<'_>, table: &Relation) -> Result<()> {
    job.session.discard(table, RelationKind::Table)
}

/// The entries of `indexes`. A warehouse without indexes has no use for them.
pub(super) fn indexes<'a>(job: &Job<'a>) -> &'a [Json] {
    match job.node.config.explicit("indexes") {
        _ if !job.session.dialect().capabilities().indexes => &[],
        None => &[],
        Some(Json::Array(entries)) => entries,
        Some(one) => std::slice::from_ref(one),
    }
}

/// For a table that has just been made.
pub(super) fn create_indexes(job: &Job<'_>) -> Result<()> {
    if job.task.is_stand_in() {
        return Ok(());
    }
    if let Some(name) = job.replaced(Part::INDEXES) {
        let table = job.renderer.relation(job.destination);
        return job.renderer.call(name, &[table]).map(drop);
    }
    for entry in indexes(job) {
        let statement = job.session.dialect().create_index(job.destination, entry)?;
        job.session.execute(&statement)?;
    }
    Ok(())
}

/// The destination if it is free and a transaction hides it, and else a name beside it: the query may read `this`.
pub(super) fn place_to_build(job: &Job<'_>, replaces: Option<RelationKind>) -> Result<Relation> {
    match replaces {
        None if job.session.has_transactions() => Ok(job.destination.clone()),
        _ => scratch(job),
    }
}

pub(super) fn scratch(job: &Job<'_>) -> Result<Relation> {
    job.session.scratch(job.destination, RelationKind::Table)
}

pub(super) fn publish(
    job: &Job<'_>,
    built: (&Relation, RelationKind),
    replaces: Option<RelationKind>,
) -> Result<()> {
    if !job.session.has_transactions() {
        return stepwise::publish(job, built.0, replaces).map(drop);
    }
    let Some(old) = replaces else { return Ok(()) };
    job.screen_beside(built.0)?;
    foreign_keys::release(job, old)?;
    job.session.swap(built, (job.destination, old))
}
