//! `prune`.

use clap::Args;

use crate::cli::Exit;
use crate::cli::console::{minute, or_blank, word};
use crate::cli::session::{Session, call_options};
use crate::diagnostic::Result;
use crate::project::PruneOptions;
use crate::prune::{Prunable, PruneAction};

pub(super) const EXAMPLES: &str = "\
Examples:
  weirline prune --stale '60 days'        List, and change nothing
  weirline prune --apply                  Archive the orphans, and drop expired archives
  weirline prune --apply main.old_copy    Archive this table too
  weirline prune --restore old_copy";

#[derive(Debug, Args)]
pub(crate) struct Flags {
    /// With --apply: stale models and unknown tables to archive too
    names: Vec<String>,
    /// Also list the models that have not been built for this long
    #[arg(long, value_name = "DURATION")]
    stale: Option<String>,
    /// Archive the orphans that weirline built, and drop archives past their grace period
    #[arg(long)]
    apply: bool,
    /// Bring an archive back
    #[arg(long, value_name = "NAME")]
    restore: Option<String>,
}

pub(super) fn prune(flags: Flags, session: &Session) -> Result<Exit> {
    let (call, console) = (session.call(false)?, &session.console);
    let options = call_options!(
        call,
        PruneOptions {
            names: flags.names,
            stale: flags.stale,
            apply: flags.apply,
            restore: flags.restore,
        }
    );
    let listed = call.end(call.project.prune(options))?;
    let row = |it: &Prunable| {
        [
            it.name.clone(),
            word(it.kind),
            word(it.reason),
            word(it.action),
            or_blank(it.built_at, minute),
            or_blank(it.expires_at, minute),
        ]
    };
    console.table(
        [
            "relation",
            "kind",
            "listed as",
            "now",
            "last built (UTC)",
            "expires",
        ],
        listed.iter().map(row),
    );
    listed
        .iter()
        .filter_map(|it| it.error.as_ref())
        .for_each(|it| console.problem(it));
    if listed.is_empty() {
        console.note("Nothing to prune".to_owned());
    }
    console.document(&listed);
    Ok(Exit::after(
        listed.iter().all(|it| it.action != PruneAction::Failed),
        false,
    ))
}
