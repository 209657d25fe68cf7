//! The verbs. Each has a line here, and its flags and output in a file of its own.

mod advise;
mod airflow;
mod alert;
mod backfill;
mod check;
mod cloning;
mod compat;
mod compile;
mod deps;
mod diff;
mod docs;
mod folder;
mod freshness;
mod history;
mod impact;
mod lineage;
mod list;
mod monitor;
mod new;
mod online;
mod operation;
mod parse;
mod plan;
mod prune;
mod retry;
mod run;
mod show;
mod tooling;
mod verify;

use clap::{Args, Subcommand};

use super::Exit;
use super::arguments::Select;
use super::session::Session;
use crate::diagnostic::Result;
use crate::project::Project;

/// Each line is a verb's help, its name, its flags, and what is called with them and the session.
macro_rules! verbs {
    ($($(#[$help:meta])* $name:ident($flags:ty) => $call:expr;)*) => {
        #[derive(Debug, Subcommand)]
        pub(super) enum Verb {
            $($(#[$help])* $name($flags),)*
        }

        impl Verb {
            pub(super) fn run(self, session: &Session) -> Result<Exit> {
                match self {
                    $(Self::$name(flags) => {
                        let call: fn($flags, &Session) -> Result<Exit> = $call;
                        call(flags, session)
                    })*
                }
            }
        }
    };
}

verbs! {
    /// Write a starter project
    #[command(after_help = "Example:\n  weirline init analytics")]
    Init(folder::Init) => folder::init;
    /// Write a new model
    #[command(subcommand)]
    #[command(after_help = "Example:\n  weirline new base-event raw.card_events")]
    New(new::New) => new::new;
    /// Check the project, the profile and the connection
    #[command(after_help = "Example:\n  weirline debug -t prod")]
    Debug(NoFlags) => |_, session| folder::debug(session);
    /// Install the packages that packages.yml lists
    #[command(after_help = "Example:\n  weirline deps")]
    Deps(deps::Flags) => deps::deps;
    /// Read the project and write manifest.json
    #[command(after_help = "Example:\n  weirline parse --format json")]
    Parse(NoFlags) => |_, session| parse::parse(session);
    /// List the selected nodes
    #[command(visible_alias = "list", after_help = list::EXAMPLES)]
    Ls(list::List) => list::list;
    /// Render the selected nodes to SQL
    #[command(after_help = compile::EXAMPLES)]
    Compile(compile::Render) => compile::compile;
    /// Load CSV files as tables
    #[command(after_help = "Example:\n  weirline seed -s countries --full-refresh")]
    Seed(run::Run) => |flags, session| run::execute(Project::seed, flags, session);
    /// Build models
    #[command(after_help = "Example:\n  weirline run -s orders+")]
    Run(run::Run) => |flags, session| run::execute(Project::run, flags, session);
    /// Bring snapshots up to date
    #[command(after_help = "Example:\n  weirline snapshot -t prod")]
    Snapshot(run::Run) => |flags, session| run::execute(Project::snapshot, flags, session);
    /// Run data tests and unit tests
    #[command(after_help = "Example:\n  weirline test -s orders")]
    Test(run::Run) => |flags, session| run::execute(Project::test, flags, session);
    /// Do all four, in dependency order
    #[command(after_help = run::EXAMPLES)]
    Build(run::Run) => |flags, session| run::execute(Project::build, flags, session);
    /// Say what build would do with each node, and why
    #[command(after_help = plan::EXAMPLES)]
    Plan(plan::Plan) => plan::plan;
    /// Recompute a range of time, through the selected models in order
    #[command(after_help = backfill::EXAMPLES)]
    Backfill(backfill::Flags) => backfill::backfill;
    /// Compare two tables, or one model in two targets
    #[command(after_help = diff::EXAMPLES)]
    Diff(diff::Flags) => diff::diff;
    /// Compare incremental models with their full builds
    #[command(after_help = verify::EXAMPLES)]
    Verify(verify::Flags) => verify::verify;
    /// Print the first rows of a model or a query, without building it
    #[command(after_help = show::EXAMPLES)]
    Show(show::Flags) => show::show;
    /// Repeat the last command, for the nodes that did not succeed
    #[command(after_help = "Example:\n  weirline retry")]
    Retry(retry::Flags) => retry::retry;
    /// Call a macro
    #[command(after_help = "Example:\n  weirline run-operation grant_access --args '{role: analyst}'")]
    RunOperation(operation::Operation) => operation::operation;
    /// Check sources
    #[command(subcommand)]
    #[command(after_help = "Example:\n  weirline source freshness -s source:stripe")]
    Source(freshness::Source) => freshness::freshness;
    /// Make the selected nodes clones or views of their relations in --state
    #[command(after_help = "Example:\n  weirline clone --state prod-artifacts -s +orders")]
    Clone(cloning::Cloning) => cloning::clone;
    /// Find faults, and hold the project to the rules of weirline.yml
    #[command(after_help = check::EXAMPLES)]
    Check(check::Flags) => check::check;
    /// List what is unsupported or would differ from dbt, without writing anything
    #[command(after_help = compat::EXAMPLES)]
    Compat(Select) => compat::compat;
    /// Show where a column comes from, or what is made of it
    #[command(after_help = lineage::EXAMPLES)]
    Lineage(lineage::Flags) => lineage::lineage;
    /// Show what has changed since a git commit, and what that reaches
    #[command(after_help = impact::EXAMPLES)]
    Impact(impact::Flags) => impact::impact;
    /// Store events from a file of JSON lines
    #[command(after_help = online::SHIP_EXAMPLES)]
    Ship(online::Ship) => online::ship;
    /// Send the changed rows of online models to the metric store
    #[command(after_help = online::SYNC_EXAMPLES)]
    Sync(online::Sync) => online::sync;
    /// Write or serve the catalog, a site about the project
    #[command(subcommand)]
    #[command(after_help = "Example:\n  weirline docs generate && weirline docs serve")]
    Docs(docs::Docs) => docs::docs;
    /// Find models, columns, sources, owners and tags
    #[command(after_help = docs::SEARCH_EXAMPLES)]
    Search(docs::Search) => docs::search;
    /// Show what has run
    #[command(after_help = history::EXAMPLES)]
    History(history::Flags) => history::history;
    /// Add an outside job, such as a loader's, to the history
    #[command(after_help = history::RECORD_EXAMPLES)]
    Record(history::Record) => history::record;
    /// Measure the tables that have monitors, and judge each new point
    #[command(after_help = monitor::EXAMPLES)]
    Monitor(monitor::Flags) => monitor::monitor;
    /// Print the statistics of a table's columns
    #[command(after_help = monitor::PROFILE_EXAMPLES)]
    Profile(Select) => monitor::profile;
    /// List the open incidents
    #[command(after_help = "Example:\n  weirline incidents -t prod")]
    Incidents(NoFlags) => |_, session| alert::incidents(Project::incidents, session);
    /// Check the deadlines, and send the alerts that wait
    #[command(after_help = "Example:\n  weirline alert -t prod")]
    Alert(NoFlags) => |_, session| alert::incidents(Project::alert, session);
    /// Report when models landed, against their deadlines
    #[command(after_help = alert::EXAMPLES)]
    Digest(alert::Digest) => alert::digest;
    /// List the relations that no node produces, and archive them
    #[command(after_help = prune::EXAMPLES)]
    Prune(prune::Flags) => prune::prune;
    /// Rank savings from the history, by owner
    #[command(after_help = advise::EXAMPLES)]
    Advise(advise::Flags) => advise::advise;
    /// Run the project from Airflow
    #[command(subcommand)]
    #[command(after_help = "Example:\n  weirline airflow export -t prod -o dags/analytics.json")]
    Airflow(airflow::Airflow) => airflow::export;
    /// Delete the project's clean-targets
    #[command(after_help = "Example:\n  weirline clean")]
    Clean(NoFlags) => |_, session| folder::clean(session);
    /// Print a shell's script of completions
    #[command(after_help = "Example:\n  weirline completions bash > ~/.local/share/bash-completion/completions/weirline")]
    Completions(tooling::Completions) => tooling::completions;
    /// Print the JSON Schema of weirline.yml, for an editor
    #[command(after_help = "Example:\n  weirline schema > weirline.schema.json")]
    Schema(NoFlags) => |_, session| tooling::schema(session);
}

#[derive(Debug, Args)]
pub(super) struct NoFlags {}
