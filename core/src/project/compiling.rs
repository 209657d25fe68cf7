//! `compile`: the SQL of nodes, without running it.

use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;

use super::call::Call;
use super::{CompileOptions, Compiled, Project};
use crate::compile::Compiler;
use crate::context::{Bindings, Renderer, Runtime, Verb};
use crate::diagnostic::{Error, Result};
use crate::host;
use crate::manifest::{Node, NodeIndex};
use crate::parse::{self, Loaded};
use crate::run::{NodeResult, RunResult, Status};
use crate::warehouse::Session;

impl Project {
    /// The SQL of the selected models and tests. Nodes that the selectors name come before the
    /// tests that follow them. It connects only if a template asks the warehouse something, as
    /// `is_incremental()` does unless `incremental` is given.
    pub fn compile(&self, options: CompileOptions) -> Result<Vec<Compiled>> {
        let request = options.selection();
        let intent = request
            .intent(Verb::Compile)
            .full_refresh(options.full_refresh);
        self.call(intent, options.shared(), |call| {
            let (started, loaded) = (Instant::now(), self.load(call, &options.files)?);
            let (nodes, selected) = match &options.inline {
                Some(template) => (vec![inline(&loaded, template)], Vec::new()),
                None => {
                    let selection = request.resolve(call, &loaded, |node| {
                        Compiler::applies_to(node) && !node.is_empty()
                    })?;
                    let following = selection
                        .nodes
                        .iter()
                        .filter(|index| selection.direct.binary_search(index).is_err());
                    let ordered = selection.direct.iter().chain(following);
                    (
                        ordered
                            .map(|&index| Arc::clone(&loaded.manifest.nodes[index]))
                            .collect(),
                        selection.nodes,
                    )
                }
            };
            let compiler = self.compiler(call, &loaded, selected);
            let results = compile_all(&compiler, &nodes, options.incremental)?;
            let invocation_id = call.invocation.id.clone();
            let run = RunResult {
                success: true,
                cancelled: false,
                invocation_id,
                results,
                seconds: started.elapsed().as_secs_f64(),
            };
            if options.write_artifacts {
                let close = move || drop(compiler);
                rayon::join(close, || self.artifacts(call, &loaded).write_all(&run)).1?;
            }
            Ok(run
                .results
                .into_iter()
                .zip(&nodes)
                .map(|(result, node)| Compiled::new(result, node))
                .collect())
        })
    }

    pub(super) fn compiler(
        &self,
        call: &Call,
        loaded: &Loaded,
        selected: Vec<NodeIndex>,
    ) -> Compiler {
        let runtime = Runtime::new(
            &loaded.environment,
            &call.invocation,
            &loaded.manifest,
            selected,
        );
        Compiler::new(runtime, self.target_path(&loaded.setup))
    }
}

pub(super) fn inline(loaded: &Loaded, template: &str) -> Arc<Node> {
    parse::operation(
        &loaded.environment,
        &loaded.manifest.root,
        "inline_query",
        template,
    )
}

pub(super) fn sql_of(
    compiler: &Compiler,
    node: &Arc<Node>,
    session: &Arc<Session>,
    is_incremental: Option<bool>,
) -> Result<String> {
    compiler.compile(
        &Renderer::for_execution(
            &compiler.runtime,
            node,
            session,
            Bindings {
                is_incremental,
                ..compiler.bindings.clone()
            },
        ),
        session,
    )
}

/// The error holds the problems of all nodes.
fn compile_all(
    compiler: &Compiler,
    nodes: &[Arc<Node>],
    is_incremental: Option<bool>,
) -> Result<Vec<NodeResult>> {
    let runtime = &compiler.runtime;
    let compile = |node: &Arc<Node>| {
        runtime.invocation.stop.check()?;
        let (started, started_at) = (Instant::now(), Some(host::wall_clock()));
        let sql = runtime.pool.session(node.id.as_str(), |session| {
            sql_of(compiler, node, session, is_incremental)
        })?;
        let sql = Some(runtime.environment.foundation.secrets.mask_owned(sql));
        let seconds = started.elapsed().as_secs_f64();
        Ok(NodeResult {
            sql,
            started_at,
            seconds,
            compile_seconds: seconds,
            ..NodeResult::new(node, Status::Success, String::new())
        })
    };
    let outcomes: Vec<Result<NodeResult>> = nodes.par_iter().map(compile).collect();
    runtime.invocation.stop.check()?;
    Error::check(
        outcomes
            .iter()
            .filter_map(|outcome| outcome.as_ref().err())
            .flat_map(Error::clone)
            .collect(),
    )?;
    outcomes.into_iter().collect()
}

impl Compiled {
    fn new(result: NodeResult, node: &Node) -> Self {
        let NodeResult {
            id,
            name,
            resource_type,
            sql,
            ..
        } = result;
        Self {
            id,
            name,
            resource_type,
            path: node.origin.path.to_string(),
            sql: sql.unwrap_or_default(),
        }
    }
}
