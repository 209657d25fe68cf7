//! Finds the course to take with a table. It writes nothing that lasts, so `plan` calls it too.

use itertools::Itertools;

use super::keys::{self, Changes};
use super::observe::Upkeep;
use super::window::Replacement;
use super::{bounds, episodes, follow, logic};
use crate::context::{Bindings, TimeSpan};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::{Language, Strategy};
use crate::plan::{self, Cause, Decision, Step, rebuild};
use crate::run::job::Job;
use crate::state::Backfilled;
use crate::warehouse::Column;

/// What the caller wants of one attempt.
#[derive(Clone)]
pub(super) enum Order {
    Usual,
    /// A scheduled refresh was refused, and its tick counts as dealt with.
    WithoutSchedule,
    Rebuild(Decision),
    /// One part of a backfill: a span of time or, with none, whatever it takes to be right.
    Backfill {
        span: Option<TimeSpan>,
        progress: Backfilled,
    },
}

/// How a part of the table is written.
pub(super) enum Course {
    /// By the model's own filter and strategy.
    Increment,
    Window(Replacement),
    Keys(Changes),
}

pub(super) enum Outcome<T> {
    Whole(Decision),
    Batches(Decision),
    /// What the caller made of a course.
    Part(T),
}

impl Upkeep<'_> {
    /// Unless the table must be built whole, renders the model and lends `act` its job.
    pub(super) fn decide<T>(
        &self,
        order: &Order,
        act: impl FnOnce(&Job<'_>, Decision, Course) -> Result<T>,
    ) -> Result<Outcome<T>> {
        let (task, node) = (self.task, self.task.node);
        if let Some(decision) = self.whole(order)? {
            return Ok(Outcome::Whole(decision));
        }
        if node.config.strategy() == Some(Strategy::Microbatch) {
            return self.batches(order);
        }
        let window = match order {
            Order::Backfill {
                span: Some(span), ..
            } => Some(bounds::for_backfill(*span)),
            _ if node.may_look_back() => bounds::usual(self)?,
            _ => None,
        };
        let span = window.as_ref().map(|(span, _)| *span);
        let filters_output = !node.may_look_back() && span.is_some();
        let bindings = Bindings {
            is_incremental: Some(!node.follows_keys() && !filters_output),
            span: Some(span.unwrap_or_default()),
            ..task.compiler.bindings.clone()
        };
        task.render(bindings, |job| {
            if let Some(decision) = self.misfit(job)? {
                return Ok(Outcome::Whole(decision));
            }
            match self.course(job, order, window)? {
                Ok((decision, course)) => act(job, decision, course).map(Outcome::Part),
                Err(whole) => Ok(Outcome::Whole(whole)),
            }
        })
    }

    fn whole(&self, order: &Order) -> Result<Option<Decision>> {
        let (node, standing) = (self.task.node, self.standing());
        let required = rebuild::required(node, &standing);
        Ok(required.or(match order {
            Order::Usual => rebuild::scheduled(node, &standing)?,
            Order::Rebuild(decision) => Some(decision.clone()),
            Order::Backfill { span: None, .. } if !node.follows_keys() => Some(Decision::rebuild(
                Cause::Backfill,
                "it has no event_time to find the range by",
            )),
            Order::WithoutSchedule | Order::Backfill { .. } => None,
        }))
    }

    fn batches<T>(&self, order: &Order) -> Result<Outcome<T>> {
        let columns = match self.task.node.config.on_schema_change() {
            None => self.full_build().and_then(|it| it.columns.as_ref()),
            Some(_) => None,
        };
        if let Some(returned) = columns {
            let session = self.task.session;
            let stored = session.columns(&self.task.node.relation)?;
            if let Some(decision) = rebuild::for_columns(session.dialect(), &stored, returned) {
                return Ok(Outcome::Whole(decision));
            }
        }
        Ok(Outcome::Batches(match order {
            Order::Backfill {
                span: Some(span), ..
            } => bounds::for_backfill(*span).1,
            _ => Decision::of_step(plan::step(self.task.node, self.situation)?, self.situation),
        }))
    }

    /// The rebuild that the query's columns call for, unless `on_schema_change` says what to do.
    fn misfit(&self, job: &Job<'_>) -> Result<Option<Decision>> {
        let node = job.node;
        if (node.config.on_schema_change().is_some() && !node.is_auto())
            || node.language != Language::Sql
        {
            return Ok(None);
        }
        let Some(returned) = job.session.try_columns(&episodes::over(job, job.sql)?)? else {
            return Ok(None);
        };
        let (dialect, stored) = (job.session.dialect(), job.columns(job.destination)?);
        // The incremental branch may give other types than the full build. A rebuild would then
        // change nothing, and the write checks that no value is lost.
        let is_pointless = || {
            let full = self.full_build().and_then(|it| it.columns.as_ref());
            let names = |columns: &[Column]| {
                columns
                    .iter()
                    .map(|it| it.name.clone())
                    .sorted()
                    .collect_vec()
            };
            full.is_some_and(|it| *it == stored) && names(&stored) == names(&returned)
        };
        Ok(rebuild::for_columns(dialect, &stored, &returned).filter(|_| !is_pointless()))
    }

    /// A model that has a window's configs and no filter at all would add every row again.
    fn check_not_doubling(&self, job: &Job<'_>) -> Result<()> {
        let node = job.node;
        let built_with = self.record.as_ref().and_then(|it| it.logic.as_ref());
        let is_unfiltered = || built_with == Some(&logic::digest(self.task, job.renderer, job.sql));
        if !(node.may_look_back()
            && node.lookback().is_ok()
            && node.config.unique_key().is_empty()
            && is_unfiltered())
        {
            return Ok(());
        }
        let problem = Diagnostic::new(
            Code::InvalidConfig,
            "the model has a lookback_window, and never calls incremental_window",
        );
        let hint = "add: where {{ incremental_window('<the input's time column>') }}";
        Err(node
            .place_at_config("lookback_window", problem.with_hint(hint))
            .into())
    }

    /// The inner error is the full build that is needed after all.
    fn course(
        &self,
        job: &Job<'_>,
        order: &Order,
        window: Option<(TimeSpan, Decision)>,
    ) -> Result<Result<(Decision, Course), Decision>> {
        if job.node.follows_keys() {
            let is_corrected = matches!(order, Order::Backfill { .. });
            let changes = keys::find(self, job, is_corrected)?;
            return Ok(changes.map(|(decision, changes)| (decision, Course::Keys(changes))));
        }
        let filters = job.renderer.time_filters();
        let is_backfill = matches!(order, Order::Backfill { .. });
        Ok(match window {
            // `lookback_window` may be set for a folder that also holds hand-written models.
            _ if filters.is_empty() && !is_backfill => {
                self.check_not_doubling(job)?;
                Ok((
                    Decision::of_step(Step::Increment, self.situation),
                    Course::Increment,
                ))
            }
            Some((span, decision)) => {
                let parents = follow::parents(self)?;
                let replacement = Replacement::new(self, job, (span, filters), parents)?;
                Ok((decision, Course::Window(replacement)))
            }
            None => {
                let why = "the table has no event_time to look back from";
                Err(Decision::rebuild(Cause::NoWatermark, why))
            }
        })
    }
}
