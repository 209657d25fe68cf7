//! `backfill`.

use clap::Args;

use super::{plan, run};
use crate::cli::Exit;
use crate::cli::arguments::Select;
use crate::cli::session::{Session, call_options};
use crate::diagnostic::Result;
use crate::project::BackfillOptions;

pub(super) const EXAMPLES: &str = "\
Examples:
  weirline backfill -s daily_spend+ --from 2025-03-01 --to 2025-03-08
  weirline backfill -s source:events.payments+ --from 2025-03-01 --to 2025-03-02 --dry-run

If it is interrupted, the same command carries on.";

#[derive(Debug, Args)]
pub(crate) struct Flags {
    #[command(flatten)]
    select: Select,
    /// The first instant of the range, in UTC unless it has an offset
    #[arg(long, value_name = "TIME", required = true, visible_alias = "start")]
    from: Option<String>,
    /// The first instant after the range
    #[arg(long, value_name = "TIME", required = true, visible_alias = "end")]
    to: Option<String>,
    /// Say what would be done with each model, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Also redo what an interrupted backfill had finished
    #[arg(long)]
    restart: bool,
    /// Let stored rows go even where the inputs may no longer reach back to them
    #[arg(long)]
    allow_row_loss: bool,
}

pub(super) fn backfill(flags: Flags, session: &Session) -> Result<Exit> {
    let selection = session.selection(&flags.select)?;
    let call = session.call(!flags.dry_run)?;
    let options = call_options!(
        call,
        selection,
        BackfillOptions {
            start: session.time(&flags.from, "from")?,
            end: session.time(&flags.to, "to")?,
            restart: flags.restart,
            allow_row_loss: flags.allow_row_loss,
            threads: session.threads(),
        }
    );
    if flags.dry_run {
        let planned = call.end(call.project.plan_backfill(options))?;
        return Ok(plan::report(&planned, &session.console));
    }
    run::finish(&call, call.project.backfill(options), session)
}
