//! The flags that many verbs share.

use std::path::PathBuf;

use clap::{Args, Parser, ValueEnum};
use jiff::Timestamp;

use super::verbs::Verb;

const EXAMPLES: &str = "\
Examples:
  weirline init shop                     Start a project in the folder shop
  weirline build                         Load seeds, build models and test them
  weirline build -s +orders              Only orders and what it is built from
  weirline show -s orders --limit 20     Look at a model's rows
  weirline ls -s tag:daily --format json

Exit status: 0 all is well, 1 a node or a check failed, 2 it could not run.";

/// Runs dbt projects unchanged.
#[derive(Debug, Parser)]
#[command(name = "weirline", bin_name = "weirline", version, propagate_version = true, after_help = EXAMPLES)]
#[command(args_override_self = true, arg_required_else_help = true)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub(super) verb: Verb,
    #[command(flatten)]
    pub(super) common: Common,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
}

/// What `--format` takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Output {
    Text,
    Json,
    Markdown,
    Github,
    Gitlab,
}

impl Output {
    /// The verb that writes it, unless every verb does.
    pub(super) fn only_of(self) -> Option<&'static str> {
        match self {
            Self::Text | Self::Json => None,
            Self::Markdown => Some("impact"),
            Self::Github | Self::Gitlab => Some("check"),
        }
    }
}

// The flags that may stand before or after any verb.
#[derive(Debug, Args)]
#[command(next_help_heading = "Options of every verb")]
pub(super) struct Common {
    /// The project's folder [default: the nearest with dbt_project.yml]
    #[arg(long, global = true, value_name = "FOLDER")]
    pub(super) project_dir: Option<PathBuf>,
    /// The folder of profiles.yml [default: this one, the project's, ~/.dbt]
    #[arg(long, global = true, value_name = "FOLDER")]
    pub(super) profiles_dir: Option<PathBuf>,
    /// The profile, in place of the one in dbt_project.yml
    #[arg(long, global = true, value_name = "NAME")]
    pub(super) profile: Option<String>,
    /// The profile's target
    #[arg(long, short, global = true, value_name = "NAME")]
    pub(super) target: Option<String>,
    /// Where artifacts go, from the project's folder
    #[arg(long, global = true, value_name = "FOLDER")]
    pub(super) target_path: Option<PathBuf>,
    /// Values for var(), as a YAML mapping
    #[arg(long, global = true, value_name = "YAML")]
    pub(super) vars: Option<String>,
    /// How many nodes may run at once [default: the profile's]
    #[arg(long, global = true, value_name = "COUNT")]
    pub(super) threads: Option<std::num::NonZeroUsize>,
    /// Set the clock, as in 2025-03-01T06:00:00Z
    #[arg(long, global = true, value_name = "TIME", value_parser = crate::project::read_time)]
    pub(super) now: Option<Timestamp>,
    /// Cancel after this long
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    pub(super) timeout: Option<f64>,
    /// With json, standard output is one document; check and impact have more formats
    #[arg(long, global = true, value_enum, default_value = "text")]
    #[arg(value_name = "text|json", hide_possible_values = true)]
    pub(super) format: Output,

    /// Stop everything at the first failure
    #[arg(long, short = 'x', global = true)]
    pub(super) fail_fast: bool,
    /// Treat warnings as errors
    #[arg(long, global = true)]
    pub(super) warn_error: bool,
    /// Which warnings are errors, as in '{error: all, warn: [JinjaLogWarning]}'
    #[arg(long, global = true, value_name = "YAML")]
    pub(super) warn_error_options: Option<String>,
    /// Print only results and errors
    #[arg(long, short, global = true)]
    pub(super) quiet: bool,
    /// Also print every SQL statement and log()
    #[arg(long, short, global = true)]
    pub(super) debug: bool,
    /// Write no artifacts to the target folder
    #[arg(long, global = true)]
    pub(super) no_write_json: bool,
    /// The least that is printed: debug, info, warn, error or none
    #[arg(long, global = true, value_name = "LEVEL", hide = true)]
    pub(super) log_level: Option<String>,
    /// Print no colours, as does NO_COLOR
    #[arg(long, global = true)]
    pub(super) no_use_colors: bool,

    #[arg(long, global = true, hide = true, overrides_with = "fail_fast")]
    pub(super) no_fail_fast: bool,
    #[arg(long, global = true, hide = true, overrides_with = "warn_error")]
    pub(super) no_warn_error: bool,
    #[arg(long, global = true, hide = true, overrides_with = "quiet")]
    pub(super) no_quiet: bool,
    #[arg(long, global = true, hide = true, overrides_with = "debug")]
    pub(super) no_debug: bool,
    #[arg(long, global = true, hide = true, overrides_with = "no_write_json")]
    pub(super) write_json: bool,
    #[arg(long, global = true, hide = true, overrides_with = "no_use_colors")]
    pub(super) use_colors: bool,

    #[arg(long, global = true, hide = true)]
    pub(super) no_version_check: bool,
    #[arg(long, global = true, hide = true, overrides_with = "no_version_check")]
    pub(super) version_check: bool,

    #[command(flatten)]
    pub(super) state: State,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "State and selection")]
pub(super) struct State {
    /// The folder of an earlier command's artifacts, from the project's folder
    #[arg(long, global = true, value_name = "FOLDER")]
    pub(super) state: Option<PathBuf>,
    /// Read from the state's relations what the target lacks
    #[arg(long, global = true)]
    pub(super) defer: bool,
    /// The state to defer to [default: --state]
    #[arg(long, global = true, value_name = "FOLDER")]
    pub(super) defer_state: Option<PathBuf>,
    /// Defer all that is not selected, even if the target has it
    #[arg(long, global = true)]
    pub(super) favor_state: bool,
    /// Which tests come with a node: eager, cautious, buildable or empty
    #[arg(long, global = true, value_name = "MODE")]
    pub(super) indirect_selection: Option<String>,

    #[arg(long, global = true, hide = true, overrides_with = "defer")]
    pub(super) no_defer: bool,
    #[arg(long, global = true, hide = true, overrides_with = "favor_state")]
    pub(super) no_favor_state: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Select {
    /// The nodes to work on, as in +orders tag:daily [default: all]
    #[arg(long, short, num_args = 1.., value_name = "SELECTOR")]
    pub(super) select: Vec<String>,
    #[arg(long, short, alias = "model", num_args = 1.., hide = true)]
    pub(super) models: Vec<String>,
    /// Nodes to leave out
    #[arg(long, num_args = 1.., value_name = "SELECTOR")]
    pub(super) exclude: Vec<String>,
    /// A selector of selectors.yml
    #[arg(long, value_name = "NAME")]
    pub(super) selector: Option<String>,
    /// Keep only these kinds of node, as in model snapshot
    #[arg(long, alias = "resource-types", num_args = 1.., value_name = "TYPE")]
    pub(super) resource_type: Vec<String>,
    /// Leave out these kinds of node
    #[arg(long, alias = "exclude-resource-types", num_args = 1.., value_name = "TYPE")]
    pub(super) exclude_resource_type: Vec<String>,
}

#[derive(Debug, Args)]
pub(super) struct Empty {
    /// Read every ref and source with no rows
    #[arg(long)]
    pub(super) empty: bool,
    #[arg(long, hide = true, overrides_with = "empty")]
    pub(super) no_empty: bool,
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = text
        .parse()
        .ok()
        .filter(|seconds: &f64| seconds.is_finite() && *seconds > 0.0);
    seconds.ok_or("give a number of seconds above 0")
}
