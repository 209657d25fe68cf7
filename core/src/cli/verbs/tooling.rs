//! `completions` and `schema`: what shells and editors need.

use clap::{Args, CommandFactory};

use crate::cli::Exit;
use crate::cli::arguments::Arguments;
use crate::cli::session::Session;
use crate::diagnostic::Result;
use crate::manifest::Policy;

#[derive(Debug, Args)]
pub(crate) struct Completions {
    shell: clap_complete::Shell,
}

pub(super) fn completions(flags: Completions, session: &Session) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(
        flags.shell,
        &mut Arguments::command(),
        "weirline",
        &mut script,
    );
    session
        .console
        .lines([String::from_utf8_lossy(&script).into_owned()]);
    Ok(Exit::Success)
}

pub(super) fn schema(session: &Session) -> Result<Exit> {
    session.console.lines([format!("{:#}", Policy::schema())]);
    Ok(Exit::Success)
}
