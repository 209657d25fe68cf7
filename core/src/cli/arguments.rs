//! The verbs and flags, and the text of `--help`.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use jiff::Timestamp;

const EXAMPLES: &str = "\
Examples:
  weirline init shop                     Start a project in the folder shop
  weirline build                         Load seeds, build models and test them
  weirline build -s +orders              Only orders and what it is built from
  weirline show -s orders --limit 20     Look at a model's rows
  weirline ls -s tag:daily --format json

Exit status: 0 all is well, 1 a node or a check failed, 2 it could not run.";

const BUILD_EXAMPLES: &str = "\
Examples:
  weirline build -s orders+ --exclude tag:slow
  weirline build -t prod --full-refresh --vars '{days: 30}'";

const LIST_EXAMPLES: &str = "\
Examples:
  weirline ls -s source:raw+ --resource-type model
  weirline ls --output json --output-keys name config.materialized";

const COMPILE_EXAMPLES: &str = "\
Examples:
  weirline compile -s orders --incremental true
  weirline compile --inline \"select * from {{ ref('orders') }}\"";

const SHOW_EXAMPLES: &str = "\
Examples:
  weirline show -s orders --limit 20
  weirline show --inline \"select count(*) from {{ ref('orders') }}\"";

const COMPAT_EXAMPLES: &str = "\
Examples:
  weirline compat
  dbt compile && weirline compat --state target";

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

#[derive(Debug, Subcommand)]
pub(super) enum Verb {
    /// Write a starter project
    Init {
        /// The folder, which also names the project [default: this one]
        folder: Option<PathBuf>,
    },
    /// Check the project, the profile and the connection
    Debug,
    /// Read the project and write manifest.json
    Parse,
    /// List the selected nodes
    #[command(visible_alias = "list", after_help = LIST_EXAMPLES)]
    Ls(List),
    /// Render the selected nodes to SQL
    #[command(after_help = COMPILE_EXAMPLES)]
    Compile(Render),
    /// Load CSV files as tables
    Seed(Run),
    /// Build models
    Run(Run),
    /// Bring snapshots up to date
    Snapshot(Run),
    /// Run data tests and unit tests
    Test(Run),
    /// Do all four, in dependency order
    #[command(after_help = BUILD_EXAMPLES)]
    Build(Run),
    /// Print the first rows of a model or a query, without building it
    #[command(after_help = SHOW_EXAMPLES)]
    Show {
        #[command(flatten)]
        render: Render,
        /// The most rows to fetch, or -1 for all [default: 5]
        #[arg(long, value_name = "ROWS", allow_negative_numbers = true)]
        limit: Option<i64>,
    },
    /// Repeat the last command, for the nodes that did not succeed
    Retry,
    /// Call a macro
    RunOperation(Operation),
    /// Check sources
    #[command(subcommand)]
    Source(Source),
    /// Make the selected nodes clones or views of their relations in --state
    Clone(Cloning),
    /// List what is unsupported or would differ from dbt, without writing anything
    #[command(after_help = COMPAT_EXAMPLES)]
    Compat(Select),
    /// Delete the project's clean-targets
    Clean,
}

#[derive(Debug, Subcommand)]
pub(super) enum Source {
    /// Check how old the newest row of each source is, and write sources.json
    #[command(alias = "snapshot-freshness")]
    Freshness(Select),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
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
    #[arg(long, global = true, value_name = "TIME")]
    pub(super) now: Option<Timestamp>,
    /// Cancel after this long
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    pub(super) timeout: Option<f64>,
    /// With json, standard output is one document
    #[arg(long, global = true, value_enum, default_value = "text")]
    #[arg(value_name = "text|json", hide_possible_values = true)]
    pub(super) format: Format,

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
pub(super) struct Select {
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
pub(super) struct List {
    #[command(flatten)]
    pub(super) select: Select,
    /// What to print for each node, one a line
    #[arg(long, value_enum, ignore_case = true, default_value = "selector")]
    pub(super) output: ListOutput,
    /// The manifest's fields for --output json, as in name config.tags
    #[arg(long, num_args = 1.., value_name = "KEY")]
    pub(super) output_keys: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum ListOutput {
    Selector,
    Name,
    Path,
    Json,
}

#[derive(Debug, Args)]
pub(super) struct Render {
    #[command(flatten)]
    pub(super) select: Select,
    /// A template to use in place of a selection
    #[arg(long, value_name = "SQL", allow_hyphen_values = true, conflicts_with_all = ["select", "models"])]
    pub(super) inline: Option<String>,
    /// What is_incremental() gives, without asking the warehouse
    #[arg(long, value_name = "BOOL")]
    pub(super) incremental: Option<bool>,
    /// Render incremental models as a full refresh would
    #[arg(long, short)]
    pub(super) full_refresh: bool,
    #[command(flatten)]
    pub(super) empty: Empty,
    // dbt's own JSON for these verbs, which editors ask for.
    #[arg(
        long,
        value_enum,
        ignore_case = true,
        default_value = "text",
        hide = true
    )]
    pub(super) output: Format,
}

#[derive(Debug, Args)]
pub(super) struct Run {
    #[command(flatten)]
    pub(super) select: Select,
    /// Rebuild incremental models and seeds from nothing
    #[arg(long, short)]
    pub(super) full_refresh: bool,
    #[command(flatten)]
    pub(super) empty: Empty,
    /// Keep the failing rows of tests in tables
    #[arg(long)]
    pub(super) store_failures: bool,
    /// The first instant that microbatch models cover, in UTC
    #[arg(long, value_name = "TIME")]
    pub(super) event_time_start: Option<String>,
    /// The first instant that they do not cover
    #[arg(long, value_name = "TIME")]
    pub(super) event_time_end: Option<String>,
}

#[derive(Debug, Args)]
pub(super) struct Empty {
    /// Read every ref and source with no rows
    #[arg(long)]
    pub(super) empty: bool,
    #[arg(long, hide = true, overrides_with = "empty")]
    pub(super) no_empty: bool,
}

#[derive(Debug, Args)]
pub(super) struct Operation {
    /// The macro, as in grant_all or audit.compare
    #[arg(value_name = "MACRO")]
    pub(super) name: String,
    /// Its arguments, as a YAML mapping
    #[arg(long, value_name = "YAML")]
    pub(super) args: Option<String>,
}

#[derive(Debug, Args)]
pub(super) struct Cloning {
    #[command(flatten)]
    pub(super) select: Select,
    /// Also replace the relations that the target has
    #[arg(long, short)]
    pub(super) full_refresh: bool,
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = text
        .parse()
        .ok()
        .filter(|seconds: &f64| seconds.is_finite() && *seconds > 0.0);
    seconds.ok_or("give a number of seconds above 0")
}
