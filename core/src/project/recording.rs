//! `record`.

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::call::with_logbook;
use super::flags::Intent;
use super::option_sets::call_options;
use super::reporting::Report;
use super::selection::Request;
use super::{ListOptions, Project, Selectors};
use crate::alert::Observation;
use crate::context::Verb;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::history::{PastResult, PastRun, RunStatus};
use crate::manifest::{AlertSeverity, ResourceType};
use crate::run::Status;

/// How the id of an outside job starts.
pub(super) const JOB: &str = "job.";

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

impl Project {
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
            with_logbook(&pool, loaded, |it| it.append(std::slice::from_ref(&result)))?;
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
}
