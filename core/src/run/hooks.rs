//! The project's and its packages' `on-run-start` and `on-run-end`.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value as Json;

use super::job::{self, Done};
use super::{Event, NodeResult, Status, run_results};
use crate::compile::Compiler;
use crate::context::Renderer;
use crate::diagnostic::Result;
use crate::manifest::{HookTime, Kind, Node, ResourceType};
use crate::warehouse::Session;

type Emit<'a> = &'a (dyn Fn(Event) + Sync);

/// Runs the hooks of one time, for a verb that builds nothing. `results` are for their templates.
pub(crate) fn run_hooks(
    compiler: &Compiler,
    time: HookTime,
    results: &[Json],
    emit: Emit<'_>,
) -> Vec<NodeResult> {
    Hooks::new(compiler, time, emit).run_with(results)
}

/// The hooks of one time, in order: each package's, by the package's name, and then the project's.
pub(super) struct Hooks<'a> {
    compiler: &'a Compiler,
    time: HookTime,
    emit: Emit<'a>,
    nodes: Vec<&'a Arc<Node>>,
}

impl<'a> Hooks<'a> {
    pub(super) fn new(compiler: &'a Compiler, time: HookTime, emit: Emit<'a>) -> Self {
        let manifest = &compiler.runtime.manifest;
        let position = |node: &Node| match node.kind {
            Kind::RunHook { time: own, index } if own == time => Some(index),
            _ => None,
        };
        let nodes = manifest.nodes.iter();
        let mut nodes: Vec<_> = nodes.filter(|node| position(node).is_some()).collect();
        nodes.sort_by_key(|&node| {
            (
                node.package() == manifest.root.name,
                node.package(),
                position(node),
            )
        });
        Self {
            compiler,
            time,
            emit,
            nodes,
        }
    }

    pub(super) fn only_if(mut self, wanted: bool) -> Self {
        self.nodes.retain(|_| wanted);
        self
    }

    pub(super) fn count(&self) -> usize {
        self.nodes.len()
    }

    /// Of the hooks among `earlier`, templates see only one that failed.
    pub(super) fn run(&self, earlier: &[NodeResult]) -> Vec<NodeResult> {
        if self.nodes.is_empty() {
            return Vec::new();
        }
        let is_shown = |result: &&NodeResult| {
            result.resource_type != ResourceType::Operation || result.status == Status::Error
        };
        let shown = earlier.iter().filter(is_shown);
        self.run_with(&shown.map(run_results::entry).collect::<Vec<_>>())
    }

    /// They share a connection, so that each finds what the one before has set.
    fn run_with(&self, shown: &[Json]) -> Vec<NodeResult> {
        let runtime = &self.compiler.runtime;
        let mut results: Vec<NodeResult> = Vec::new();
        runtime.pool.session("", |session| {
            for node in &self.nodes {
                let skipped = |why: &str| NodeResult::new(node, Status::Skipped, why.to_owned());
                let mut result = if runtime.invocation.stop.is_requested() {
                    skipped("the run was stopped")
                } else if results.last().is_some_and(|last| !last.status.is_ok()) {
                    skipped("an earlier hook failed")
                } else {
                    (self.emit)(Event::started(node));
                    job::concluding(self.compiler, node, |result| {
                        self.fire(node, session, shown, result)
                    })
                };
                result.failures = Some(i64::from(!result.status.is_ok()));
                (self.emit)(Event::NodeFinished {
                    result: Box::new(result.clone()),
                });
                results.push(result);
            }
        });
        results
    }

    fn fire(
        &self,
        node: &Arc<Node>,
        session: &Arc<Session>,
        shown: &[Json],
        result: &Mutex<NodeResult>,
    ) -> Result<Done> {
        let (compiler, runtime) = (self.compiler, &self.compiler.runtime);
        let renderer = Renderer::for_execution(runtime, node, session, compiler.bindings.clone());
        renderer.comment_statements()?;
        if self.time == HookTime::After {
            renderer.define_results(shown);
        }
        let sql = statement(compiler.compile(&renderer, session)?);
        result.lock().sql = Some(sql.clone());
        if !sql.trim().is_empty() {
            session.expect_anything(&sql);
            let sent = session.execute(&sql);
            sent.map_err(|error| error.map(|problem| node.place(problem.quoting_its_sql())))?;
        }
        session.commit()?;
        Ok(Done::built("hook", None))
    }
}

/// `after_commit` and its kin wrap the statement in JSON.
fn statement(rendered: String) -> String {
    let wrapped = serde_json::from_str::<Json>(&rendered).ok();
    let inner = wrapped.and_then(|hook| Some(hook.get("sql")?.as_str()?.to_owned()));
    inner.unwrap_or(rendered)
}
