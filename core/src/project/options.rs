//! What each call of a `Project` can be told.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::control::Listener;
use super::option_sets::{call_options, selecting_options, stateful_options};
use crate::diagnostic::{Code, Error, Result};
use crate::manifest::{instant, length};

/// The values of `var()`, by name.
pub type Vars = serde_json::Map<String, serde_json::Value>;

/// A time with its offset, or a date for the start of that day in UTC.
pub(crate) fn read_time(text: &str) -> Result<Timestamp, String> {
    let is_date = text.len() == "2025-03-01".len();
    let read = text
        .parse()
        .ok()
        .or_else(|| instant(text).filter(|_| is_date));
    read.ok_or_else(|| {
        format!("'{text}' is no date, and no time with an offset, as in 2025-03-01T06:00:00Z")
    })
}

pub(super) fn time<'de, D: Deserializer<'de>>(given: D) -> Result<Option<Timestamp>, D::Error> {
    let text = Option::<String>::deserialize(given)?;
    let read = text.as_deref().map(read_time).transpose();
    read.map_err(serde::de::Error::custom)
}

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
    /// The keys of one output of a profile, in place of profiles.yml. They are not rendered.
    pub output: Option<Vars>,
    /// Where artifacts go. By default `DBT_TARGET_PATH`, else the project's `target-path`.
    pub target_path: Option<PathBuf>,
    /// Values for `var()`, laid over those of dbt_project.yml.
    pub vars: Vars,
    /// Environment variables for this project alone, laid over the process's.
    pub env: BTreeMap<String, String>,
    /// The logical time of every call that gives none, in RFC 3339. By default each call's start.
    #[schemars(with = "Option<String>")]
    #[serde(deserialize_with = "time")]
    pub now: Option<Timestamp>,
    /// DuckDB's shared library, unless `WEIRLINE_DUCKDB_LIB` names one.
    pub duckdb_library: Option<PathBuf>,
    /// Snowflake's ADBC driver, unless `WEIRLINE_SNOWFLAKE_LIB` names one.
    pub snowflake_library: Option<PathBuf>,
    /// What templates see as `flags.INVOCATION_COMMAND`. By default `weirline` and the verb.
    pub invocation_command: Option<String>,
    /// Hears the warnings and logs of `open` and of every `reload`.
    #[serde(skip)]
    pub on_event: Option<Listener>,
    /// Runs Python models. Without it they parse, and running one is an error.
    #[serde(skip)]
    pub python: Option<std::sync::Arc<dyn crate::PythonRunner>>,
    /// The host's own connections, credentials or dialect, for the project's target.
    #[serde(skip)]
    pub hosting: crate::warehouse::Hosting,
    /// The host's own alert channels, for those of weirline.yml that have `type: host`.
    #[serde(skip)]
    pub channels: crate::Channels,
    /// What looks up the ids that `ship` expands, by their fields.
    #[serde(skip)]
    pub enrichers: crate::Enrichers,
    /// The store that `sync` fills, in place of that of weirline.yml.
    #[serde(skip)]
    pub metric_store: Option<crate::MetricStore>,
}

/// Selectors in dbt's syntax, such as `+orders tag:daily`. A list is the union of its items.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a text or a list of texts")]
pub enum Selectors {
    /// None were given, which an empty list is not: that selects nothing.
    #[default]
    #[serde(skip_deserializing, serialize_with = "empty_list")]
    Unset,
    /// One text, which may hold several selectors with spaces between them.
    One(String),
    /// Several such texts.
    Many(Vec<String>),
}

impl Selectors {
    pub(crate) fn as_slice(&self) -> &[String] {
        match self {
            Self::Unset => &[],
            Self::One(text) => std::slice::from_ref(text),
            Self::Many(texts) => texts,
        }
    }

    /// For `select`, where a list that came out empty must not build the whole project.
    pub(crate) fn as_selection(&self) -> &[String] {
        static NOTHING: [String; 1] = [String::new()];
        match self {
            Self::Many(texts) if texts.is_empty() => &NOTHING,
            _ => self.as_slice(),
        }
    }
}

fn empty_list<S: serde::Serializer>(serializer: S) -> Result<S::Ok, S::Error> {
    Vec::<String>::new().serialize(serializer)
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
        /// Reads from production the parents that are not selected.
        pub upstream_prod: bool,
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
        /// Reads from production the parents that are not selected.
        pub upstream_prod: bool,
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
        /// Keeps only the nodes whose `run_schedule` has ticked since they were last built, with their tests.
        pub due: bool,
        /// Lets a rebuild that weirline decides on go ahead, even if it loses history.
        pub allow_row_loss: bool,
        /// Publishes a table only if it passes its tests, unless its config says otherwise.
        pub test_before_publish: bool,
        /// Stops everything at the first failure. By default the project's flag.
        pub fail_fast: Option<bool>,
        /// Reads every `ref` and `source` with no rows, to check the SQL cheaply.
        pub empty: bool,
        /// Reads from production the parents that are not selected.
        pub upstream_prod: bool,
        /// For `build`: then syncs the online models that were built and have passed their tests.
        pub sync: bool,
        /// For `plan`: asks the warehouse how many bytes each node would read.
        pub estimate: bool,
        /// Keeps the failing rows of each test whose config does not say otherwise.
        pub store_failures: bool,
        /// The first instant that microbatch models cover. It needs `event_time_end`.
        #[schemars(with = "Option<String>", extend("format" = "date-time"))]
        #[serde(deserialize_with = "time")]
        pub event_time_start: Option<Timestamp>,
        /// The first instant that microbatch models do not cover.
        #[schemars(with = "Option<String>", extend("format" = "date-time"))]
        #[serde(deserialize_with = "time")]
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
        /// Rebuilds incremental models and seeds from nothing, whatever the last command did.
        pub full_refresh: bool,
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
        /// Where sources.json goes, from the project's folder. By default into the target folder.
        pub output_path: Option<PathBuf>,
        /// Writes manifest.json and sources.json to the target folder.
        pub write_artifacts: bool,
    }
}

selecting_options! {
    /// The options of `compat`. `state` is where dbt's manifest.json lies.
    CompatOptions {}
}

/// A length of time that an option gives.
pub(super) fn length_of(option: &str, text: Option<&String>) -> Result<Option<SignedDuration>> {
    let wrong = |text| {
        Error::new(
            Code::InvalidOption,
            format!("{option} must be a length of time, such as '30 days', and is '{text}'"),
        )
    };
    text.map(|it| length(it).ok_or_else(|| wrong(it)))
        .transpose()
}
