//! Brings an incremental model's new rows into its table.

use super::job::{Done, Job};
use super::{build, schema_change};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::Strategy;
use crate::plan;
use crate::template::{self, Value};
use crate::warehouse::{Column, Relation, RelationKind};

pub(super) fn run(job: &Job<'_>) -> Result<Done> {
    let new_rows = Relation {
        schema: None,
        ..build::scratch(job)
    };
    let arguments = [
        true.into(),
        job.renderer.relation(&new_rows),
        job.sql.into(),
    ];
    job.execute(&job.sql_from("get_create_table_as_sql", &arguments)?)?;
    check_distinct_key(job, &new_rows)?;
    let columns = schema_change::reconcile(job, &new_rows)?;
    let statement = job.sql_from(
        &strategy_macro(job)?,
        &[strategy_arguments(job, &new_rows, &columns)],
    )?;
    let rows = job.session.execute(&statement)?;
    job.session
        .execute(&job.session.dialect().drop(&new_rows, RelationKind::Table))?;
    Ok(Done::built("incremental", rows))
}

/// Fails for a strategy that does not exist. A first build asks too, so that it fails on day one.
pub(super) fn strategy_macro(job: &Job<'_>) -> Result<String> {
    let strategy = match job.node.config.strategy() {
        None => "default",
        Some(Strategy::Append) => "append",
        Some(Strategy::DeleteInsert) => "delete_insert",
        Some(Strategy::Merge) => "merge",
        Some(Strategy::Microbatch) => "microbatch",
        Some(Strategy::Custom(name)) => name,
    };
    let name = format!("get_incremental_{}_sql", strategy.replace('+', "_"));
    if job
        .compiler
        .runtime
        .manifest
        .macros
        .find(job.node.package(), &name)
        .is_some()
    {
        return Ok(name);
    }
    let problem = Diagnostic::new(
        Code::Unsupported,
        format!("there is no incremental_strategy '{strategy}'"),
    );
    let hint = format!("use append, delete+insert or merge, or define the macro {name}");
    Err(job
        .node
        .place(problem.with_near_match(strategy, ["append", "delete+insert", "merge"], &hint))
        .into())
}

fn strategy_arguments(job: &Job<'_>, new_rows: &Relation, columns: &[Column]) -> Value {
    let config = &job.node.config;
    let optional = |value: Option<_>| value.map_or(Value::from(()), template::from_json);
    let arguments = [
        ("target_relation", job.renderer.relation(job.destination)),
        ("temp_relation", job.renderer.relation(new_rows)),
        ("unique_key", optional(config.explicit("unique_key"))),
        ("dest_columns", job.renderer.columns(columns)),
        (
            "incremental_predicates",
            optional(
                config
                    .explicit("predicates")
                    .or(config.explicit("incremental_predicates")),
            ),
        ),
    ];
    template::dict(arguments.map(|(name, value)| (name.into(), value)))
}

/// The error gives no value of the key, since results and logs may be read by more people than the table.
pub(super) fn check_distinct_key(job: &Job<'_>, rows: &Relation) -> Result<()> {
    let key = plan::distinct_key(job.node).join(", ");
    if key.is_empty() {
        return Ok(());
    }
    let repeated = job.session.fetch(&format!(
        "select 1 from {rows} group by {key} having count(*) > 1 limit 1"
    ))?;
    if repeated.batches.iter().all(|batch| batch.num_rows() == 0) {
        return Ok(());
    }
    let message =
        format!("the query returns more than one row for a value of the unique_key ({key})");
    let hint = "return one row for each key, or use incremental_strategy='delete+insert' to replace groups of rows";
    Err(job
        .node
        .place(Diagnostic::new(Code::DuplicateKey, message).with_hint(hint))
        .into())
}
