//! Carries out a decision, and saves the state in the same transaction.

use super::decide::{Course, Order};
use super::observe::Upkeep;
use super::remember::Edits;
use super::{episodes, follow, guard, keys, logic, window};
use crate::context::{Bindings, TimeSpan};
use crate::diagnostic::Result;
use crate::manifest::Strategy;
use crate::plan::{self, Action, Cause, Decision, Step};
use crate::run::job::{self, Done, Job, Task};
use crate::run::{Status, incremental, microbatch, python};
use crate::state::Record;
use crate::warehouse::{KeySet, RelationKind};

const TABLE: RelationKind = RelationKind::Table;

impl Upkeep<'_> {
    pub(super) fn write_whole(&self, order: &Order, decision: Decision) -> Result<Done> {
        self.task.explain(decision.clone());
        guard::permit(self.task, &decision)?;
        let task = &Task {
            guards_history: guard::applies(
                self.task,
                &decision,
                self.record.as_ref().is_some_and(|it| !it.is_auto),
            ),
            ..*self.task
        };
        self.announce_whole()?;
        let (node, replaces) = (task.node, self.situation.existing);
        let mut record = Record::new(task.compiler.runtime.invocation.now, None);
        record.matches = self.record.as_ref().map_or(0, |it| it.matches);
        record.backfill = order.progress();
        record.is_auto = node.is_auto();
        if node.config.strategy() == Some(Strategy::Microbatch) {
            // A range limits only a build that the caller asked for. Any other must bring back every batch.
            let is_asked = matches!(decision.cause, Cause::FirstBuild | Cause::FullRefresh);
            let span = if is_asked {
                task.run.event_time
            } else {
                TimeSpan::default()
            };
            let done = microbatch::run(task, replaces, false, span)?;
            record.logic = self.full_build().map(|it| it.logic.clone());
            return self.remember_batches(done, record);
        }
        let bindings = Bindings {
            is_incremental: Some(false),
            span: Some(TimeSpan::default()),
            ..task.compiler.bindings.clone()
        };
        task.render(bindings, |job| {
            record.logic = Some(logic::digest(task, job.renderer, job.sql));
            // Both are taken first, so that what arrives during the build counts as new next time.
            record.parents = follow::parents(self)?.cursors;
            if !job.renderer.time_filters().is_empty() {
                window::check_columns(job)?;
            }
            let sql = match node.follows_keys() {
                true => keys::prepare_full_build(self, job, &mut record)?,
                false => job.sql.to_owned(),
            };
            let seal = |job: &Job<'_>| self.remember(job, record.clone());
            let sql = &episodes::over(job, &sql)?;
            let step = Step::Build {
                kind: TABLE,
                replaces,
            };
            job::native(
                &Job {
                    sql,
                    seal: Some(&seal),
                    ..*job
                },
                step,
            )
        })
    }

    pub(super) fn write_batches(&self, order: &Order, decision: Decision) -> Result<Done> {
        let task = self.task;
        task.explain(decision);
        let span = match order {
            Order::Backfill {
                span: Some(span), ..
            } => *span,
            _ => task.run.event_time,
        };
        let done = microbatch::run(task, self.situation.existing, true, span)?;
        let mut record = self.next_record(order, true);
        if span.start.is_some() {
            record.note_rewrite(span);
        }
        if done.status != Status::Success {
            record.backfill = None;
        }
        self.remember_batches(done, record)
    }

    /// Batches commit one by one, so their state follows in a transaction of its own.
    fn remember_batches(&self, done: Done, record: Record) -> Result<Done> {
        let (session, table) = (self.task.session, &self.task.node.relation);
        if matches!(done.status, Status::Success | Status::PartialSuccess) {
            session.roll_back()?;
            session.lock(table)?;
            self.save(record)?;
            session.commit()?;
        }
        Ok(done)
    }

    pub(super) fn write_part(
        &self,
        job: &Job<'_>,
        order: &Order,
        decision: Decision,
        course: Course,
    ) -> Result<Done> {
        let writes = decision.action != Action::Nothing;
        let mut record = self.next_record(order, writes);
        match &course {
            Course::Increment => {}
            Course::Keys(changes) => changes.note_in(&mut record),
            Course::Window(window) => {
                record.parents.clone_from(&window.followed);
                if decision.cause != Cause::Routine {
                    record.note_rewrite(window.span);
                }
            }
        }
        self.task.explain(decision);
        let edits = Edits::new(self, job, record)?;
        let seal = |job: &Job<'_>| self.remember(job, edits.finish(job)?);
        let job = &Job {
            seal: Some(&seal),
            ..*job
        };
        job.writing(TABLE, || {
            self.check_nobody_wrote()?;
            match &course {
                Course::Increment => python::stage(job, |job| increment(job, &edits)),
                Course::Window(window) => window.write(job, &edits),
                Course::Keys(changes) => changes.write(job, &edits),
            }
        })
    }
}

fn increment(job: &Job<'_>, edits: &Edits<'_>) -> Result<Done> {
    let (new_rows, key) = (incremental::stage(job)?, job.node.config.unique_key());
    let mut replaced = Vec::new();
    if edits.are_logged()
        && !key.is_empty()
        && plan::strategy(job.node, job.session.dialect()) != Strategy::Append
    {
        let keys = KeySet::of(job.session, &new_rows.to_string(), &key)?;
        replaced.push(keys.contains(job.session.dialect(), &key));
    }
    edits.note(job, &replaced, &new_rows)?;
    incremental::write(job, &new_rows)
}
