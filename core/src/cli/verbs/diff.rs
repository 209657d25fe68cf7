//! `diff`.

use clap::Args;

use crate::cli::Exit;
use crate::cli::session::{Session, call_options};
use crate::diagnostic::Result;
use crate::project::DiffOptions;

pub(super) const EXAMPLES: &str = "\
Examples:
  weirline diff orders archive.orders --key order_id
  weirline diff orders --target-a prod --target-b dev
  weirline diff ledger ledger_v2 --tolerance 0.01 --where \"day >= '2025-03-01'\"

Exit status: 1 if the tables differ.";

#[derive(Debug, Args)]
pub(crate) struct Flags {
    /// A model, source.table or schema.table
    a: String,
    /// The table to compare it with [default: the same, in another target]
    b: Option<String>,
    /// The target that has A [default: the current one]
    #[arg(long, value_name = "NAME")]
    target_a: Option<String>,
    /// The target that has B [default: the current one]
    #[arg(long, value_name = "NAME")]
    target_b: Option<String>,
    /// The columns by which rows are matched [default: the model's key]
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS")]
    key: Vec<String>,
    /// Compare whole rows, even if the model has a key
    #[arg(long, conflicts_with = "key")]
    no_key: bool,
    /// How far apart two numbers may be [default: 0]
    #[arg(long, value_name = "NUMBER", allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// How many rows to show of each kind of difference [default: 5]
    #[arg(long, value_name = "ROWS")]
    limit: Option<usize>,
    /// Compare only these columns and the key
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS")]
    columns: Vec<String>,
    /// Leave out these columns
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS")]
    exclude_columns: Vec<String>,
    /// Compare only the rows that meet a condition
    #[arg(long = "where", visible_alias = "condition", value_name = "SQL")]
    condition: Option<String>,
}

pub(super) fn diff(flags: Flags, session: &Session) -> Result<Exit> {
    let call = session.call(false)?;
    let options = call_options!(
        call,
        DiffOptions {
            a: flags.a,
            b: flags.b,
            target_a: flags.target_a,
            target_b: flags.target_b,
            key: (flags.no_key || !flags.key.is_empty()).then_some(flags.key),
            tolerance: flags.tolerance,
            limit: flags.limit,
            columns: flags.columns,
            exclude_columns: flags.exclude_columns,
            condition: flags.condition,
        }
    );
    let diff = call.end(call.project.diff(options))?;
    match session.console.is_json() {
        true => session.console.json(&diff),
        false => session.console.lines([diff.to_string()]),
    }
    Ok(Exit::after(diff.equal, false))
}
