//! Runs each selected node as soon as its parents are done.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;
use std::time::Instant;

use jiff::Timestamp;
use parking_lot::{Condvar, Mutex};

use super::{Event, NodeResult, RunResult, Status, job, schemas};
use crate::compile::Compiler;
use crate::diagnostic::{Code, Error, Result};
use crate::graph::{Dag, Queue};
use crate::manifest::{Node, NodeIndex};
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
    pub(crate) event_time: (Option<Timestamp>, Option<Timestamp>),
    pub(crate) emit: &'a (dyn Fn(Event) + Sync),
}

struct Progress {
    queue: Queue,
    results: Vec<NodeResult>,
    failed_fast: bool,
}

impl Run<'_> {
    pub(crate) fn execute(&self) -> Result<RunResult> {
        let started = Instant::now();
        let runtime = &self.compiler.runtime;
        let (invocation, total) = (&runtime.invocation, runtime.selected.len());
        let threads = self.threads.clamp(1, total.max(1));
        (self.emit)(Event::RunStarted {
            invocation_id: invocation.id.clone(),
            total,
            threads,
            target: self.target.to_owned(),
        });
        match schemas::create_missing(runtime) {
            Err(error) if error.code() != Code::Cancelled => return Err(error),
            _ => {}
        }
        let queue = Queue::new(
            &runtime.manifest,
            self.dag,
            &runtime.selected,
            self.tests_block,
        );
        let progress = Mutex::new(Progress {
            queue,
            results: Vec::with_capacity(total),
            failed_fast: false,
        });
        self.on_threads(threads, &progress)?;
        runtime.pool.close();
        let Progress {
            results,
            failed_fast,
            ..
        } = progress.into_inner();
        let success = results.iter().all(|result| result.status.is_ok());
        Ok(RunResult {
            success,
            cancelled: !success && !failed_fast && invocation.stop.is_requested(),
            invocation_id: invocation.id.clone(),
            results,
            seconds: started.elapsed().as_secs_f64(),
        })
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
            let node = self.node(index);
            (self.emit)(Event::NodeStarted {
                id: node.id.to_string(),
                name: node.name.to_string(),
                resource_type: node.resource_type(),
            });
            let result = NodeResult {
                thread: Some(thread),
                ..job::run(self, index)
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
        if self.fail_fast && matches!(status, Status::Error | Status::Fail) {
            progress.failed_fast = true;
            self.compiler.runtime.invocation.stop.request();
        }
    }

    fn skip(&self, progress: &mut Progress, nodes: &[NodeIndex], reason: &str) {
        for &index in nodes {
            self.report(
                progress,
                NodeResult::new(self.node(index), Status::Skipped, reason.to_owned()),
            );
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
