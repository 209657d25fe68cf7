//! `verify`, as a line for each model, and the drift under it.

use clap::Args;

use crate::cli::Exit;
use crate::cli::arguments::Select;
use crate::cli::console::Console;
use crate::cli::progress::style;
use crate::cli::session::{Session, call_options};
use crate::diagnostic::{Result, counted};
use crate::project::VerifyOptions;
use crate::run::Status;
use crate::verify::{Verdict, VerifiedModel};

pub(super) const EXAMPLES: &str = "\
Examples:
  weirline verify -s daily_spend
  weirline verify -s daily_spend --repair
  weirline verify -s daily_spend --replay 5

Exit status: 1 if there is drift.";

#[derive(Debug, Args)]
pub(crate) struct Flags {
    #[command(flatten)]
    select: Select,
    /// Test the logic and not the table: feed the inputs in N slices of time
    #[arg(long, value_name = "N")]
    replay: Option<usize>,
    /// Replace a table that has drifted by its full build
    #[arg(long)]
    repair: bool,
    /// Let a repair lose history
    #[arg(long)]
    allow_row_loss: bool,
    /// The column that says when an input's rows arrived
    #[arg(long, value_name = "[INPUT=]COLUMN")]
    time_column: Vec<String>,
    /// How late a replay's late rows may be [default: what the model allows for]
    #[arg(long, value_name = "DURATION")]
    late: Option<String>,
    /// How many differing rows of each kind to show [default: 5]
    #[arg(long, value_name = "N")]
    samples: Option<usize>,
}

pub(super) fn verify(flags: Flags, session: &Session) -> Result<Exit> {
    let (selection, console) = (session.selection(&flags.select)?, &session.console);
    let call = session.call(false)?;
    let options = call_options!(
        call,
        selection,
        VerifyOptions {
            replay: flags.replay,
            repair: flags.repair,
            allow_row_loss: flags.allow_row_loss,
            time_columns: flags.time_column,
            late: flags.late,
            samples: flags.samples,
        }
    );
    let result = call.end(call.project.verify(options))?;
    for model in result.models.iter().filter(|_| !console.is_json()) {
        console.lines(lines(model, console));
        model.error.iter().for_each(|it| console.problem(it));
    }
    let count = |verdict| {
        result
            .models
            .iter()
            .filter(|it| it.verdict == verdict)
            .count()
    };
    let tallies = [
        (Verdict::NoDrift, "with no drift found"),
        (Verdict::Drift, "with drift"),
        (Verdict::Repaired, "repaired"),
        (Verdict::Error, "errored"),
    ];
    let tallies = tallies.iter().filter(|(verdict, _)| count(*verdict) > 0);
    let tallies: Vec<_> = tallies
        .map(|(it, words)| format!("{} {words}", count(*it)))
        .collect();
    let models = counted(result.models.len(), "model");
    console.note(format!("Compared {models}: {}", tallies.join(", ")));
    console.document(&result);
    // A model with an error and no diff was never compared.
    let is_unknown = |it: &VerifiedModel| it.diff.is_none();
    if count(Verdict::Drift) == 0 && result.models.iter().any(is_unknown) {
        return Ok(Exit::CouldNotRun);
    }
    Ok(Exit::after(result.success, false))
}

fn lines(model: &VerifiedModel, console: &Console) -> Vec<String> {
    let (word, status) = match model.verdict {
        Verdict::NoDrift => ("ok", Status::Success),
        Verdict::Drift => ("drift", Status::Fail),
        Verdict::Repaired => ("repaired", Status::Warn),
        Verdict::Error => ("error", Status::Error),
    };
    let word = console.paint(style(status), &format!("{word:<8}"));
    let mut below = Vec::new();
    if let Some(diff) = model.diff.as_ref().filter(|_| status != Status::Success) {
        below.extend(diff.to_string().lines().map(str::to_owned));
    }
    below.extend(model.notes.iter().map(|note| format!("note: {note}")));
    let below = below
        .iter()
        .map(|line| format!("{:9}{line}", "").trim_end().to_owned());
    let head = format!("{word} {}: {}", model.name, model.message);
    [head].into_iter().chain(below).collect()
}
