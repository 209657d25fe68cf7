//! `incidents`, `alert` and `digest`.

use clap::Args;

use crate::alert::{Alert, Incidents};
use crate::cli::Exit;
use crate::cli::arguments::Select;
use crate::cli::console::{minute, or_blank, word};
use crate::cli::session::{Session, call_options};
use crate::diagnostic::{Result, counted};
use crate::history::Landing;
use crate::project::{AlertOptions, DigestOptions, Project};

pub(super) const EXAMPLES: &str = "\
Examples:
  weirline digest -t prod -s tag:core
  weirline digest -t prod -s tag:core --send data_team

Exit status: 1 if a model is late.";

#[derive(Debug, Args)]
pub(crate) struct Digest {
    #[command(flatten)]
    select: Select,
    /// Also send it to these channels of weirline.yml
    #[arg(long, num_args = 1.., value_name = "CHANNEL")]
    send: Vec<String>,
}

pub(super) fn incidents(
    verb: fn(&Project, AlertOptions) -> Result<Incidents>,
    session: &Session,
) -> Result<Exit> {
    let (call, console) = (session.call(false)?, &session.console);
    let incidents = call.end(verb(&call.project, call_options!(call, AlertOptions {})))?;
    let row = |it: &Alert| {
        [
            minute(it.occurred_at),
            word(it.severity),
            it.summary.clone(),
            it.owner.clone().unwrap_or_default(),
            it.blocked.to_string(),
        ]
    };
    console.table(
        ["since (UTC)", "severity", "incident", "owner", "blocks"],
        incidents.open.iter().map(row),
    );
    for left in &incidents.undelivered {
        console.report(format!(
            "Not delivered to {}: {}{}",
            left.channel,
            left.summary,
            or_blank(left.error.as_ref(), |it| format!(" ({it})"))
        ));
    }
    console.note(format!(
        "{} open, {} sent",
        counted(incidents.open.len(), "incident"),
        counted(incidents.sent, "alert")
    ));
    console.document(&incidents);
    Ok(Exit::after(
        incidents.open.is_empty() && incidents.undelivered.is_empty(),
        false,
    ))
}

pub(super) fn digest(flags: Digest, session: &Session) -> Result<Exit> {
    let (selection, console) = (session.selection(&flags.select)?, &session.console);
    let call = session.call(false)?;
    let digest = call.end(call.project.digest(call_options!(
        call,
        selection,
        DigestOptions { send: flags.send }
    )))?;
    let row = |it: &Landing| {
        [
            it.name.clone(),
            word(it.status),
            or_blank(it.landed_at, minute),
            or_blank(it.deadline, minute),
            it.owner.clone().unwrap_or_default(),
        ]
    };
    console.table(
        ["model", "status", "landed (UTC)", "deadline", "owner"],
        digest.landings.iter().map(row),
    );
    console.note(digest.text.lines().next().unwrap_or_default().to_owned());
    console.document(&digest);
    Ok(Exit::after(digest.success, false))
}
