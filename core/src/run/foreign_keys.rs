//! Lets a table be replaced on a warehouse where other tables' foreign keys would prevent it.

use super::job::Job;
use super::{build, constraints, contract};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::warehouse::{Relation, RelationKind};

/// Each table that refers to the destination keeps its rows and loses its constraints, until its
/// own turn in this run brings them back. A table that has no such turn is an error.
pub(super) fn release(job: &Job<'_>, old: RelationKind) -> Result<()> {
    // Only a table with a key can be referred to, so the others cost no statement.
    let may_have_key = contract::applies(job) && constraints::all(job.node).next().is_some();
    if old != RelationKind::Table || !may_have_key {
        return Ok(());
    }
    release_from(job, job.destination)
}

fn release_from(job: &Job<'_>, table: &Relation) -> Result<()> {
    let (session, dialect) = (job.session, job.session.dialect());
    for child in session.with(|connection| dialect.blocking_references(connection, table))? {
        if !session.pool().is_rebuilt_later(&child) {
            let message =
                format!("{table} cannot be replaced while a foreign key of {child} refers to it");
            let hint = "select that model too, with --full-refresh if it is incremental";
            return Err(Diagnostic::new(Code::Warehouse, message)
                .with_hint(hint)
                .into());
        }
        release_from(job, &child)?;
        let copy = child.sibling(build::scratch(job)?.name.name);
        session.execute(&dialect.create_table_as(
            &copy,
            false,
            &format!("select * from {child}"),
        ))?;
        session.swap((&copy, RelationKind::Table), (&child, RelationKind::Table))?;
    }
    Ok(())
}
