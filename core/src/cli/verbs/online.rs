//! `ship` and `sync`.

use std::path::PathBuf;

use clap::Args;

use crate::cli::Exit;
use crate::cli::arguments::Select;
use crate::cli::session::{Session, call_options};
use crate::diagnostic::{Result, counted};
use crate::project::{ShipOptions, SyncOptions};

pub(super) const SHIP_EXAMPLES: &str = "\
Examples:
  weirline ship events.jsonl
  zcat events.jsonl.gz | weirline ship - -t prod";

pub(super) const SYNC_EXAMPLES: &str = "\
Examples:
  weirline sync -t prod
  weirline sync -t prod --watch -s tag:growth";

#[derive(Debug, Args)]
pub(crate) struct Ship {
    /// A file with an event on each line, or - for standard input
    file: PathBuf,
    /// The megabytes that DuckDB may use
    #[arg(long, value_name = "MB", default_value = "160")]
    memory_limit: u64,
}

#[derive(Debug, Args)]
pub(crate) struct Sync {
    #[command(flatten)]
    select: Select,
    /// Go on, and sync each model again when a build of it ends
    #[arg(long)]
    watch: bool,
    /// The seconds between two looks [default: 30]
    #[arg(long, value_name = "SECONDS", requires = "watch")]
    interval: Option<f64>,
}

pub(super) fn ship(flags: Ship, session: &Session) -> Result<Exit> {
    let (call, console) = (session.call(false)?, &session.console);
    let shipped = call.end(call.project.ship(call_options!(
        call,
        ShipOptions {
            input_path: Some(flags.file),
            memory_limit: Some(flags.memory_limit)
        }
    )))?;
    console.table(
        ["type", "sanitised table"],
        shipped
            .tables
            .iter()
            .map(|(kind, table)| [kind.escape_debug().to_string(), table.clone()]),
    );
    for (reason, count) in &shipped.reasons {
        console.note(format!(
            "{} went to dead_letters: {reason}",
            counted(*count, "event")
        ));
    }
    console.note(format!(
        "Stored {}, and skipped {} stored before",
        counted(shipped.stored, "event"),
        shipped.repeated
    ));
    console.document(&shipped);
    Ok(Exit::after(shipped.rejected == 0, false))
}

pub(super) fn sync(flags: Sync, session: &Session) -> Result<Exit> {
    let (call, selection) = (session.call(true)?, session.selection(&flags.select)?);
    let options = call_options!(
        call,
        selection,
        SyncOptions {
            watch: flags.watch,
            interval: flags.interval
        }
    );
    if flags.watch {
        call.progress.expect_no_end();
    }
    super::run::finish(&call, call.project.sync(options), session)
}
