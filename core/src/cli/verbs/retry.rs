//! `retry`: the last command again, for what did not succeed.

use clap::Args;

use super::run::finish;
use crate::cli::Exit;
use crate::cli::session::{Session, call_options};
use crate::diagnostic::Result;
use crate::project::{Project, RetryOptions};

#[derive(Debug, Args)]
pub(crate) struct Flags {
    /// Rebuild incremental models and seeds from nothing
    #[arg(long, short)]
    full_refresh: bool,
}

/// The project is opened as the last command opened it, unless a flag says otherwise.
pub(super) fn retry(flags: Flags, session: &Session) -> Result<Exit> {
    let (state, mut open) = (session.state()?.state, session.open_options()?);
    let last = Project::unloaded(session.folder()?, open.clone())?.last_run(state.as_deref())?;
    let recorded = |key: &str| last.args.get(key)?.as_str().map(String::from);
    open.target = session
        .flags
        .target
        .clone()
        .or(recorded("target"))
        .or(open.target);
    open.profile = session
        .flags
        .profile
        .clone()
        .or(recorded("profile"))
        .or(open.profile);
    let vars = std::mem::take(&mut open.vars);
    let recorded_vars = last.args.get("vars").and_then(|vars| vars.as_object());
    open.vars.extend(
        recorded_vars
            .cloned()
            .into_iter()
            .flatten()
            .chain(vars.clone()),
    );
    let call = session.call_with(open, true)?;
    let options = call_options!(
        call,
        RetryOptions {
            state,
            vars,
            full_refresh: session.full_refresh(flags.full_refresh)?,
            threads: session.threads(),
            write_artifacts: session.write_artifacts,
        }
    );
    finish(&call, call.project.retry(options), session)
}
