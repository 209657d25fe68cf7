//! `compile`: the SQL of nodes, without running it.

use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;

use super::call::Call;
use super::earlier::Past;
use super::flags::Intent;
use super::retrying::Retry;
use super::upstream::{Scope, Upstream, Work};
use super::{CompileOptions, Compiled, Project};
use crate::compile::Compiler;
use crate::context::{Bindings, Renderer, Runtime, Verb};
use crate::diagnostic::{Error, Result};
use crate::graph::Selection;
use crate::host;
use crate::manifest::{Node, NodeIndex};
use crate::parse::{self, Loaded};
use crate::run::{NodeResult, RunResult, Status};
use crate::warehouse::Session;

impl Project {
    /// The SQL of the selected models, snapshots, analyses and tests. Nodes that the selectors name come before the
    /// tests that follow them. It connects only if a template asks the warehouse something, as
    /// `is_incremental()` does unless `incremental` is given.
    pub fn compile(&self, options: CompileOptions) -> Result<Vec<Compiled>> {
        let (run, nodes) = self.compile_nodes(&options, None)?;
        let results = run.results.into_iter().zip(&nodes);
        Ok(results
            .map(|(result, node)| Compiled::new(result, node))
            .collect())
    }

    pub(super) fn compile_nodes(
        &self,
        options: &CompileOptions,
        retry: Option<&Retry>,
    ) -> Result<(RunResult, Vec<Arc<Node>>)> {
        self.call(
            Intent::of(Verb::Compile, options),
            options.shared(),
            |call| {
                let started = Instant::now();
                let (call, loaded) = &self.prepare_with(call, &options.files)?;
                let past = self.past(options.state(), loaded);
                let applies =
                    |node: &Node| node.has_body() && Compiler::applies_to(node) && !node.is_empty();
                let mut selected = match (&options.inline, retry) {
                    (Some(_), _) => Vec::new(),
                    (None, Some(retry)) => retry.nodes(&loaded.manifest, applies),
                    (None, None) => {
                        named_first(options.selection().resolve(call, loaded, &past, applies)?)
                    }
                };
                let node = |&index: &NodeIndex| Arc::clone(&loaded.manifest.nodes[index]);
                let mut nodes: Vec<_> = selected.iter().map(node).collect();
                nodes.extend(
                    options
                        .inline
                        .iter()
                        .map(|template| inline(loaded, template)),
                );
                selected.sort_unstable();
                let scope = Scope {
                    work: Work::Compile(options.inline.as_deref()),
                    upstream: upstream(
                        call,
                        loaded,
                        &past,
                        options,
                        retry.is_none().then_some(&selected),
                    )?,
                    nodes: selected,
                };
                let mut compiler = self.compiler_for(call, loaded, scope)?;
                compiler.bindings.empty = options.empty;
                past.defer(&mut compiler, false)?;
                let results = compile_all(&compiler, &nodes, options.incremental)?;
                let seconds = started.elapsed().as_secs_f64();
                let run = RunResult::of(call.invocation.id.clone(), results, seconds);
                if options.write_artifacts {
                    let close = move || drop(compiler);
                    rayon::join(close, || self.artifacts(call, loaded).write_all(&run)).1?;
                }
                Ok((run, nodes))
            },
        )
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

/// `selected` is absent in a retry, which compiles only part of its selection.
fn upstream(
    call: &Call,
    loaded: &Loaded,
    past: &Past<'_>,
    options: &CompileOptions,
    selected: Option<&Vec<NodeIndex>>,
) -> Result<Option<Upstream>> {
    if !options.upstream_prod || options.inline.is_some() {
        return Ok(options.upstream_prod.then(Upstream::default));
    }
    let selection = options.selection();
    Ok(Some(Upstream {
        chosen: match selected {
            Some(selected) => selected.clone(),
            None => {
                selection
                    .resolve(call, loaded, past, Compiler::applies_to)?
                    .nodes
            }
        },
        excluded: selection.excluded(call, loaded, past)?,
        ..Upstream::default()
    }))
}

fn named_first(selection: Selection) -> Vec<NodeIndex> {
    let mut nodes = selection.nodes;
    nodes.sort_by_key(|index| selection.direct.binary_search(index).is_err());
    nodes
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
                span: crate::run::preview_span(&compiler.runtime, (node, session), is_incremental)?,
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
