//! `history` and `record`.

use clap::Args;

use crate::cli::Exit;
use crate::cli::arguments::Select;
use crate::cli::console::{minute, or_blank, word};
use crate::cli::session::{Session, call_options};
use crate::diagnostic::Result;
use crate::history::{PastResult, PastRun};
use crate::project::{HistoryOptions, JobStatus, RecordOptions};

pub(super) const EXAMPLES: &str = "\
Examples:
  weirline history                       The latest invocations
  weirline history -s orders --limit 5   The latest results of a model and its tests
  weirline history --invocation 3f2a9c1b";

pub(super) const RECORD_EXAMPLES: &str = "\
Examples:
  weirline record stripe_loader --rows 120000 --seconds 94
  weirline record stripe_loader --status error --message 'HTTP 503' --feeds source:stripe";

#[derive(Debug, Args)]
pub(crate) struct Flags {
    #[command(flatten)]
    select: Select,
    /// The results of one invocation, by its id or the start of that
    #[arg(long, value_name = "ID")]
    invocation: Option<String>,
    /// The results of an outside job
    #[arg(long, value_name = "NAME")]
    job: Option<String>,
    /// The most invocations, or results of each node [default: 20]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(Debug, Args)]
pub(crate) struct Record {
    /// The job's name
    job: String,
    /// How it ended
    #[arg(
        long,
        value_enum,
        default_value = "success",
        hide_possible_values = true,
        value_name = "success|warn|error"
    )]
    status: JobStatus,
    /// What it did, or its error
    #[arg(long, value_name = "TEXT")]
    message: Option<String>,
    /// How long it took
    #[arg(long)]
    seconds: Option<f64>,
    /// How many rows it wrote
    #[arg(long, value_name = "N")]
    rows: Option<u64>,
    /// Who answers for it [default: the owner of what it feeds]
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
    /// The sources that it loads
    #[arg(long, num_args = 1.., value_name = "SELECTOR")]
    feeds: Vec<String>,
}

pub(super) fn history(flags: Flags, session: &Session) -> Result<Exit> {
    let (selection, console) = (session.selection(&flags.select)?, &session.console);
    let call = session.call(false)?;
    let options = call_options!(
        call,
        selection,
        HistoryOptions {
            invocation: flags.invocation,
            job: flags.job,
            limit: flags.limit,
        }
    );
    let history = call.end(call.project.history(options))?;
    if history.results.is_empty() {
        console.table(
            [
                "invocation",
                "started (UTC)",
                "command",
                "status",
                "nodes",
                "failed",
                "seconds",
            ],
            history.runs.iter().map(run),
        );
    }
    console.table(
        [
            "ended (UTC)",
            "command",
            "node",
            "status",
            "seconds",
            "rows",
            "billed",
            "why",
        ],
        history.results.iter().map(result),
    );
    if history.runs.is_empty() && history.results.is_empty() {
        console.note("The history of this target holds nothing of that".to_owned());
    }
    console.document(&history);
    Ok(Exit::Success)
}

fn run(it: &PastRun) -> [String; 7] {
    let id = it.invocation_id.chars().take(8).collect();
    [
        id,
        minute(it.started_at),
        it.command.clone(),
        word(it.status),
        it.nodes.to_string(),
        it.failed.to_string(),
        format!("{:.2}", it.seconds),
    ]
}

fn result(it: &PastResult) -> [String; 8] {
    let reason = it
        .plan_reason
        .as_ref()
        .filter(|_| it.status.is_ok())
        .unwrap_or(&it.message);
    [
        minute(it.finished_at),
        it.command.clone(),
        it.name.clone(),
        word(it.status),
        format!("{:.2}", it.seconds),
        or_blank(it.rows_affected, |it| it.to_string()),
        or_blank(it.bytes_billed, |it| indicatif::BinaryBytes(it).to_string()),
        reason.lines().next().unwrap_or_default().to_owned(),
    ]
}

pub(super) fn record(flags: Record, session: &Session) -> Result<Exit> {
    let call = session.call(false)?;
    let options = call_options!(
        call,
        RecordOptions {
            job: flags.job,
            status: Some(flags.status),
            message: flags.message,
            seconds: flags.seconds,
            rows: flags.rows,
            owner: flags.owner,
            feeds: flags.feeds.into(),
        }
    );
    let recorded = call.end(call.project.record(options))?;
    session.console.note(format!(
        "Recorded {}: {}",
        recorded.name,
        word(recorded.status)
    ));
    session.console.document(&recorded);
    Ok(Exit::Success)
}
