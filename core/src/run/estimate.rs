//! The bytes that a node's query would read, from the warehouse's dry run.

use super::job::Task;
use super::microbatch;
use crate::compile::Compiler;
use crate::context::{Bindings, TimeSpan};
use crate::diagnostic::Result;
use crate::manifest::{Kind, Language, Materialization};
use crate::plan::{Action, Decision};

/// `None` for a node whose work is no query that could be tried.
pub(super) fn of(task: &Task<'_>, decision: &Decision) -> Result<Option<u64>> {
    let node = task.node;
    if decision.action == Action::Nothing || node.config.materialized() == Materialization::View {
        return Ok(Some(0));
    }
    if !Compiler::applies_to(node)
        || node.language != Language::Sql
        || matches!(node.kind, Kind::UnitTest(_))
    {
        return Ok(None);
    }
    let is_whole = matches!(
        decision.action,
        Action::Build | Action::Rebuild | Action::Test
    );
    let planned = task.result.lock().sql.clone();
    let sql = match planned {
        _ if node.batches().is_some() => microbatch::query(task, !is_whole)?,
        Some(sql) if !is_whole => sql,
        _ => {
            let bindings = Bindings {
                is_incremental: Some(!is_whole),
                span: Some(TimeSpan::default()),
                ..task.compiler.bindings.clone()
            };
            task.render(bindings, |job| Ok(job.sql.to_owned()))?
        }
    };
    let header = node.config.text("sql_header").unwrap_or_default();
    task.session
        .with(|it| it.estimate(&format!("{header}\n{sql}")))
        .map(Some)
}
