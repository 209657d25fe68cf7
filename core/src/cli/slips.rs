//! Tips for the commonest slips on the command line.

use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Command, CommandFactory};

use super::arguments::Arguments;

/// Puts a tip that fits in the place of clap's own.
pub(super) fn with_tip(mut problem: clap::Error, args: &[OsString]) -> clap::Error {
    if let Some(tip) = tip(&problem, args) {
        problem.remove(ContextKind::SuggestedArg);
        let tips = ContextValue::StyledStrs(vec![tip.into()]);
        problem.insert(ContextKind::Suggested, tips);
    }
    problem
}

fn tip(problem: &clap::Error, args: &[OsString]) -> Option<String> {
    if problem.kind() != ErrorKind::UnknownArgument {
        return None;
    }
    let unknown = problem.get(ContextKind::InvalidArg)?.to_string();
    let command = Arguments::command();
    let verb = args.iter().find_map(|it| command.find_subcommand(it))?;
    match unknown.as_str() {
        "--dry-run" if has(verb, "due") => {
            Some("`weirline plan` says what a build would do, and changes nothing".to_owned())
        }
        "-s" | "--select" if verb.get_positionals().next().is_some() => Some(format!(
            "`{}` takes what it works on without a flag",
            verb.get_name()
        )),
        word if !word.starts_with('-') && has(verb, "select") => {
            Some(format!("to choose nodes, write --select {word}"))
        }
        _ => None,
    }
}

fn has(verb: &Command, flag: &str) -> bool {
    verb.get_arguments().any(|it| it.get_long() == Some(flag))
}
