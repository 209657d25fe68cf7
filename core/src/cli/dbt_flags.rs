//! dbt's other flags: those that cannot change a result are accepted, and the rest are refused.

use clap::{Arg, ArgAction, ArgMatches, Command};

use super::variables::Variables;
use crate::diagnostic::{Code, Diagnostic, Error, Result};

/// Each also has a form with `no-`.
const IGNORED_SWITCHES: [&str; 21] = [
    "cache-selected-only",
    "connection",
    "export-saved-queries",
    "include-saved-query",
    "log-cache-events",
    "macro-debugging",
    "partial-parse",
    "partial-parse-file-diff",
    "populate-cache",
    "print",
    "send-anonymous-usage-stats",
    "show",
    "show-all-deprecations",
    "show-resource-report",
    "single-threaded",
    "skip-profile-setup",
    "static-parser",
    "upload-to-artifacts-ingest-api",
    "use-colors-file",
    "use-experimental-parser",
    "use-fast-test-edges",
];

const IGNORED_VALUES: [&str; 9] = [
    "log-file-max-bytes",
    "log-format",
    "log-format-file",
    "log-level-file",
    "log-path",
    "partial-parse-file-path",
    "printer-width",
    "record-timing-info",
    "sqlparse",
];

/// Each with the setting that weirline always has.
const FIXED_SWITCHES: [(&str, bool); 4] = [
    ("clean-project-files-only", true),
    ("config-dir", false),
    ("inject-ephemeral-ctes", true),
    ("introspect", true),
];

const REFUSED_VALUES: [&str; 3] = ["add-package", "inline-direct", "sample"];

pub(super) fn add_to(command: Command) -> Command {
    let hidden = |name: String| Arg::new(name.clone()).long(name).global(true).hide(true);
    let switches = IGNORED_SWITCHES
        .into_iter()
        .chain(FIXED_SWITCHES.map(|(name, _)| name));
    let switches = switches.flat_map(|name| [name.to_owned(), format!("no-{name}")]);
    let values = IGNORED_VALUES.into_iter().chain(REFUSED_VALUES);
    command
        .args(switches.map(|name| hidden(name).action(ArgAction::SetTrue)))
        .args(values.map(|name| hidden(name.to_owned()).action(ArgAction::Set)))
        .mut_arg("record-timing-info", |flag| flag.short('r'))
}

pub(super) fn reject_unsupported(matches: &ArgMatches, variables: &Variables) -> Result<()> {
    let mut problems = Vec::new();
    for (name, fixed) in FIXED_SWITCHES {
        let mut forms = [name.to_owned(), format!("no-{name}")];
        forms.rotate_left(usize::from(!fixed));
        let [accepted, refused] = forms;
        if matches.get_flag(&refused) {
            problems.push(refused_flag(&refused));
        } else if !matches.get_flag(&accepted) && variables.switch(name)? == Some(!fixed) {
            problems.extend(refused_variable(variables, name));
        }
    }
    for name in REFUSED_VALUES {
        match matches.get_one::<String>(name) {
            Some(_) => problems.push(refused_flag(name)),
            None => problems.extend(refused_variable(variables, name)),
        }
    }
    Error::check(problems)
}

fn refused_flag(name: &str) -> Diagnostic {
    Diagnostic::new(Code::Unsupported, format!("--{name} is not supported"))
        .with_hint("ignoring it would change the result; remove it to run without")
}

fn refused_variable(variables: &Variables, flag: &str) -> Option<Diagnostic> {
    let (name, _) = variables.find(flag)?;
    let problem = Diagnostic::new(
        Code::Unsupported,
        format!("{name} is set, and is not supported"),
    );
    Some(problem.with_hint("ignoring it would change the result; unset it to run without"))
}
