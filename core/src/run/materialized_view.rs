//! Brings a materialized view that exists up to date.

use super::build;
use super::job::{Done, Job};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::warehouse::RelationKind::MaterializedView;

/// A changed query counts as a changed configuration: a refresh would go on giving the old one's rows.
pub(super) fn refresh(job: &Job<'_>) -> Result<Done> {
    let (dialect, view) = (job.session.dialect(), job.destination);
    let query = job.sql.trim_end().trim_end_matches(';');
    let matches = job.session.with(|connection| {
        dialect.materialized_view_matches(connection, view, query, build::indexes(job))
    });
    if job.placing(job.sql, matches)? {
        job.session
            .execute(&dialect.refresh_materialized_view(view))?;
        return Ok(Done::built("materialized view, refreshed", None));
    }
    let message = "the query or the indexes differ from those of the materialized view";
    let hint = "rebuild it with --full-refresh, or set on_configuration_change to apply";
    let problem = job
        .node
        .place(Diagnostic::new(Code::SchemaChanged, message).with_hint(hint));
    match job.node.config.text("on_configuration_change") {
        Some("fail") => Err(problem.into()),
        Some("continue") => {
            job.warn("JinjaLogWarning", problem)?;
            Ok(Done::built("materialized view, left as it was", None))
        }
        _ => build::run(job, MaterializedView, Some(MaterializedView)),
    }
}
