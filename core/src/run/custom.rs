//! Runs a materialization that the project or one of its packages defines.

use std::sync::mpsc;
use std::thread;

use serde_json::Value as Json;

use super::job::{self, Done, Job, Task};
use super::{Status, contract, data_test};
use crate::context::{Main, Materialized, NativeMaterializer};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{MacroDefinition, Macros, Materialization, Node};
use crate::plan::{self, Situation};
use crate::template::STACK_SIZE;

/// A template's call of a built-in materialization, and where its outcome goes.
type Request = (Materialization<'static>, String, mpsc::Sender<Result<Main>>);

/// The macro that builds the node, unless the engine does.
pub(super) fn find<'a>(node: &Node, macros: &'a Macros) -> Option<&'a MacroDefinition> {
    let found = macros.materialization(node.config.text("materialized")?)?;
    Some(found)
}

pub(super) fn run(
    task: &Task<'_>,
    definition: &MacroDefinition,
    situation: Situation,
) -> Result<Done> {
    if plan::guards_rows(task.node.config.materialized(), situation) {
        return Ok(Done::built("left as it was", None));
    }
    task.render(task.compiler.bindings.clone(), |job| {
        if !job.node.has_relation() {
            return build(job, definition);
        }
        let runtime = &job.compiler.runtime;
        let selected = (runtime.selected.iter()).map(|&it| &runtime.manifest.nodes[it].relation);
        (job.session).keeping_views(job.destination, selected, || build(job, definition))
    })
}

fn build(job: &Job<'_>, definition: &MacroDefinition) -> Result<Done> {
    contract::check(job)?;
    let Materialized { relations, main } = materialize(job, definition)?;
    let misbehaved = |what: &str, hint: &str| {
        let message = format!("the materialization {what}");
        let problem = Diagnostic::new(Code::TemplateError, message).with_hint(hint);
        Error::from(definition.origin.place(problem, definition.origin.line))
    };
    let main = main.ok_or_else(|| {
        let hint =
            "send the node's SQL in {% call statement('main') %}, or call noop_statement('main')";
        misbehaved("has no statement named 'main'", hint)
    })?;
    if job.node.is_test() {
        let verdict = main.verdict.ok_or_else(|| {
            let hint = "it must fetch one row of failures, should_warn and should_error";
            misbehaved("gave no verdict in its 'main' statement", hint)
        })?;
        return Ok(data_test::judge(job, verdict));
    }
    let relations = relations.ok_or_else(|| {
        let hint = "end it with {{ return({'relations': [this]}) }}";
        misbehaved("does not return the relations that it built", hint)
    })?;
    // Rolling back would report success for a relation that is not there.
    if !relations.is_empty() {
        job.session.commit()?;
    }
    for relation in &relations {
        let dialect = job.session.dialect();
        let kind = (job.session).with(|connection| dialect.relation_kind(connection, relation))?;
        if let Some(kind) = kind {
            job.session.pool().record(relation, kind);
        }
    }
    Ok(Done::built(&main.message, main.rows_affected))
}

/// A template can only be handed functions that borrow nothing, and a job is all borrowed. So the
/// template runs on a thread of its own, and this one serves its calls of the built-in ones.
fn materialize(job: &Job<'_>, definition: &MacroDefinition) -> Result<Materialized> {
    let (requests, received) = mpsc::channel::<Request>();
    let native: NativeMaterializer = Box::new(move |materialization, sql| {
        let (answer, answered) = mpsc::channel();
        // If the request is lost, so is `answer`, and receiving fails.
        drop(requests.send((materialization, sql, answer)));
        answered.recv().map_err(|_| broke_off())?
    });
    let renderer = job.renderer;
    thread::scope(|scope| {
        let name = thread::current().name().unwrap_or("MainThread").to_owned();
        let builder = thread::Builder::new().name(name).stack_size(STACK_SIZE);
        let template = builder
            .spawn_scoped(scope, move || renderer.materialize(definition, native))
            .map_err(|cause| Error::new(Code::Io, format!("cannot start a thread: {cause}")))?;
        for (materialization, sql, answer) in received {
            let job = Job { sql: &sql, ..*job };
            drop(answer.send(built_in(&job, materialization)));
        }
        template.join().map_err(|_| broke_off())?
    })
}

fn broke_off() -> Error {
    Error::new(Code::Internal, "the materialization broke off")
}

fn built_in(job: &Job<'_>, materialization: Materialization<'_>) -> Result<Main> {
    let done = job::native_as(job, materialization)?;
    let verdict = |failures: i64| -> [Json; 3] {
        let (should_warn, should_error) =
            (done.status != Status::Pass, done.status == Status::Fail);
        [failures.into(), should_warn.into(), should_error.into()]
    };
    Ok(Main {
        verdict: done.failures.map(verdict),
        rows_affected: done.rows_affected,
        message: done.message,
    })
}
