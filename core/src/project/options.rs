//! What each call of a `Project` can be told.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::control::{Cancel, Listener, Shared};
use crate::context::WarningNames;
use crate::graph::IndirectSelection;
use crate::manifest::ResourceType;

/// The values of `var()`, by name.
pub type Vars = serde_json::Map<String, serde_json::Value>;

/// How to open a project.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OpenOptions {
    /// The profile's target. By default `DBT_TARGET`, else the one that the profile names.
    pub target: Option<String>,
    /// The profile. By default `DBT_PROFILE`, else the one that dbt_project.yml names.
    pub profile: Option<String>,
    /// The folder of profiles.yml. By default `DBT_PROFILES_DIR`, the project's folder, then ~/.dbt.
    pub profiles_dir: Option<PathBuf>,
    /// Where artifacts go. By default `DBT_TARGET_PATH`, else the project's `target-path`.
    pub target_path: Option<PathBuf>,
    /// Values for `var()`, laid over those of dbt_project.yml.
    pub vars: Vars,
    /// Environment variables for this project alone, laid over the process's.
    pub env: BTreeMap<String, String>,
    /// The logical time of every call that gives none, in RFC 3339. By default each call's start.
    #[schemars(with = "Option<String>")]
    pub now: Option<Timestamp>,
    /// DuckDB's shared library, unless `WEIRLINE_DUCKDB_LIB` names one.
    pub duckdb_library: Option<PathBuf>,
    /// What templates see as `flags.INVOCATION_COMMAND`. By default `weirline` and the verb.
    pub invocation_command: Option<String>,
    /// Hears the warnings and logs of `open` and of every `reload`.
    #[serde(skip)]
    pub on_event: Option<Listener>,
    /// Runs Python models. Without it they parse, and running one is an error.
    #[serde(skip)]
    pub python: Option<std::sync::Arc<dyn crate::PythonRunner>>,
}

/// Selectors in dbt's syntax, such as `+orders tag:daily`. A list is the union of its items.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Selectors {
    /// One text, which may hold several selectors with spaces between them.
    One(String),
    /// Several such texts.
    Many(Vec<String>),
}

impl Selectors {
    pub(crate) fn as_slice(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Many(texts) => texts,
        }
    }
}

impl Default for Selectors {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl From<&str> for Selectors {
    fn from(text: &str) -> Self {
        Self::One(text.to_owned())
    }
}

impl From<Vec<String>> for Selectors {
    fn from(texts: Vec<String>) -> Self {
        Self::Many(texts)
    }
}

/// Declares the options of a call, with the fields that every call has. They are repeated rather
/// than nested so that options are flat in every language.
macro_rules! call_options {
    ($(#[$doc:meta])* $name:ident { $($fields:tt)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($fields)*
            /// Values for `var()` in this call, laid over the project's.
            pub vars: Vars,
            /// The logical time of this call, in RFC 3339: what `run_started_at` gives.
            #[schemars(with = "Option<String>")]
            pub now: Option<Timestamp>,
            /// Cancels the call after this many seconds.
            pub timeout: Option<f64>,
            /// Also reports every SQL statement and every `log()` as a log event.
            pub debug: bool,
            /// Makes errors of warnings: a test that would warn fails. By default the project's flag.
            pub warn_error: Option<bool>,
            /// The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names.
            pub warn_error_options: Option<BTreeMap<String, WarningNames>>,
            /// Cancels the call from another thread.
            #[serde(skip)]
            pub cancel: Cancel,
            /// Hears the call's events, on the thread that made the call.
            #[serde(skip)]
            pub on_event: Option<Listener>,
        }

        impl $name {
            pub(super) fn shared(&self) -> Shared<'_> {
                Shared {
                    vars: &self.vars,
                    now: self.now,
                    timeout: self.timeout,
                    debug: self.debug,
                    cancel: &self.cancel,
                    on_event: self.on_event.as_ref(),
                }
            }
        }
    };
}

/// Declares the options of a call that can use the artifacts of an earlier command.
macro_rules! stateful_options {
    ($(#[$doc:meta])* $name:ident { $($fields:tt)* }) => {
        call_options! {
            $(#[$doc])*
            $name {
                $($fields)*
                /// The folder of an earlier command's artifacts, from the project's folder.
                #[schemars(extend("format" = "path"))]
                pub state: Option<PathBuf>,
                /// Makes `ref` give the state's relation for a node that the target lacks.
                pub defer: bool,
                /// The state to defer to, if it is another than `state`.
                #[schemars(extend("format" = "path"))]
                pub defer_state: Option<PathBuf>,
                /// Defers every node that is not selected, even if the target has it.
                pub favor_state: bool,
            }
        }

        impl $name {
            pub(super) fn state(&self) -> super::earlier::StateRequest<'_> {
                super::earlier::StateRequest {
                    state: self.state.as_deref(),
                    defer: self.defer,
                    defer_state: self.defer_state.as_deref(),
                    favor_state: self.favor_state,
                }
            }
        }
    };
}

/// Declares the options of a call that works on a selection of nodes.
macro_rules! selecting_options {
    ($(#[$doc:meta])* $name:ident { $($fields:tt)* }) => {
        stateful_options! {
            $(#[$doc])*
            $name {
                /// The nodes to work on. By default those of the default selector, or else all.
                pub select: Selectors,
                /// Nodes to leave out.
                pub exclude: Selectors,
                /// A selector of selectors.yml, in place of `select` and `exclude`.
                pub selector: Option<String>,
                /// Which tests come with the selected nodes. By default the project's flag, or `eager`.
                pub indirect_selection: Option<IndirectSelection>,
                /// Keeps only these kinds of node.
                pub resource_types: Vec<ResourceType>,
                /// Leaves out these kinds of node.
                pub exclude_resource_types: Vec<ResourceType>,
                $($fields)*
            }
        }

        impl $name {
            pub(super) fn selection(&self) -> super::selection::Request<'_> {
                super::selection::Request {
                    select: self.select.as_slice(),
                    exclude: self.exclude.as_slice(),
                    selector: self.selector.as_deref(),
                    resource_types: &self.resource_types,
                    exclude_resource_types: &self.exclude_resource_types,
                }
            }
        }
    };
}

call_options! {
    /// The options of `parse`.
    ParseOptions {
        /// Writes manifest.json to the target folder.
        pub write_artifacts: bool,
    }
}

selecting_options! {
    /// The options of `ls` and `graph`.
    ListOptions {}
}

selecting_options! {
    /// The options of `compile`.
    CompileOptions {
        /// Unsaved files for this call alone: text by path from the project's folder.
        pub files: BTreeMap<String, String>,
        /// Forces what `is_incremental()` gives in incremental models, without asking the warehouse.
        pub incremental: Option<bool>,
        /// Compiles incremental models as a full refresh would.
        pub full_refresh: bool,
        /// Reads every `ref` and `source` with no rows.
        pub empty: bool,
        /// Compiles this template in place of a selection.
        pub inline: Option<String>,
        /// Writes manifest.json, run_results.json and compiled/ to the target folder.
        pub write_artifacts: bool,
    }
}

selecting_options! {
    /// The options of `show`. The selection must be one node.
    ShowOptions {
        /// Unsaved files for this call alone: text by path from the project's folder.
        pub files: BTreeMap<String, String>,
        /// Forces what `is_incremental()` gives in incremental models, without asking the warehouse.
        pub incremental: Option<bool>,
        /// Shows incremental models as a full refresh would build them.
        pub full_refresh: bool,
        /// Reads every `ref` and `source` with no rows.
        pub empty: bool,
        /// Shows this template in place of a selection.
        pub inline: Option<String>,
        /// The most rows to fetch: 5 by default, and all if negative.
        pub limit: Option<i64>,
    }
}

call_options! {
    /// The options of `query`. `timeout` and `cancel` hold until the last row is read.
    QueryOptions {}
}

selecting_options! {
    /// The options of `build`, `run`, `seed`, `snapshot` and `test`.
    RunOptions {
        /// Rebuilds incremental models and seeds from nothing.
        pub full_refresh: bool,
        /// Stops everything at the first failure. By default the project's flag.
        pub fail_fast: Option<bool>,
        /// Reads every `ref` and `source` with no rows, to check the SQL cheaply.
        pub empty: bool,
        /// Keeps the failing rows of each test whose config does not say otherwise.
        pub store_failures: bool,
        /// The first instant that microbatch models cover. It needs `event_time_end`.
        #[schemars(with = "Option<String>", extend("format" = "date-time"))]
        pub event_time_start: Option<Timestamp>,
        /// The first instant that microbatch models do not cover.
        #[schemars(with = "Option<String>", extend("format" = "date-time"))]
        pub event_time_end: Option<Timestamp>,
        /// How many nodes may run at once. By default the profile's `threads`.
        pub threads: Option<usize>,
        /// Writes manifest.json, run_results.json and compiled/ to the target folder.
        pub write_artifacts: bool,
    }
}

call_options! {
    /// The options of `retry`. Those that are given replace the last command's.
    RetryOptions {
        /// The folder of run_results.json, from the project's folder. By default the target folder.
        #[schemars(extend("format" = "path"))]
        pub state: Option<PathBuf>,
        /// How many nodes may run at once.
        pub threads: Option<usize>,
        /// Writes manifest.json, run_results.json and compiled/ to the target folder.
        pub write_artifacts: bool,
    }
}

stateful_options! {
    /// The options of `run_operation`.
    OperationOptions {
        /// The macro's name, which may be `package.name`.
        pub r#macro: String,
        /// Its arguments, by name.
        pub args: Vars,
        /// Writes manifest.json and run_results.json to the target folder.
        pub write_artifacts: bool,
    }
}

selecting_options! {
    /// The options of `clone_state`, which needs `state`.
    CloneOptions {
        /// Also replaces the relations that the target has.
        pub full_refresh: bool,
        /// How many nodes may be cloned at once. By default the profile's `threads`.
        pub threads: Option<usize>,
        /// Writes manifest.json and run_results.json to the target folder.
        pub write_artifacts: bool,
    }
}

selecting_options! {
    /// The options of `source_freshness`.
    FreshnessOptions {
        /// How many sources may be checked at once. By default the profile's `threads`.
        pub threads: Option<usize>,
        /// Writes manifest.json and sources.json to the target folder.
        pub write_artifacts: bool,
    }
}

selecting_options! {
    /// The options of `compat`. `state` is where dbt's manifest.json lies.
    CompatOptions {}
}
