//! Runs work on nodes that wait for no other: freshness checks, clones and operations.

use std::sync::Arc;

use rayon::prelude::*;

use super::job::{self, Done};
use super::{Event, NodeResult, RunResult, Status};
use crate::compile::Compiler;
use crate::diagnostic::{Code, Error, Result};
use crate::manifest::Node;
use crate::template::STACK_SIZE;
use crate::warehouse::Session;

/// A status, a message, and what else the work found.
pub(crate) type Finding<T> = Result<(Status, String, T)>;

/// The selected nodes of a call, in any order.
pub(crate) struct Independent<'a> {
    pub(crate) compiler: &'a Compiler,
    pub(crate) target: &'a str,
    pub(crate) threads: usize,
    pub(crate) emit: &'a (dyn Fn(Event) + Sync),
}

impl Independent<'_> {
    /// Says that the work starts, with this many hooks around it.
    pub(crate) fn announce(&self, hooks: usize) {
        let runtime = &self.compiler.runtime;
        (self.emit)(Event::RunStarted {
            invocation_id: runtime.invocation.id.clone(),
            total: runtime.selected.len() + hooks,
            threads: self.workers(),
            target: self.target.to_owned(),
        });
    }

    fn workers(&self) -> usize {
        let selected = self.compiler.runtime.selected.len();
        self.threads.clamp(1, selected.max(1))
    }

    pub(crate) fn each<T: Send>(
        &self,
        work: impl Fn(&Arc<Node>, &Arc<Session>) -> Finding<T> + Sync,
    ) -> Result<Vec<(NodeResult, Option<T>)>> {
        let runtime = &self.compiler.runtime;
        let one = |&index: &usize| {
            let node = &runtime.manifest.nodes[index];
            (self.emit)(Event::NodeStarted {
                id: node.id.to_string(),
                name: node.name.to_string(),
                resource_type: node.resource_type(),
            });
            let (mut result, found) = timed(self.compiler, node, |session| work(node, session));
            result.thread = rayon::current_thread_index().map(|number| number + 1);
            (self.emit)(Event::NodeFinished {
                result: Box::new(result.clone()),
            });
            (result, found)
        };
        let selected = runtime.selected.par_iter().with_max_len(1);
        Ok(thread_pool(self.workers())?.install(|| selected.map(one).collect()))
    }
}

/// With stacks deep enough for any template. Zero `threads` means one for each processor.
pub(crate) fn thread_pool(threads: usize) -> Result<rayon::ThreadPool> {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(threads);
    builder.stack_size(STACK_SIZE).build().map_err(|cause| {
        Error::new(
            Code::LimitExceeded,
            format!("cannot start a thread: {cause}"),
        )
    })
}

/// Lends `work` a session, and makes the node's result of what comes of it.
pub(crate) fn timed<T>(
    compiler: &Compiler,
    node: &Arc<Node>,
    work: impl FnOnce(&Arc<Session>) -> Finding<T>,
) -> (NodeResult, Option<T>) {
    let (runtime, mut found) = (&compiler.runtime, None);
    let result = job::concluding(compiler, node, |_| {
        runtime.invocation.stop.check()?;
        let (status, message, value) = runtime.pool.session(node.id.as_str(), work)?;
        found = Some(value);
        Ok(Done {
            status,
            ..Done::built(&message, None)
        })
    });
    (result, found)
}

impl RunResult {
    pub(crate) fn of(invocation_id: String, results: Vec<NodeResult>, seconds: f64) -> Self {
        Self {
            success: results.iter().all(|result| result.status.is_ok()),
            cancelled: results.iter().any(|it| it.status == Status::Cancelled),
            invocation_id,
            results,
            seconds,
        }
    }
}
