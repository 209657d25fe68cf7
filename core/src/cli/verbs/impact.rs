//! `impact`.

use clap::Args;

use crate::cli::Exit;
use crate::cli::arguments::Output;
use crate::cli::session::{Session, call_options};
use crate::diagnostic::Result;
use crate::project::ImpactOptions;

pub(super) const EXAMPLES: &str = "\
Examples:
  weirline impact --base origin/main
  weirline impact --base origin/main --diff --format markdown > comment.md
  weirline build --upstream-prod -s changed:origin/main

Exit status: 1 if something still reads a column that is gone, or a model fails to build.";

#[derive(Debug, Args)]
pub(crate) struct Flags {
    /// The branch, tag or commit to compare the working tree with
    #[arg(long, value_name = "GIT_REF")]
    base: String,
    /// Also build what is affected from production's tables, and compare it with production
    #[arg(long)]
    diff: bool,
}

pub(super) fn impact(flags: Flags, session: &Session) -> Result<Exit> {
    let call = session.call(flags.diff)?;
    let options = ImpactOptions {
        base: flags.base,
        diff: flags.diff,
        threads: session.threads(),
        ..call_options!(call, ImpactOptions {})
    };
    let result = call.end(call.project.impact(options))?;
    match session.flags.format {
        Output::Json => session.console.json(&result),
        Output::Markdown => session.console.lines([result.markdown]),
        _ => session.console.lines([result.to_string()]),
    }
    Ok(Exit::after(result.success, false))
}
