//! `history`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Project;
use super::flags::Intent;
use super::option_sets::selecting_options;
use super::recording::JOB;
use crate::context::Verb;
use crate::diagnostic::Result;
use crate::history::{PastResult, PastRun};

selecting_options! {
    /// The options of `history`.
    HistoryOptions {
        /// Gives the results of this invocation, by its id or the start of that.
        pub invocation: Option<String>,
        /// Gives the results of this outside job.
        pub job: Option<String>,
        /// The most invocations to give, or with a selection the most results of each node. By default 20.
        pub limit: Option<usize>,
    }
}

/// What has run, the latest first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct History {
    /// The invocations. With a selection or a job, those of the results.
    pub runs: Vec<PastRun>,
    /// The results of the selected nodes, the job or the invocation. Otherwise none.
    pub results: Vec<PastResult>,
}

impl Project {
    /// Reads the history of this target from the warehouse. It changes nothing.
    pub fn history(&self, options: HistoryOptions) -> Result<History> {
        self.call(Intent::of(Verb::List, &options), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            let (request, limit) = (
                options.selection(),
                options.limit.unwrap_or(20).min(i32::MAX as usize),
            );
            let mut ids = Vec::from_iter(options.job.iter().map(|it| format!("{JOB}{it}")));
            if !request.is_open() {
                let selected =
                    request.resolve(call, loaded, &self.past(options.state(), loaded), |_| true)?;
                ids.extend(
                    selected
                        .nodes
                        .iter()
                        .map(|&it| loaded.manifest.nodes[it].id.to_string()),
                );
            }
            call.with_logbook(loaded, |logbook| {
                let of_run = options.invocation.as_ref().map(|it| {
                    format!(
                        "substr(invocation_id, 1, {}) = {}",
                        it.chars().count(),
                        logbook.text(it)
                    )
                });
                let of_nodes = (!request.is_open() || options.job.is_some())
                    .then(|| logbook.among("node_id", &ids));
                let conditions = Vec::from_iter(of_run.iter().chain(&of_nodes).cloned());
                if conditions.is_empty() {
                    return Ok(History {
                        runs: logbook
                            .read(&format!("true order by recorded_at desc limit {limit}"))?,
                        results: Vec::new(),
                    });
                }
                let mut results: Vec<PastResult> =
                    logbook.latest(limit, ["node_id", "recorded_at"], &conditions.join(" and "))?;
                results.sort_by_key(|it| (std::cmp::Reverse(it.recorded_at), it.finished_at));
                let theirs = of_run.unwrap_or_else(|| {
                    logbook.among(
                        "invocation_id",
                        itertools::Itertools::unique(results.iter().map(|it| &it.invocation_id)),
                    )
                });
                Ok(History {
                    runs: logbook.read(&format!("{theirs} order by recorded_at desc"))?,
                    results,
                })
            })
        })
    }
}
