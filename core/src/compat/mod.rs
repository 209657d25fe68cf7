//! What would stop a project, or differ, if weirline ran it in dbt's place. Nothing is written, and
//! the warehouse is never reached.

mod behaviour;
mod findings;
mod graph;
mod sql;

use std::sync::Arc;

use rayon::prelude::*;

pub use findings::{CompatResult, Finding, FindingKind};

use crate::compile::Compiler;
use crate::context::{Bindings, Renderer, Runtime};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::state::State;
use crate::manifest::{Kind, Language, Materialization, Node, NodeIndex};
use crate::plan;
use crate::run;
use crate::warehouse::{Connection, Connector, Pool, Warehouse};
use behaviour::Tested;
use findings::Findings;

const NEEDS_WAREHOUSE: &str = "its template asks the warehouse, and compat sends no statement";

struct Unreachable;

impl Connector for Unreachable {
    fn connect(&self, _: &dyn Fn() -> bool) -> Result<Box<dyn Connection>> {
        Err(Error::new(Code::Connection, NEEDS_WAREHOUSE))
    }
}

/// The problems of a project that does not load.
pub(crate) fn unloadable(error: Error) -> CompatResult {
    let mut findings = Findings::default();
    error.into_iter().for_each(|it| findings.blocked_by(it));
    findings.into_result(0, 0)
}

/// Looks at the selected nodes. `is_whole` says that they are all that the project has.
pub(crate) fn check(
    mut compiler: Compiler,
    state: Option<&State>,
    is_whole: bool,
) -> Result<CompatResult> {
    disconnect(&mut compiler)?;
    let runtime = &compiler.runtime;
    let (manifest, environment) = (&runtime.manifest, &runtime.environment);
    let mut findings = Findings::default();
    let refused = environment.warehouse.connector.unsupported().cloned();
    refused
        .into_iter()
        .flatten()
        .for_each(|it| findings.blocked_by(it));

    let tested = Tested::of(manifest);
    for &index in &runtime.selected {
        examine(runtime, index, &tested, &mut findings);
        if let Some(state) = state {
            graph::compare_node(manifest, index, state, &mut findings);
        }
    }
    if let Some(state) = state.filter(|_| is_whole) {
        graph::find_missing(manifest, state, &mut findings);
    }

    let nodes = runtime.selected.iter().map(|&index| &manifest.nodes[index]);
    let with_sql: Vec<_> = nodes.filter(|node| has_sql(node)).collect();
    let rendered: Vec<_> = with_sql
        .par_iter()
        .map(|node| render(&compiler, node))
        .collect();
    runtime.invocation.stop.check()?;
    let mut compared = 0;
    for (node, forms) in with_sql.into_iter().zip(rendered) {
        compared += usize::from(judge(node, forms, state, &mut findings));
    }
    let mut result = findings.into_result(runtime.selected.len(), compared);
    result.mask(&environment.foundation.secrets);
    Ok(result)
}

/// What would stop the node, and where it would depart from dbt on purpose.
fn examine(runtime: &Runtime, index: NodeIndex, tested: &Tested, findings: &mut Findings) {
    let (manifest, dialect) = (&runtime.manifest, runtime.environment.dialect());
    let node = &manifest.nodes[index];
    let mut problems = plan::unsupported(node, &manifest.macros, &**dialect);
    let mut differences = behaviour::differences(manifest, index, tested);
    if node.language == Language::Python {
        let refusal = run::check_python(node, &runtime.invocation).err();
        problems.extend(refusal.into_iter().flatten());
    }
    if matches!(node.kind, Kind::Seed) {
        match behaviour::seed_difference(node) {
            Ok(difference) => differences.extend(difference),
            Err(error) => problems.extend(error),
        }
    }
    for problem in problems {
        findings.blocks(node, problem);
    }
    for difference in differences {
        findings.add(FindingKind::Behaviour, difference, node.id.as_str(), None);
    }
}

/// Even a `select` can write, and opening a DuckDB file creates it, so templates get no connection.
fn disconnect(compiler: &mut Compiler) -> Result<()> {
    let shared = || Error::new(Code::Internal, "the call's connections are already in use");
    let runtime = Arc::get_mut(&mut compiler.runtime).ok_or_else(shared)?;
    let warehouse = Warehouse {
        connector: Arc::new(Unreachable),
        ..Warehouse::clone(&runtime.environment.warehouse)
    };
    runtime.pool = Pool::new(
        Arc::new(warehouse),
        Arc::clone(&runtime.invocation.stop),
        None,
    );
    Ok(())
}

fn has_sql(node: &Node) -> bool {
    let is_query = node.has_body() && Compiler::applies_to(node) && !node.is_empty();
    is_query && node.language == Language::Sql
}

/// An incremental model has two forms, and dbt's manifest holds either.
fn render(compiler: &Compiler, node: &Arc<Node>) -> Vec<Result<String>> {
    let runtime = &compiler.runtime;
    let form = |is_incremental: bool| {
        runtime.invocation.stop.check()?;
        let bindings = Bindings {
            is_incremental: Some(is_incremental),
            ..Bindings::default()
        };
        runtime.pool.session(node.id.as_str(), |session| {
            let renderer = Renderer::for_execution(runtime, node, session, bindings);
            compiler.compile(&renderer, session)
        })
    };
    match node.config.materialized() {
        Materialization::Incremental => vec![form(false), form(true)],
        _ => vec![form(false)],
    }
}

/// Says whether the node's SQL was compared with dbt's.
fn judge(
    node: &Node,
    forms: Vec<Result<String>>,
    state: Option<&State>,
    findings: &mut Findings,
) -> bool {
    let id = node.id.as_str();
    let (mut ours, mut needs_warehouse) = (Vec::new(), false);
    for form in forms {
        match form {
            Ok(sql) => ours.push(sql),
            Err(error) if error.code() == Code::Connection => needs_warehouse = true,
            Err(error) => error
                .into_iter()
                .for_each(|it: Diagnostic| findings.blocks(node, it)),
        }
    }
    let state = state.filter(|state| state.contains(id) && !is_built_in_test(node));
    let theirs = state.and_then(|state| state.compiled_sql(id));
    let differences = theirs
        .iter()
        .flat_map(|theirs| ours.iter().map(|it| sql::difference(theirs, it)));
    let (kind, summary, detail) = match differences.min_by_key(|it| it.as_ref().map(String::len)) {
        Some(None) => return true,
        _ if needs_warehouse => (FindingKind::NotCompared, NEEDS_WAREHOUSE, None),
        Some(diff) => (FindingKind::Sql, "the compiled SQL differs", diff),
        None if state.is_some() && theirs.is_none() => {
            let why = "dbt's manifest has no SQL for it: write one with `dbt compile`";
            (FindingKind::NotCompared, why, None)
        }
        None => return false,
    };
    findings.add(kind, summary, id, detail);
    kind == FindingKind::Sql
}

/// These count the same rows in other words than dbt's.
fn is_built_in_test(node: &Node) -> bool {
    const BUILT_IN: [&str; 4] = ["unique", "not_null", "accepted_values", "relationships"];
    matches!(&node.kind, Kind::GenericTest(test)
        if BUILT_IN.contains(&test.name.as_str()) && test.namespace.as_deref().is_none_or(|it| it == "dbt"))
}
