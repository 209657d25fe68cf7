//! Runs a Python model through the host, and stages its rows for the usual steps.

use std::sync::Arc;

use serde_json::json;

use super::build;
use super::job::Job;
use crate::context::{ArrowTable, Invocation, PythonInput, PythonModel, PythonRunner, Renderer};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::{Language, Materialization, Node};
use crate::template;
use crate::warehouse::Fetched;

/// What will run the model, if it can be run.
pub(crate) fn check<'a>(node: &Node, invocation: &'a Invocation) -> Result<&'a dyn PythonRunner> {
    let refused = |message: &str, hint: &str| {
        let problem = Diagnostic::new(Code::Unsupported, message).with_hint(hint);
        node.place(problem).into()
    };
    let materialized = node.config.materialized();
    if matches!(
        materialized,
        Materialization::View | Materialization::Ephemeral | Materialization::MaterializedView
    ) {
        return Err(refused(
            "a Python model must be a table or an incremental model",
            "add dbt.config(materialized=\"table\")",
        ));
    }
    invocation.python.as_deref().ok_or_else(|| {
        refused(
            "this is a Python model, and this program has no Python to run it in",
            "use weirline's Python package or its command, or exclude config.language:python",
        )
    })
}

/// Lends `build` a job whose SQL gives the node's rows: for a Python model, from a temporary table.
pub(super) fn stage<T>(job: &Job<'_>, build: impl FnOnce(&Job<'_>) -> Result<T>) -> Result<T> {
    if job.node.language == Language::Sql {
        return build(job);
    }
    let ArrowTable { schema, batches } = run(job)?;
    let staged = job.session.temporary(job.destination)?;
    job.session
        .create_from(&staged, true, Fetched { schema, batches })?;
    let sql = &format!("select * from {staged}");
    let built = build(&Job { sql, ..*job })?;
    build::drop_table(job, &staged).map(|()| built)
}

fn run(job: &Job<'_>) -> Result<ArrowTable> {
    let (runtime, node) = (&job.compiler.runtime, job.node);
    let runner = check(node, &runtime.invocation)?;
    let config = node.config.entries();
    let model = PythonModel {
        folder: &runtime.manifest.root.folder,
        path: &node.origin.path,
        code: &node.origin.text,
        config: config.map(|(key, it)| (key.clone(), it.clone())).collect(),
        database: node.location.database.as_deref(),
        schema: &node.location.schema,
        identifier: &node.location.alias,
        relation: job.destination.to_string(),
        is_incremental: job.renderer.call("is_incremental", &[])?.is_true(),
        reader: &|input| read(job, input),
        stop: &runtime.invocation.stop,
    };
    let placed = |diagnostic: Diagnostic| match diagnostic.line {
        Some(line) => node.origin.place(diagnostic, line),
        None => diagnostic,
    };
    let rows = runner.run(&model).map_err(|error| error.map(placed));
    model.check_cancelled()?;
    rows
}

/// Compiles a query in the model's name, so that ephemeral parents, `--defer`, `--empty` and a
/// project's own `ref` work as they do for SQL.
fn read(job: &Job<'_>, input: &PythonInput) -> Result<ArrowTable> {
    let (call, names, keywords) = match input {
        PythonInput::Ref {
            package,
            name,
            version,
        } => {
            let names: Vec<_> = package.iter().chain([name]).collect();
            let keywords = version.as_ref().map_or(json!({}), |v| json!({ "v": v }));
            ("ref", json!(names), keywords)
        }
        PythonInput::Source { source, table } => ("source", json!([source, table]), json!({})),
        PythonInput::This => return fetch(job, &format!("select * from {}", job.destination)),
    };
    let node = Arc::new(Node {
        code: format!("select * from {{{{ {call}(*input_names, **input_keywords) }}}}").into(),
        language: Language::Sql,
        ..Node::clone(job.node)
    });
    let (compiler, session) = (job.compiler, job.session);
    let renderer =
        Renderer::for_execution(&compiler.runtime, &node, session, compiler.bindings.clone());
    renderer.define("input_names", template::from_json(&names));
    renderer.define("input_keywords", template::from_json(&keywords));
    fetch(job, &compiler.compile(&renderer, session)?)
}

fn fetch(job: &Job<'_>, sql: &str) -> Result<ArrowTable> {
    let fetched = job.session.fetch(sql)?;
    Ok(ArrowTable {
        schema: fetched.schema,
        batches: fetched.batches,
    })
}
