//! Writes a model's rows to files, and makes a view of them.

use std::fs;
use std::path::PathBuf;

use super::job::{Done, Job};
use super::{build, contract};
use crate::diagnostic::{Error, Result};
use crate::warehouse::RelationKind;

/// A second name for the file that is about to be replaced, since no rollback brings a file back.
struct Previous {
    file: PathBuf,
    link: PathBuf,
}

pub(super) fn run(job: &Job<'_>, replaces: Option<RelationKind>) -> Result<Done> {
    let mut previous = None;
    let outcome = job.writing(RelationKind::View, || export(job, replaces, &mut previous));
    let Some(Previous { file, link }) = previous else {
        return outcome;
    };
    if outcome.is_err() && job.session.in_transaction() {
        fs::rename(&link, &file).map_err(|cause| Error::io("restore", &link, &cause))?;
    }
    // Renaming leaves both names where they are links to one file.
    let _ = fs::remove_file(&link);
    outcome
}

/// The query runs to its end before any file is touched.
fn export(
    job: &Job<'_>,
    replaces: Option<RelationKind>,
    previous: &mut Option<Previous>,
) -> Result<Done> {
    let (session, dialect) = (job.session, job.session.dialect());
    let config = job.renderer.external_config()?;
    contract::check(job)?;
    let staged = build::stage(job)?;
    let query = format!("select * from {staged}");
    let plan = session
        .with(|connection| dialect.external(connection, job.destination, &config, &query))?;
    *previous = plan.file.and_then(|file| keep(job, &file));
    let rows = session.execute(&plan.write)?;
    build::drop_table(job, &staged)?;
    let view = build::place_to_build(job, replaces)?;
    session.execute(&dialect.create_view_as(&view, &plan.read))?;
    build::publish(job, (&view, RelationKind::View), replaces)?;
    Ok(Done::built("external", rows))
}

/// `None` on a first run, and on a file system without links.
fn keep(job: &Job<'_>, file: &str) -> Option<Previous> {
    let file = job.compiler.runtime.manifest.root.folder.join(file);
    let link = file.with_file_name(format!(".weirline-{}", uuid::Uuid::new_v4().simple()));
    fs::hard_link(&file, &link).ok()?;
    Some(Previous { file, link })
}
