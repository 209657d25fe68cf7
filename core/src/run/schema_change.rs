//! What happens when an incremental model's columns differ from its table's.

use super::job::Job;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::OnSchemaChange;
use crate::warehouse::{Column, Dialect, Relation};

struct Changes<'a> {
    added: Vec<&'a Column>,
    removed: Vec<&'a Column>,
    retyped: Vec<&'a Column>,
}

/// Alters the table as `on_schema_change` says, and gives the columns to write.
pub(super) fn reconcile(job: &Job<'_>, new_rows: &Relation) -> Result<Vec<Column>> {
    let (dialect, table) = (job.session.dialect(), job.destination);
    let (stored, returned) = (job.session.columns(table)?, job.session.columns(new_rows)?);
    let changes = Changes::between(dialect, &stored, &returned);
    let same_names = changes.added.is_empty() && changes.removed.is_empty();
    let additions = changes
        .added
        .iter()
        .map(|column| dialect.add_column(table, column));
    let statements: Vec<String> = match job.node.config.on_schema_change() {
        Some(OnSchemaChange::Ignore) => return Ok(stored),
        None if same_names => return Ok(stored),
        Some(OnSchemaChange::Fail) if same_names && changes.retyped.is_empty() => {
            return Ok(stored);
        }
        None | Some(OnSchemaChange::Fail) => return Err(changes.refusal(job)),
        Some(OnSchemaChange::AppendNewColumns) => additions.collect(),
        Some(OnSchemaChange::SyncAllColumns) => additions
            .chain(
                changes
                    .removed
                    .iter()
                    .map(|column| dialect.drop_column(table, column)),
            )
            .chain(
                changes
                    .retyped
                    .iter()
                    .map(|column| dialect.retype_column(table, column)),
            )
            .collect(),
    };
    for statement in statements {
        job.session.execute(&statement)?;
    }
    Ok(returned)
}

impl<'a> Changes<'a> {
    fn between(dialect: &dyn Dialect, stored: &'a [Column], returned: &'a [Column]) -> Self {
        let folded = |column: &Column| dialect.fold(&dialect.identifier(&column.name, true));
        let among = |columns: &'a [Column], wanted: &Column| {
            columns
                .iter()
                .find(|it| it.name == wanted.name)
                .or_else(|| columns.iter().find(|it| folded(it) == folded(wanted)))
        };
        let is_retyped =
            |new: &&Column| among(stored, new).is_some_and(|old| old.data_type != new.data_type);
        Self {
            added: returned
                .iter()
                .filter(|new| among(stored, new).is_none())
                .collect(),
            removed: stored
                .iter()
                .filter(|old| among(returned, old).is_none())
                .collect(),
            retyped: returned.iter().filter(is_retyped).collect(),
        }
    }

    fn refusal(&self, job: &Job<'_>) -> Error {
        let kinds = [
            ("new", &self.added),
            ("gone", &self.removed),
            ("of another type", &self.retyped),
        ];
        let described =
            kinds
                .iter()
                .filter(|(_, columns)| !columns.is_empty())
                .map(|(kind, columns)| {
                    let names: Vec<&str> =
                        columns.iter().map(|column| column.name.as_str()).collect();
                    format!("{kind}: {}", names.join(", "))
                });
        let message = format!(
            "the model's columns no longer fit its table ({})",
            described.collect::<Vec<_>>().join("; ")
        );
        let hint = "rebuild it with --full-refresh, or set on_schema_change to append_new_columns, sync_all_columns or ignore";
        job.node
            .place(Diagnostic::new(Code::SchemaChanged, message).with_hint(hint))
            .into()
    }
}
