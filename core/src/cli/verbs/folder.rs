//! `init`, `debug` and `clean`, which need no loaded project.

use std::path::PathBuf;

use clap::Args;

use crate::cli::Exit;
use crate::cli::progress::style;
use crate::cli::session::Session;
use crate::diagnostic::Result;
use crate::project::Project;
use crate::run::Status;

#[derive(Debug, Args)]
pub(crate) struct Init {
    /// The folder, which also names the project [default: this one]
    folder: Option<PathBuf>,
    // dbt's short form of --skip-profile-setup. No profile is ever asked for.
    #[arg(short, hide = true)]
    skips_profile: bool,
}

pub(super) fn init(Init { folder, .. }: Init, session: &Session) -> Result<Exit> {
    let folder: PathBuf = session.named_folder().into_iter().chain(folder).collect();
    let made = Project::init(PathBuf::from(".").join(&folder))?;
    let console = &session.console;
    console.note(format!("Wrote a project to {}", made.folder.display()));
    made.paths
        .iter()
        .for_each(|path| console.note(format!("  {path}")));
    console.note(
        "\nIn that folder, try:\n  weirline build\n  weirline show -s daily_revenue".to_owned(),
    );
    console.document(&made);
    Ok(Exit::Success)
}

pub(super) fn debug(session: &Session) -> Result<Exit> {
    let result = Project::debug(session.folder()?, session.open_options()?);
    let console = &session.console;
    for step in &result.steps {
        let verdict = match step.errors[..] {
            [] => console.paint(style(Status::Success), "ok   "),
            _ => console.paint(style(Status::Error), "error"),
        };
        console.note(format!("{verdict} {:<10} {}", step.name, step.detail));
        step.errors
            .iter()
            .for_each(|problem| console.problem(problem));
    }
    console.document(&result);
    Ok(Exit::after(result.success, false))
}

pub(super) fn clean(session: &Session) -> Result<Exit> {
    let removed = Project::clean(session.folder()?, session.open_options()?)?;
    session.console.note(match removed.paths[..] {
        [] => "Nothing to remove".to_owned(),
        _ => format!("Removed {}", removed.paths.join(", ")),
    });
    session.console.document(&removed);
    Ok(Exit::Success)
}
