//! The command line: flags to `Project` calls, and events to the terminal.

mod arguments;
mod console;
mod dbt_flags;
mod interrupt;
mod progress;
mod session;
mod slips;
mod summary;
mod variables;
mod verbs;

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches};

use crate::diagnostic::{Code, Error, Result};
use crate::project::OpenOptions;
use arguments::{Arguments, Format};
use console::Console;
use session::Session;
use variables::Variables;

/// The exit status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    Success = 0,
    FoundFailures = 1,
    CouldNotRun = 2,
}

impl Exit {
    fn after(success: bool, cancelled: bool) -> Self {
        match (success, cancelled) {
            (_, true) => Self::CouldNotRun,
            (true, _) => Self::Success,
            _ => Self::FoundFailures,
        }
    }
}

/// Runs the `weirline` command and returns its exit status. `args` begin with the program's name.
///
/// `base` holds what no flag can give: the DuckDB that a package ships, and what runs Python
/// models. This is for a process that is about to end: it takes over Ctrl-C while it runs, and
/// does not free the project.
pub fn main(args: Vec<OsString>, base: OpenOptions) -> u8 {
    let mut console = Console::plain(format_asked(&args));
    let words = args.iter().skip(1).map(|word| word.to_string_lossy());
    let typed = format!("weirline {}", Vec::from_iter(words).join(" "));
    let command = Arguments::command().mut_subcommands(|verb| verb.display_name("weirline"));
    let outcome = match dbt_flags::add_to(command).try_get_matches_from(&args) {
        Ok(matches) => run(typed, &matches, base, &mut console),
        Err(problem) => usage(&slips::with_tip(problem, &args), &console),
    };
    let exit = outcome.unwrap_or_else(|error| {
        console.error(&error);
        Exit::CouldNotRun
    });
    if console.lost_output() {
        return Exit::CouldNotRun as u8;
    }
    exit as u8
}

fn run(
    typed: String,
    matches: &clap::ArgMatches,
    base: OpenOptions,
    console: &mut Console,
) -> Result<Exit> {
    let Arguments { common, verb } = match Arguments::from_arg_matches(matches) {
        Ok(arguments) => arguments,
        Err(problem) => return usage(&problem, console),
    };
    let only_of = common.format.only_of();
    if let Some(only) = only_of.filter(|it| Some(*it) != matches.subcommand_name()) {
        let message = format!("only `{only}` writes this --format; use text or json");
        return Err(Error::new(Code::InvalidOption, message));
    }
    let name = matches.subcommand_name().unwrap_or_default();
    let mut variables = Variables::capture(name);
    variables.add_project_flags(&session::folder(&common, &variables)?);
    *console = Console::new(&common, &variables)?;
    dbt_flags::reject_unsupported(matches, &variables)?;
    let session = Session::new((name, typed), common, variables, base, console.clone())?;
    verb.run(&session)
}

/// Also handles `--help` and `--version`, which clap reports as errors.
fn usage(problem: &clap::Error, console: &Console) -> Result<Exit> {
    if problem.use_stderr() && console.is_json() {
        let text = problem.to_string();
        let first_paragraph = text.split("\n\n").next().unwrap_or_default();
        return Err(Error::new(
            Code::InvalidOption,
            first_paragraph.trim_start_matches("error: "),
        ));
    }
    let _ = problem.print();
    Ok(if problem.use_stderr() {
        Exit::CouldNotRun
    } else {
        Exit::Success
    })
}

/// The format of errors in the flags themselves, when there are no parsed flags to ask.
fn format_asked(args: &[OsString]) -> Format {
    let apart = args.windows(2).any(|pair| pair == ["--format", "json"]);
    if apart || args.iter().any(|arg| arg == "--format=json") {
        return Format::Json;
    }
    Format::Text
}
