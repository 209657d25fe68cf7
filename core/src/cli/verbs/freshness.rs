//! `source freshness`.

use std::path::PathBuf;

use clap::Subcommand;

use crate::cli::Exit;
use crate::cli::arguments::Select;
use crate::cli::session::{Session, call_options};
use crate::cli::summary::summary;
use crate::diagnostic::Result;
use crate::host;
use crate::project::FreshnessOptions;

#[derive(Debug, Subcommand)]
pub(crate) enum Source {
    /// Check how old the newest row of each source is, and write sources.json
    #[command(alias = "snapshot-freshness")]
    Freshness {
        #[command(flatten)]
        select: Select,
        /// The file to write in place of sources.json in the target folder
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

pub(super) fn freshness(verb: Source, session: &Session) -> Result<Exit> {
    let Source::Freshness { select, output } = verb;
    let selection = session.selection(&select)?;
    let call = session.call(true)?;
    let options = call_options!(
        call,
        selection,
        FreshnessOptions {
            output_path: output.as_deref().map(host::absolute).transpose()?,
            threads: session.threads(),
            write_artifacts: session.write_artifacts,
        }
    );
    let checked = call.end(call.project.source_freshness(options))?;
    session
        .console
        .note(summary(&checked.run, &session.verb, &session.console));
    session.console.document(&checked);
    Ok(Exit::after(checked.run.success, checked.run.cancelled))
}
