//! Checks a snapshot's columns against its query's, and adds those that are new.

use super::statements::History;
use super::strategy::Strategy;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::HardDeletes;
use crate::run::job::Job;
use crate::warehouse::{Column, Dialect};

/// Refuses a query that returns a column under a name that the snapshot needs.
pub(super) fn check_returned(
    job: &Job<'_>,
    strategy: &Strategy<'_>,
    returned: &[Column],
) -> Result<()> {
    let dialect = job.session.dialect();
    let mut own = required(strategy).chain([strategy.names.updated_at]);
    let Some(taken) = own.find(|name| written_as(dialect, returned, name).is_some()) else {
        return Ok(());
    };
    let message = format!("the query returns a column {taken}, which the snapshot adds itself");
    let hint = "rename it in the query, or choose other names with snapshot_meta_column_names";
    let problem = Diagnostic::new(Code::InvalidConfig, message).with_hint(hint);
    Err(job.node.place(problem).into())
}

/// Refuses a table that is no snapshot with these settings, and gives its `valid_from` column.
pub(super) fn check_stored<'a>(
    job: &Job<'_>,
    strategy: &Strategy<'_>,
    stored: &'a [Column],
) -> Result<&'a Column> {
    let find = |name: &str| written_as(job.session.dialect(), stored, name);
    let missing: Vec<&str> = required(strategy)
        .filter(|name| find(name).is_none())
        .collect();
    find(strategy.names.valid_from)
        .filter(|_| missing.is_empty())
        .ok_or_else(|| not_a_snapshot(job, &format!("it lacks {}", missing.join(", "))))
}

pub(super) fn not_a_snapshot(job: &Job<'_>, reason: &str) -> Error {
    let message = format!("{} cannot hold this snapshot: {reason}", job.destination);
    let hint = "give the snapshot another name; or, after a change of snapshot_meta_column_names or hard_deletes, alter the table to match";
    let problem = Diagnostic::new(Code::SchemaChanged, message).with_hint(hint);
    job.node.place(problem).into()
}

/// Adds the query's new columns, which are NULL in every version so far, and widens those that grew.
pub(super) fn make_room(
    job: &Job<'_>,
    history: &History<'_>,
    stored: &[Column],
    valid_from: &Column,
) -> Result<()> {
    let (dialect, table) = (history.dialect, history.table);
    for column in history.returned {
        let Some(old) = named(dialect, stored, &column.name, true) else {
            job.session.execute(&dialect.add_column(table, column))?;
            continue;
        };
        if let Some(wider) = dialect.widen_column(old, column) {
            let widen = |table: &_| vec![dialect.retype_column(table, &wider)];
            job.session.alter(table, &widen)?;
        }
    }
    let updated_at = history.strategy.names.updated_at;
    if written_as(dialect, stored, updated_at).is_none() {
        let data_type = &valid_from.data_type;
        job.session.execute(&format!(
            "alter table {table} add column {updated_at} {data_type}"
        ))?;
    }
    Ok(())
}

fn required<'a>(strategy: &Strategy<'a>) -> impl Iterator<Item = &'a str> {
    let names = &strategy.names;
    let records_deletions = strategy.hard_deletes == HardDeletes::NewRecord;
    [names.scd_id, names.valid_from, names.valid_to]
        .into_iter()
        .chain(records_deletions.then_some(names.is_deleted))
}

/// The column that `sql` names, with or without quotes.
fn written_as<'a>(dialect: &dyn Dialect, columns: &'a [Column], sql: &str) -> Option<&'a Column> {
    let name = sql.trim_matches(dialect.quote_character());
    named(dialect, columns, name, name != sql)
}

fn named<'a>(
    dialect: &dyn Dialect,
    columns: &'a [Column],
    name: &str,
    quoted: bool,
) -> Option<&'a Column> {
    let wanted = dialect.fold_column(&dialect.identifier(name, quoted));
    columns
        .iter()
        .find(|column| dialect.fold_column(&dialect.identifier(&column.name, true)) == wanted)
}
