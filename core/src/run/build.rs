//! Builds a table or a view from the whole query.

use super::incremental;
use super::job::{Done, Job};
use crate::diagnostic::Result;
use crate::manifest::Materialization;
use crate::warehouse::{Relation, RelationKind};

pub(super) fn run(
    job: &Job<'_>,
    kind: RelationKind,
    replaces: Option<RelationKind>,
) -> Result<Done> {
    if job.node.config.materialized() == Materialization::Incremental {
        incremental::strategy_macro(job)?;
    }
    let built = place_to_build(job, replaces);
    let (relation, sql) = (job.renderer.relation(&built), job.sql.into());
    let (statement, message) = match kind {
        RelationKind::Table => (
            job.sql_from("get_create_table_as_sql", &[false.into(), relation, sql])?,
            "table",
        ),
        _ => (
            job.sql_from("get_create_view_as_sql", &[relation, sql])?,
            "view",
        ),
    };
    let rows = job.execute(&statement)?;
    incremental::check_distinct_key(job, &built)?;
    publish(job, (&built, kind), replaces)?;
    Ok(Done::built(
        message,
        rows.filter(|_| kind == RelationKind::Table),
    ))
}

/// The destination if it is free, and else a name beside it: the query may read `this`.
pub(super) fn place_to_build(job: &Job<'_>, replaces: Option<RelationKind>) -> Relation {
    match replaces {
        None => job.destination.clone(),
        Some(_) => scratch(job),
    }
}

/// A name that nothing else has, and that no warehouse finds too long.
pub(super) fn scratch(job: &Job<'_>) -> Relation {
    let name: String = job
        .destination
        .name
        .name
        .chars()
        .filter(char::is_ascii)
        .take(32)
        .collect();
    job.destination.sibling(format!(
        "{name}__dbt_tmp{:016x}",
        uuid::Uuid::new_v4().as_u64_pair().1
    ))
}

pub(super) fn publish(
    job: &Job<'_>,
    built: (&Relation, RelationKind),
    replaces: Option<RelationKind>,
) -> Result<()> {
    let Some(old) = replaces else { return Ok(()) };
    job.session.with(|connection| {
        job.session
            .dialect()
            .swap(connection, built, (job.destination, old))
    })
}
