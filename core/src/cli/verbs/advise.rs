//! `advise`, as a list for each owner.

use clap::Args;

use crate::advise::Advice;
use crate::cli::Exit;
use crate::cli::arguments::Select;
use crate::cli::session::{Session, call_options};
use crate::diagnostic::{Result, counted};
use crate::project::AdviseOptions;

pub(super) const EXAMPLES: &str = "\
Examples:
  weirline advise -t prod
  weirline advise -t prod -s group:finance --period '7 days'";

#[derive(Debug, Args)]
pub(crate) struct Flags {
    #[command(flatten)]
    select: Select,
    /// How much of the history counts [default: 30 days]
    #[arg(long, value_name = "DURATION")]
    period: Option<String>,
}

pub(super) fn advise(flags: Flags, session: &Session) -> Result<Exit> {
    let (selection, console) = (session.selection(&flags.select)?, &session.console);
    let call = session.call(false)?;
    let advice = call.end(call.project.advise(call_options!(
        call,
        selection,
        AdviseOptions {
            period: flags.period,
        }
    )))?;
    for owned in advice
        .chunk_by(|a, b| a.owner == b.owner)
        .filter(|_| !console.is_json())
    {
        let owner = owned[0].owner.clone().unwrap_or("No owner".to_owned());
        console.lines([owner].into_iter().chain(owned.iter().map(line)));
    }
    if advice.is_empty() {
        console.note("Nothing to advise from the history of this target".to_owned());
    }
    console.document(&advice);
    Ok(Exit::Success)
}

fn line(it: &Advice) -> String {
    let cost = match it.bytes_billed {
        0 => format!("{:.1}s", it.seconds),
        bytes => indicatif::BinaryBytes(bytes).to_string(),
    };
    format!(
        "  {} ({:.0}% of the cost: {cost} in {}): {}",
        it.name,
        it.share * 100.0,
        counted(it.runs, "run"),
        it.message
    )
}
