//! Runs each selected node as soon as its parents are done.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;
use std::time::Instant;

use jiff::Timestamp;
use parking_lot::{Condvar, Mutex};

use super::hooks::Hooks;
use super::{Event, Maintenance, NodeResult, RunResult, Screening, Status, grants, job, schemas};
use crate::compile::Compiler;
use crate::context::TimeSpan;
use crate::diagnostic::{Code, Error, Result};
use crate::graph::{Dag, Queue};
use crate::manifest::{HookTime, Node, NodeIndex};
use crate::plan::{self, batches::BatchResults};
use crate::template::STACK_SIZE;

/// One `build`, `run`, `seed` or `test`.
pub(crate) struct Run<'a> {
    pub(crate) compiler: &'a Compiler,
    pub(crate) dag: &'a Dag,
    pub(crate) target: &'a str,
    pub(crate) threads: usize,
    pub(crate) fail_fast: bool,
    /// A failed test skips what is downstream of the node that it tests.
    pub(crate) tests_block: bool,
    /// `--store-failures`: for the tests whose config does not say.
    pub(crate) store_failures: bool,
    /// `--event-time-start` and `--event-time-end`.
    pub(crate) event_time: TimeSpan,
    pub(crate) maintenance: Maintenance,
    pub(crate) screening: Screening,
    /// For a retry: the time of the first attempt, and what became of each model's batches, by id.
    pub(crate) retried_at: Option<Timestamp>,
    pub(crate) retry_batches: HashMap<String, BatchResults>,
    /// The project's flag `skip_nodes_if_on_run_start_fails`.
    pub(crate) needs_start_hooks: bool,
    pub(crate) emit: &'a (dyn Fn(Event) + Sync),
}

struct Progress {
    queue: Queue,
    results: Vec<NodeResult>,
    failed_fast: bool,
}

impl Run<'_> {
    pub(crate) fn execute(&self) -> Result<RunResult> {
        self.execute_with_hooks(true)
    }

    /// A part of a run that `begin` has opened.
    pub(crate) fn execute_nodes(&self) -> Result<RunResult> {
        self.execute_with_hooks(false)
    }

    /// Creates the schemas of a run whose nodes other calls execute, and fires its first hooks.
    pub(crate) fn begin(&self) -> Result<Vec<NodeResult>> {
        schemas::create_missing(self.compiler, self.store_failures)?;
        Ok(Hooks::new(self.compiler, HookTime::Before, self.emit).run(&[]))
    }

    pub(crate) fn end(&self, results: &[NodeResult]) -> Vec<NodeResult> {
        Hooks::new(self.compiler, HookTime::After, self.emit).run(results)
    }

    fn execute_with_hooks(&self, has_hooks: bool) -> Result<RunResult> {
        let started = Instant::now();
        let runtime = &self.compiler.runtime;
        let (invocation, selected) = (&runtime.invocation, runtime.selected.len());
        // As in dbt, a run with nothing to do has no hooks either.
        let [opening, closing] = [HookTime::Before, HookTime::After].map(|time| {
            Hooks::new(self.compiler, time, self.emit).only_if(has_hooks && selected > 0)
        });
        let threads = self.threads.clamp(1, selected.max(1));
        (self.emit)(Event::RunStarted {
            invocation_id: invocation.id.clone(),
            total: opening.count() + selected + closing.count(),
            threads,
            target: self.target.to_owned(),
        });
        match schemas::create_missing(self.compiler, self.store_failures) {
            Err(error) if error.code() != Code::Cancelled => return Err(error),
            _ => {}
        }
        grants::warn_if_unsupported(runtime);
        self.warn_of_late_tests();
        let progress = Mutex::new(self.start(opening.run(&[])));
        self.on_threads(threads, &progress)?;
        let Progress {
            mut results,
            failed_fast,
            ..
        } = progress.into_inner();
        if failed_fast {
            invocation.stop.withdraw();
        }
        results.extend(closing.run(&results));
        let success = results.iter().all(|result| result.status.is_ok());
        Ok(RunResult {
            success,
            cancelled: !success && invocation.stop.is_requested(),
            invocation_id: invocation.id.clone(),
            results,
            seconds: started.elapsed().as_secs_f64(),
        })
    }

    /// Lines up the nodes, given the results of the hooks at the start.
    fn start(&self, hooks: Vec<NodeResult>) -> Progress {
        let runtime = &self.compiler.runtime;
        let nodes = runtime.selected.iter().map(|&index| self.node(index));
        let full_refresh = runtime.invocation.full_refresh && !self.compiler.bindings.empty;
        let replaced = nodes.filter(|node| plan::is_made_to_fit(node, full_refresh));
        runtime
            .pool
            .expect_rebuilt(replaced.map(|node| &node.relation));

        // A hook that could not be rendered has no SQL. dbt then runs no node, whatever the flag.
        let stops = |hook: &NodeResult| {
            hook.status == Status::Error && (self.needs_start_hooks || hook.sql.is_none())
        };
        let is_stopped = hooks.iter().any(stops);
        let mut progress = Progress {
            queue: Queue::new(
                &runtime.manifest,
                self.dag,
                &runtime.selected,
                self.tests_block,
                &self.screening.waits,
            ),
            results: hooks,
            failed_fast: false,
        };
        if is_stopped {
            let waiting = progress.queue.abandon();
            self.skip(&mut progress, &waiting, "an on-run-start hook failed");
        }
        progress
    }

    fn on_threads(&self, threads: usize, progress: &Mutex<Progress>) -> Result<()> {
        let changed = &Condvar::new();
        thread::scope(|scope| {
            let spawn = |number: usize| {
                let builder = thread::Builder::new()
                    .name(format!("Thread-{number}"))
                    .stack_size(STACK_SIZE);
                builder.spawn_scoped(scope, move || self.work(number, progress, changed))
            };
            spawn(1).map_err(|cause| {
                Error::new(
                    Code::LimitExceeded,
                    format!("cannot start a thread: {cause}"),
                )
            })?;
            // With fewer threads than were asked for, the run is only slower.
            let _ = (2..=threads).try_for_each(|number| spawn(number).map(drop));
            Ok(())
        })
    }

    fn work(&self, thread: usize, progress: &Mutex<Progress>, changed: &Condvar) {
        while let Some(index) = self.take(progress, changed) {
            (self.emit)(Event::started(self.node(index)));
            let earlier = self.screening.take(index);
            let result = NodeResult {
                thread: Some(thread),
                ..earlier.unwrap_or_else(|| job::run(self, index))
            };
            self.record(&mut progress.lock(), index, result);
            changed.notify_all();
        }
    }

    /// Waits for a node that is ready. `None` when there will be no more.
    fn take(&self, progress: &Mutex<Progress>, changed: &Condvar) -> Option<NodeIndex> {
        let mut progress = progress.lock();
        loop {
            if self.compiler.runtime.invocation.stop.is_requested() {
                let waiting = progress.queue.abandon();
                self.skip(&mut progress, &waiting, "the run was stopped");
                return None;
            }
            let next = progress.queue.next();
            if next.is_some() || progress.queue.is_done() {
                return next;
            }
            changed.wait(&mut progress);
        }
    }

    fn record(&self, progress: &mut Progress, index: NodeIndex, result: NodeResult) {
        let status = result.status;
        self.report(progress, result);
        let skipped = progress.queue.finish(index, status.is_ok());
        if !skipped.is_empty() {
            let cause = if status == Status::Cancelled {
                "was cancelled"
            } else {
                "failed"
            };
            self.skip(
                progress,
                &skipped,
                &format!("{} {cause}", self.node(index).name),
            );
        }
        if self.fail_fast && status.is_failure() {
            progress.failed_fast = true;
            self.compiler.runtime.invocation.stop.request();
        }
    }

    fn skip(&self, progress: &mut Progress, nodes: &[NodeIndex], reason: &str) {
        for &index in nodes {
            let skipped = || NodeResult::new(self.node(index), Status::Skipped, reason.to_owned());
            self.report(progress, self.screening.take(index).unwrap_or_else(skipped));
        }
    }

    fn report(&self, progress: &mut Progress, result: NodeResult) {
        (self.emit)(Event::NodeFinished {
            result: Box::new(result.clone()),
        });
        progress.results.push(result);
    }

    fn node(&self, index: NodeIndex) -> &Node {
        &self.compiler.runtime.manifest.nodes[index]
    }
}

/// Turns a fault of the engine into an error, so that the host lives on.
pub(crate) fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(Error::new(
            Code::Internal,
            format!("weirline failed: {}", cause.unwrap_or("no cause given")),
        ))
    })
}
