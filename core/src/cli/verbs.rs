//! Sends each verb to its call, and has those that set up, check and build a project.

use std::path::PathBuf;

use super::arguments::{Run, Verb};
use super::console::counted;
use super::progress::{style, summary};
use super::session::{Session, call_options};
use super::{Exit, inspect, list};
use crate::diagnostic::Result;
use crate::project::{ListOptions, ParseOptions, Project, RunOptions};
use crate::run::{RunResult, Status};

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
        Verb::Test(flags) => execute(Project::test, &flags, session),
        Verb::Build(flags) => execute(Project::build, &flags, session),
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
    Ok(if result.success {
        Exit::Success
    } else {
        Exit::FoundFailures
    })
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
    let counts: Vec<String> = counts.map(|(kind, &count)| counted(count, kind)).collect();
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

fn execute(
    verb: fn(&Project, RunOptions) -> Result<RunResult>,
    flags: &Run,
    session: &Session,
) -> Result<Exit> {
    let selection = session.selection(&flags.select)?;
    let common = &session.flags;
    let call = session.call(true)?;
    if session.warn_error {
        // Warnings about the project and the selection must stop it before anything is built.
        call.end(
            call.project
                .ls(call_options!(call, selection, ListOptions {})),
        )?;
    }
    let options = call_options!(
        call,
        selection,
        RunOptions {
            full_refresh: session.full_refresh(flags.full_refresh)?,
            fail_fast: session.variables.is_on(
                "fail-fast",
                common.fail_fast,
                common.no_fail_fast
            )?,
            threads: common.threads.map(usize::from),
            write_artifacts: session.write_artifacts,
        }
    );
    let outcome = verb(&call.project, options);
    let warnings = call.progress.end();
    let mut result = outcome?;
    warnings
        .iter()
        .for_each(|warning| session.console.problem(warning));
    let has_warned = result
        .results
        .iter()
        .any(|node| node.status == Status::Warn);
    result.success &= warnings.is_empty() && !(session.warn_error && has_warned);
    session.console.note(summary(&result, &session.console));
    session.console.document(&result);
    Ok(match result {
        RunResult {
            cancelled: true, ..
        } => Exit::CouldNotRun,
        RunResult { success: true, .. } => Exit::Success,
        _ => Exit::FoundFailures,
    })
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
