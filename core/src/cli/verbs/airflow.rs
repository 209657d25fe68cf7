//! `airflow export`.

use std::path::PathBuf;

use clap::Subcommand;

use crate::cli::Exit;
use crate::cli::arguments::Select;
use crate::cli::session::{Session, call_options};
use crate::diagnostic::Result;
use crate::project::ExportOptions;
use crate::schedule::{AirflowDag, TaskGrouping};

const EXAMPLES: &str = "\
Examples:
  weirline airflow export -t prod -o dags/analytics.json

and in dags/analytics.py:
  from pathlib import Path
  from weirline.airflow import load_dags
  globals().update(load_dags(Path(__file__).with_suffix('.json')))";

#[derive(Debug, Subcommand)]
pub(crate) enum Airflow {
    /// Write the file from which weirline.airflow makes a DAG for each run_schedule
    #[command(after_help = EXAMPLES)]
    Export {
        #[command(flatten)]
        select: Select,
        /// The file to write [default: airflow.json in the target folder]
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
        /// What one task builds [default: a model, or in a DAG of over 500 a group]
        #[arg(long, value_enum)]
        group_by: Option<TaskGrouping>,
    },
}

pub(super) fn export(
    Airflow::Export {
        select,
        output,
        group_by,
    }: Airflow,
    session: &Session,
) -> Result<Exit> {
    let (selection, console) = (session.selection(&select)?, &session.console);
    let call = session.call(false)?;
    let exported = call.end(call.project.airflow_export(call_options!(
        call,
        selection,
        ExportOptions {
            output_path: output,
            group_by,
        }
    )))?;
    let row = |it: &AirflowDag| {
        [
            it.id.clone(),
            it.cron.clone().unwrap_or("by hand".to_owned()),
            it.tasks.len().to_string(),
        ]
    };
    console.table(
        ["DAG", "runs (UTC)", "tasks"],
        exported.dags.iter().map(row),
    );
    console.note(format!("Wrote {}", exported.output_path.display()));
    console.document(&exported);
    Ok(Exit::Success)
}
