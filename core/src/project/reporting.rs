//! What follows a call that ran: its rows in the history, its incidents and its OpenLineage events.
//! None of that fails the call.

use std::sync::Arc;

use jiff::SignedDuration;

use super::Project;
use super::call::{Call, with_logbook};
use crate::alert::{self, Observation};
use crate::diagnostic::{Code, Result};
use crate::history::{self, Occasion, PastResult, PastRun, RunStatus};
use crate::manifest::ResourceType;
use crate::monitor;
use crate::parse::Loaded;
use crate::run::{NodeResult, RunResult, Status};
use crate::state::Logbook;
use crate::verify::{Verdict, VerifiedModel, VerifyResult};
use crate::warehouse::Pool;

/// What a call has to tell.
pub(super) struct Report<'a> {
    pub(super) occasion: Occasion,
    pub(super) results: &'a [NodeResult],
    /// Absent for a part of a run that a host drives.
    pub(super) run: Option<PastRun>,
    /// Results that are no node's.
    pub(super) outside: Vec<PastResult>,
    pub(super) seen: Vec<Observation>,
    /// Whether it is the first report of its invocation.
    pub(super) starts: bool,
}

impl Call {
    pub(super) fn occasion(&self, command: &str) -> Occasion {
        let invocation = &self.invocation;
        Occasion {
            id: invocation.id.clone(),
            command: command.to_owned(),
            logical_time: invocation.now,
            started_at: invocation.now,
            offset: invocation.now.duration_since(invocation.started_at),
        }
    }
}

impl<'a> Report<'a> {
    pub(super) fn new(occasion: Occasion) -> Self {
        Self {
            occasion,
            results: &[],
            run: None,
            outside: Vec::new(),
            seen: Vec::new(),
            starts: true,
        }
    }

    /// Of a whole invocation, with nothing seen yet.
    pub(super) fn of(occasion: Occasion, outcome: &'a Result<RunResult>) -> Self {
        let (status, results) = match outcome {
            Ok(run) if run.cancelled => (RunStatus::Cancelled, &run.results[..]),
            Ok(run) if run.success => (RunStatus::Success, &run.results[..]),
            Ok(run) => (RunStatus::Failure, &run.results[..]),
            Err(_) => (RunStatus::Failure, &[][..]),
        };
        let message = outcome
            .as_ref()
            .err()
            .map(|it| it.diagnostics()[0].message.clone());
        Self {
            results,
            run: Some(PastRun {
                message,
                ..occasion.run(status, results)
            }),
            ..Self::new(occasion)
        }
    }

    pub(super) fn of_verdicts(occasion: Occasion, verified: &VerifyResult) -> Self {
        let result = |model: &VerifiedModel| {
            let status = match model.verdict {
                Verdict::NoDrift | Verdict::Repaired => Status::Pass,
                Verdict::Drift => Status::Fail,
                Verdict::Error => Status::Error,
            };
            PastResult {
                message: model.message.clone(),
                ..occasion.result(
                    model.id.clone(),
                    model.name.clone(),
                    ResourceType::Model,
                    status,
                )
            }
        };
        let outside = Vec::from_iter(verified.models.iter().map(result));
        let run = PastRun {
            nodes: outside.len() as u64,
            failed: outside.iter().filter(|it| it.status.is_failure()).count() as u64,
            ..occasion.run(
                if verified.success {
                    RunStatus::Success
                } else {
                    RunStatus::Failure
                },
                &[],
            )
        };
        let seen = verified
            .models
            .iter()
            .filter_map(Observation::of_verdict)
            .collect();
        Self {
            run: Some(run),
            outside,
            seen,
            ..Self::new(occasion)
        }
    }

    /// Makes incidents of its failures, and ends those of what has succeeded.
    pub(super) fn seeing(mut self, loaded: &Loaded, outcome: &Result<RunResult>) -> Self {
        let results = outcome.iter().flat_map(|it| &it.results);
        self.seen
            .extend(results.filter_map(|it| Observation::of_result(&loaded.manifest, it)));
        if outcome.as_ref().map_or_else(
            |it| it.code() != Code::Cancelled,
            |it| !it.results.is_empty(),
        ) {
            self.seen.push(Observation::of_start(
                loaded.setup.name(),
                outcome.as_ref().err(),
            ));
        }
        self
    }
}

impl Project {
    /// Reports a run, and gives it back.
    pub(super) fn reported(
        &self,
        call: &Call,
        loaded: &Loaded,
        pool: &Arc<Pool>,
        command: &str,
        outcome: Result<RunResult>,
    ) -> Result<RunResult> {
        let report = Report::of(call.occasion(command), &outcome);
        match &outcome {
            Ok(run) if run.results.iter().all(|it| it.started_at.is_none()) => {}
            // It has built nothing, and shows nothing about the data.
            _ if command.ends_with("--empty") => self.report(call, loaded, pool, report),
            _ => self.report(call, loaded, pool, report.seeing(loaded, &outcome)),
        }
        outcome
    }

    pub(super) fn report(
        &self,
        call: &Call,
        loaded: &Loaded,
        pool: &Arc<Pool>,
        report: Report<'_>,
    ) {
        let is_cancelled = call.invocation.stop.is_requested();
        let is_unreachable =
            report.run.as_ref().is_some_and(|it| it.message.is_some()) && !pool.has_connected();
        if loaded.setup.keeps_history() && !is_unreachable {
            let pool = if is_cancelled {
                &pool.unstoppable()
            } else {
                pool
            };
            let hint = "let this role write to the state schema, or set `history: {enabled: false}` in weirline.yml";
            call.warn_unless(
                with_logbook(pool, loaded, |it| record(it, loaded, &report)),
                "the run is not in the history",
                hint,
            );
        }
        if !is_cancelled {
            self.raise(call, loaded, pool, &report, is_unreachable);
            #[cfg(feature = "alerts")]
            call.warn_unless(
                super::lineage_events::send(call, loaded, &report),
                "OpenLineage events were not sent",
                "check `openlineage` in weirline.yml",
            );
        }
    }
}

fn record(logbook: &Logbook<'_>, loaded: &Loaded, report: &Report<'_>) -> Result<()> {
    let secrets = &loaded.environment.foundation.secrets;
    let mut results =
        report
            .occasion
            .results(&loaded.manifest, logbook.session.dialect(), report.results);
    results.extend(report.outside.iter().cloned());
    results
        .iter_mut()
        .for_each(|it| it.message = secrets.mask(&it.message));
    logbook.append(&results)?;
    let Some(run) = &report.run else {
        return Ok(());
    };
    if !report.starts {
        logbook.delete::<PastRun>(&logbook.among("invocation_id", [&run.invocation_id]))?;
    }
    logbook.append(&[PastRun {
        message: run.message.as_ref().map(|it| secrets.mask(it)),
        ..run.clone()
    }])?;
    expire(
        logbook,
        report.occasion.clock(),
        loaded.setup.policy.history.keep,
    )
}

fn expire(logbook: &Logbook<'_>, now: jiff::Timestamp, keep: SignedDuration) -> Result<()> {
    let Some(cutoff) = history::expiry(logbook, now, keep)? else {
        return Ok(());
    };
    alert::expire(logbook, cutoff)?;
    monitor::expire(logbook, cutoff)?;
    history::expire(logbook, cutoff)
}
