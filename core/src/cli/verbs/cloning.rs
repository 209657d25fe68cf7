//! `clone`: the relations of another environment, in this one.

use clap::Args;

use super::run::finish;
use crate::cli::Exit;
use crate::cli::arguments::Select;
use crate::cli::session::{Session, call_options};
use crate::diagnostic::Result;
use crate::project::CloneOptions;

#[derive(Debug, Args)]
pub(crate) struct Cloning {
    #[command(flatten)]
    select: Select,
    /// Also replace the relations that the target has
    #[arg(long, short)]
    full_refresh: bool,
}

pub(super) fn clone(flags: Cloning, session: &Session) -> Result<Exit> {
    let selection = session.selection(&flags.select)?;
    let call = session.call(true)?;
    let options = call_options!(
        call,
        selection,
        CloneOptions {
            full_refresh: session.full_refresh(flags.full_refresh)?,
            threads: session.threads(),
            write_artifacts: session.write_artifacts,
        }
    );
    finish(&call, call.project.clone_state(options), session)
}
