//! `new base-event`.

use clap::{Args, Subcommand};

use crate::cli::Exit;
use crate::cli::session::{Session, call_options};
use crate::diagnostic::Result;
use crate::project::BaseEventOptions;

const EXAMPLES: &str = "\
Examples:
  weirline new base-event raw.card_events
  weirline new base-event raw.clicks --id click_id --payload body --folder models/base";

#[derive(Debug, Subcommand)]
pub(crate) enum New {
    /// Write an incremental model with a typed column for each field of a table's JSON payload
    #[command(after_help = EXAMPLES)]
    BaseEvent(BaseEvent),
}

#[derive(Debug, Args)]
pub(crate) struct BaseEvent {
    /// The table of events: schema.table, source.table or a model
    table: String,
    /// The new model's name [default: base_<table>]
    #[arg(long)]
    name: Option<String>,
    /// Where its files go, from the project's folder [default: models]
    #[arg(long)]
    folder: Option<String>,
    /// The column that identifies an event [default: guessed]
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// The column that says when an event happened [default: guessed]
    #[arg(long, value_name = "COLUMN")]
    event_time: Option<String>,
    /// The column that says when a row arrived [default: guessed]
    #[arg(long, value_name = "COLUMN")]
    arrival_time: Option<String>,
    /// The column that holds JSON [default: guessed]
    #[arg(long, value_name = "COLUMN")]
    payload: Option<String>,
    /// How many of the latest payloads to search for fields, and how many others [default: 1000]
    #[arg(long, value_name = "ROWS", value_parser = clap::value_parser!(u32).range(1..))]
    sample_size: Option<u32>,
}

pub(super) fn new(New::BaseEvent(flags): New, session: &Session) -> Result<Exit> {
    let call = session.call(false)?;
    let options = call_options!(
        call,
        BaseEventOptions {
            table: flags.table,
            name: flags.name,
            folder: flags.folder,
            id: flags.id,
            event_time: flags.event_time,
            arrival_time: flags.arrival_time,
            payload: flags.payload,
            sample_size: flags.sample_size,
        }
    );
    let made = call.end(call.project.new_base_event(options))?;
    let console = &session.console;
    console.note(format!("Wrote {}", made.paths.join(" and ")));
    for note in &made.notes {
        console.note(format!("  {note}"));
    }
    console.note(format!("\nTry:\n  weirline build -s {}", made.name));
    console.document(&made);
    Ok(Exit::Success)
}
