//! What follows a call that ran: its rows in the history, its incidents and its OpenLineage events.
//! None of that fails the call.

use std::sync::Arc;

use jiff::SignedDuration;

use super::Project;
use super::call::Call;
use crate::alert::{self, Desk, Incidents, Observation, Post};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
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

    /// The call's own connections to the target.
    pub(super) fn pool(&self, loaded: &Loaded) -> Arc<Pool> {
        self.invocation
            .pool(Arc::clone(&loaded.environment.warehouse))
    }

    pub(super) fn with_logbook<T>(
        &self,
        loaded: &Loaded,
        work: impl FnOnce(&Logbook<'_>) -> Result<T>,
    ) -> Result<T> {
        with_logbook(&self.pool(loaded), loaded, work)
    }

    pub(super) fn post<'a>(&'a self, loaded: &'a Loaded) -> Post<'a> {
        Post {
            loaded,
            invocation: &self.invocation,
            own: &self.project.inner.options.channels,
        }
    }

    fn warn_unless<T>(&self, outcome: Result<T>, what: &str, hint: &str) -> Option<T> {
        let warn = |error: Error| {
            let cause = &error.diagnostics()[0];
            if cause.code != Code::Cancelled {
                self.invocation.warn(
                    Diagnostic::new(cause.code, format!("{what}: {}", cause.message))
                        .with_hint(hint),
                );
            }
        };
        outcome.map_err(warn).ok()
    }
}

pub(super) fn with_logbook<T>(
    pool: &Arc<Pool>,
    loaded: &Loaded,
    work: impl FnOnce(&Logbook<'_>) -> Result<T>,
) -> Result<T> {
    pool.session("", |session| {
        work(&Logbook::new(
            &loaded.environment,
            &loaded.setup.profile.target,
            session,
        ))
    })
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

    /// Where the incidents cannot be kept, an alert that repeats is better than none.
    fn raise(
        &self,
        call: &Call,
        loaded: &Loaded,
        pool: &Arc<Pool>,
        report: &Report<'_>,
        is_unreachable: bool,
    ) {
        let has_channels = !loaded.setup.policy.alerts.channels.is_empty();
        if !loaded.setup.keeps_history() && !has_channels {
            return;
        }
        let now = report.occasion.clock();
        let handled = (!is_unreachable).then(|| {
            with_logbook(pool, loaded, |it| {
                self.handle(call, loaded, it, report.seen.clone(), now)
            })
        });
        let hint = "let this role write to the state schema; until then only the target folder remembers them";
        let handled = handled
            .filter(|it| has_channels || it.is_ok())
            .and_then(|it| call.warn_unless(it, "incidents cannot be kept", hint));
        let announce = |logbook: &Logbook<'_>| {
            let target_path = &self.target_path(&loaded.setup);
            Ok(Desk {
                loaded,
                logbook,
                target_path,
                now,
            }
            .announce(&report.seen, &call.post(loaded)))
        };
        let incidents = handled.or_else(|| with_logbook(pool, loaded, announce).ok());
        for left in incidents.into_iter().flat_map(|it| it.undelivered) {
            let message = format!(
                "the alert \"{}\" has not reached {}: {}",
                left.summary,
                left.channel,
                left.error.unwrap_or_default()
            );
            call.invocation.warn(
                Diagnostic::new(Code::Connection, message)
                    .with_hint("the next run sends it again, and so does `weirline alert`"),
            );
        }
    }

    /// Adds the deadlines to what was seen.
    pub(super) fn handle(
        &self,
        call: &Call,
        loaded: &Loaded,
        logbook: &Logbook<'_>,
        mut seen: Vec<Observation>,
        now: jiff::Timestamp,
    ) -> Result<Incidents> {
        let policy = &loaded.setup.policy;
        if loaded.setup.keeps_history()
            && policy.includes(policy.alerts.targets.as_ref(), logbook.target)
        {
            seen.extend(
                history::overdue(logbook, &loaded.manifest, now)?
                    .iter()
                    .filter_map(Observation::of_landing),
            );
        }
        // An embedded database refuses a second writer, where a server would make it wait.
        let _turn = self.inner.alerting.lock();
        let target_path = &self.target_path(&loaded.setup);
        Desk {
            loaded,
            logbook,
            target_path,
            now,
        }
        .handle(&seen, &call.post(loaded))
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
