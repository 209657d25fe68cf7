//! `history`, `record` and `advise`.

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::flags::Intent;
use super::option_sets::{call_options, selecting_options};
use super::reporting::Report;
use super::selection::Request;
use super::{ListOptions, Project, Selectors};
use crate::advise::{self, Advice};
use crate::alert::Observation;
use crate::context::Verb;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::history::{PastResult, PastRun, RunStatus};
use crate::lineage::Analysis;
use crate::manifest::{AlertSeverity, ResourceType, length};
use crate::run::Status;

const JOB: &str = "job.";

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

/// How an outside job ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum JobStatus {
    /// It ends the job's incident, if one is open.
    #[default]
    Success,
    /// It opens an incident of the severity `warn`.
    Warn,
    /// It opens one of the severity `error`.
    #[cfg_attr(
        feature = "cli",
        value(alias = "failure", alias = "failed", alias = "fail")
    )]
    Error,
}

call_options! {
    /// The options of `record`.
    RecordOptions {
        /// The job's name, such as that of a loader.
        pub job: String,
        /// How it ended. By default `success`.
        pub status: Option<JobStatus>,
        /// What it did, or its error. An alert carries this as it is.
        pub message: Option<String>,
        /// How long it took.
        pub seconds: Option<f64>,
        /// How many rows it wrote.
        pub rows: Option<u64>,
        /// Who answers for it. By default the owner of what it feeds.
        pub owner: Option<String>,
        /// The sources that it loads, as a selector. Its incidents say what they block, and follow their routes.
        pub feeds: Selectors,
    }
}

selecting_options! {
    /// The options of `advise`.
    AdviseOptions {
        /// How much of the history counts. By default `30 days`.
        pub period: Option<String>,
    }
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

    /// Adds an outside job, such as a loader's, to the history, and opens or ends its incident.
    pub fn record(&self, options: RecordOptions) -> Result<PastResult> {
        let seconds = options.seconds.unwrap_or(0.0);
        let took = SignedDuration::try_from_secs_f64(seconds)
            .ok()
            .filter(|it| !it.is_negative());
        let (Some(took), false) = (took, options.job.trim().is_empty()) else {
            return Err(Diagnostic::new(
                Code::InvalidOption,
                "a job needs a name, and its seconds must be 0 or more",
            )
            .into());
        };
        self.call(Intent::new(Verb::RunOperation), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            let mut occasion = call.occasion("record");
            occasion.started_at = occasion
                .started_at
                .checked_sub(took)
                .unwrap_or(Timestamp::UNIX_EPOCH);
            let message = loaded
                .environment
                .foundation
                .secrets
                .mask(options.message.as_deref().unwrap_or_default());
            let (status, severity) = match options.status.unwrap_or_default() {
                JobStatus::Success => (Status::Success, None),
                JobStatus::Warn => (Status::Warn, Some(AlertSeverity::Warn)),
                JobStatus::Error => (Status::Error, Some(AlertSeverity::Error)),
            };
            let result = PastResult {
                owner: options.owner.clone(),
                message: message.clone(),
                seconds,
                rows_affected: options.rows,
                ..occasion.result(
                    format!("{JOB}{}", options.job),
                    options.job.clone(),
                    ResourceType::Operation,
                    status,
                )
            };
            let mut seen = Observation::of_job(
                &result.node_id,
                &options.job,
                severity.map(|it| (it, message)),
            );
            seen.owner.clone_from(&options.owner);
            if !options.feeds.as_slice().is_empty() {
                let all = ListOptions::default();
                let request = Request {
                    select: options.feeds.as_slice(),
                    ..all.selection()
                };
                seen.feeds = request
                    .resolve(call, loaded, &self.past(all.state(), loaded), |it| {
                        !it.is_any_test()
                    })?
                    .nodes;
            }
            let outcome = if status.is_ok() {
                RunStatus::Success
            } else {
                RunStatus::Failure
            };
            let run = PastRun {
                nodes: 1,
                failed: u64::from(!status.is_ok()),
                ..occasion.run(outcome, &[])
            };
            let pool = call.pool(loaded);
            // Here the record is the whole point, so its failure is the call's.
            super::reporting::with_logbook(&pool, loaded, |it| {
                it.append(std::slice::from_ref(&result))
            })?;
            self.report(
                call,
                loaded,
                &pool,
                Report {
                    run: Some(run),
                    seen: vec![seen],
                    ..Report::new(occasion)
                },
            );
            Ok(result)
        })
    }

    /// Ranks savings from the history, by owner. It changes nothing.
    pub fn advise(&self, options: AdviseOptions) -> Result<Vec<Advice>> {
        let period = length_of("period", options.period.as_ref())?.unwrap_or(advise::PERIOD);
        self.call(
            Intent::of(Verb::Compile, &options),
            options.shared(),
            |call| {
                let (call, loaded) = &self.prepare(call)?;
                let selected = options.selection().resolve(
                    call,
                    loaded,
                    &self.past(options.state(), loaded),
                    |_| true,
                )?;
                let since = call
                    .invocation
                    .now
                    .checked_sub(period)
                    .unwrap_or(Timestamp::UNIX_EPOCH);
                let analysis = Analysis::new(loaded, &call.invocation).keeping_statements();
                call.with_logbook(loaded, |it| {
                    advise::advise(loaded, it, analysis, &selected.nodes, since)
                })
            },
        )
    }
}
