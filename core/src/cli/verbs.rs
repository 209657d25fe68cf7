//! Sends each verb to its call, and has those that set up and check a project.

use std::path::PathBuf;

use super::arguments::{Source, Verb};
use super::console::counted;
use super::progress::style;
use super::running::{self, execute};
use super::session::{Session, call_options};
use super::{Exit, compat, inspect, list};
use crate::diagnostic::Result;
use crate::project::{ParseOptions, Project};
use crate::run::Status;

pub(super) fn run(verb: Verb, session: &Session) -> Result<Exit> {
    match verb {
        Verb::Init { folder } => init(folder, session),
        Verb::Debug => debug(session),
        Verb::Parse => parse(session),
        Verb::Ls(flags) => list::list(&flags, session),
        Verb::Compile(flags) => inspect::compile(flags, session),
        Verb::Show { render, limit } => inspect::show(render, limit, session),
        Verb::Seed(flags) => execute(Project::seed, &flags, session),
        Verb::Run(flags) => execute(Project::run, &flags, session),
        Verb::Snapshot(flags) => execute(Project::snapshot, &flags, session),
        Verb::Test(flags) => execute(Project::test, &flags, session),
        Verb::Build(flags) => execute(Project::build, &flags, session),
        Verb::Retry => running::retry(session),
        Verb::RunOperation(flags) => running::operation(flags, session),
        Verb::Source(Source::Freshness(flags)) => running::freshness(&flags, session),
        Verb::Clone(flags) => running::clone(&flags, session),
        Verb::Compat(flags) => compat::compat(&flags, session),
        Verb::Clean => clean(session),
    }
}

fn init(folder: Option<PathBuf>, session: &Session) -> Result<Exit> {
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

fn debug(session: &Session) -> Result<Exit> {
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

fn parse(session: &Session) -> Result<Exit> {
    let call = session.call(false)?;
    let options = call_options!(
        call,
        ParseOptions {
            write_artifacts: session.write_artifacts,
        }
    );
    let parsed = call.end(call.project.parse(options))?;
    let counts = parsed.counts.iter().filter(|(_, count)| **count > 0);
    let counts: Vec<String> = counts
        .map(|(kind, &count)| match kind.as_str() {
            "analysis" if count > 1 => format!("{count} analyses"),
            "saved_query" if count > 1 => format!("{count} saved queries"),
            _ => counted(count, &kind.replace('_', " ")),
        })
        .collect();
    let counts = if counts.is_empty() {
        "no nodes".to_owned()
    } else {
        counts.join(", ")
    };
    session
        .console
        .note(format!("Parsed {}: {counts}", parsed.name));
    if let Some(path) = &parsed.manifest_path {
        session.console.note(format!("Wrote {}", path.display()));
    }
    session.console.document(&parsed);
    Ok(Exit::Success)
}

fn clean(session: &Session) -> Result<Exit> {
    let removed = Project::clean(session.folder()?, session.open_options()?)?;
    session.console.note(match removed.paths[..] {
        [] => "Nothing to remove".to_owned(),
        _ => format!("Removed {}", removed.paths.join(", ")),
    });
    session.console.document(&removed);
    Ok(Exit::Success)
}
