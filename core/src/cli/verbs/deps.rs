//! `deps`: installs packages.

use clap::Args;

use crate::cli::Exit;
use crate::cli::session::Session;
use crate::diagnostic::{Result, counted};
use crate::project::{DepsOptions, Project};

#[derive(Debug, Args)]
pub(crate) struct Flags {
    /// Take the latest versions that fit, whatever package-lock.yml says
    #[arg(long)]
    upgrade: bool,
    /// Bring package-lock.yml up to date, and install nothing
    #[arg(long)]
    lock: bool,
}

pub(super) fn deps(flags: Flags, session: &Session) -> Result<Exit> {
    let call = session.call(false)?;
    let (on, off) = (session.flags.version_check, session.flags.no_version_check);
    let check = session.variables.either("version-check", on, off)?;
    let check = check.map(|it| ("DBT_VERSION_CHECK".to_owned(), it.to_string()));
    let options = DepsOptions {
        env: check.into_iter().collect(),
        upgrade: flags.upgrade,
        lock: flags.lock,
        vars: session.open_options()?.vars,
        timeout: call.timeout,
        debug: call.debug,
        cancel: call.cancel.clone(),
        on_event: Some(call.listener.clone()),
    };
    let result = call.end(Project::deps(session.folder()?, options))?;
    let verb = if result.installed {
        "Installed"
    } else {
        "Locked"
    };
    let packages = counted(result.packages.len(), "package");
    session.console.note(format!("{verb} {packages}"));
    session.console.document(&result);
    Ok(Exit::Success)
}
