//! What each call of a `Project` can be told.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::control::{Cancel, Listener, Shared};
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
    /// Hears the warnings and logs of `open` and of every `reload`.
    #[serde(skip)]
    pub on_event: Option<Listener>,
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

/// Declares the options of a call that works on a selection of nodes.
macro_rules! selecting_options {
    ($(#[$doc:meta])* $name:ident { $($fields:tt)* }) => {
        call_options! {
            $(#[$doc])*
            $name {
                /// The nodes to work on. By default all.
                pub select: Selectors,
                /// Nodes to leave out.
                pub exclude: Selectors,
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
    /// The options of `build`, `run`, `seed` and `test`.
    RunOptions {
        /// Rebuilds incremental models and seeds from nothing.
        pub full_refresh: bool,
        /// Stops everything at the first failure.
        pub fail_fast: bool,
        /// How many nodes may run at once. By default the profile's `threads`.
        pub threads: Option<usize>,
        /// Writes manifest.json, run_results.json and compiled/ to the target folder.
        pub write_artifacts: bool,
    }
}
