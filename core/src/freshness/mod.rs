//! How old the newest row of each source is, and whether that is too old.

mod artifact;

use std::sync::Arc;
use std::time::Instant;

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use artifact::write_sources;

use crate::compile::Compiler;
use crate::context::{Invocation, Renderer};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{Freshness, HookTime, Kind, Node, Threshold, instant};
use crate::run::{self, Finding, Independent, RunResult, Status};
use crate::template::{self, Value};
use crate::warehouse::Session;

/// What became of a `source freshness`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FreshnessResult {
    /// A result for each source and project hook. A source has the status `warn` when it is older
    /// than its `warn_after`, `fail` when older than its `error_after`, and `error` when it could
    /// not be measured.
    pub run: RunResult,
    /// The sources that were measured.
    pub sources: Vec<SourceAge>,
}

/// The age of one source.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SourceAge {
    /// The source's `unique_id`.
    pub id: String,
    /// When its newest row was loaded. An empty table has no such time, and is too old.
    #[schemars(with = "Option<String>")]
    pub max_loaded_at: Option<Timestamp>,
    /// The time against which that was measured.
    #[schemars(with = "String")]
    pub snapshotted_at: Timestamp,
    /// The seconds between the two.
    pub age_seconds: Option<f64>,
}

pub(crate) fn check(work: &Independent<'_>, runs_hooks: bool) -> Result<FreshnessResult> {
    let (started, compiler) = (Instant::now(), work.compiler);
    let runtime = &compiler.runtime;
    let runs_hooks = runs_hooks && !runtime.selected.is_empty();
    let is_hook = |node: &&Arc<Node>| runs_hooks && matches!(node.kind, Kind::RunHook { .. });
    work.announce(runtime.manifest.nodes.iter().filter(is_hook).count());
    let hooks = |time| match runs_hooks {
        true => run::run_hooks(compiler, time, &[], work.emit),
        false => Vec::new(),
    };
    let mut results = hooks(HookTime::Before);
    let mut sources = Vec::new();
    for (result, age) in work.each(|node, session| measure(compiler, node, session))? {
        results.push(result);
        sources.extend(age);
    }
    results.extend(hooks(HookTime::After));
    let seconds = started.elapsed().as_secs_f64();
    let run = RunResult::of(runtime.invocation.id.clone(), results, seconds);
    Ok(FreshnessResult { run, sources })
}

fn measure(compiler: &Compiler, node: &Arc<Node>, session: &Arc<Session>) -> Finding<SourceAge> {
    let runtime = &compiler.runtime;
    let renderer = Renderer::for_execution(runtime, node, session, compiler.bindings.clone());
    let rule = node.config.freshness().ok_or_else(|| unmeasurable(node))?;
    let source = renderer.render_native("{{ this }}")?;
    let collected = match (rule.loaded_at_query, rule.loaded_at_field) {
        (Some(query), _) => {
            let query = renderer.render(query)?;
            renderer.call("collect_freshness_custom_sql", &[source, query.into()])?
        }
        (None, Some(field)) => renderer.call(
            "collect_freshness",
            &[source, field.into(), rule.filter.into()],
        )?,
        (None, None) => return Err(unmeasurable(node)),
    };
    let [max_loaded_at, their_clock] = times(&collected)?;
    let snapshotted_at = clock(&runtime.invocation, their_clock);
    let age = max_loaded_at.map(|loaded| snapshotted_at.duration_since(loaded));
    let status = match verdict(rule, age) {
        Status::Warn if runtime.invocation.warnings.is_error("LogFreshnessResult") => Status::Fail,
        status => status,
    };
    let message = match age {
        Some(age) => format!("{:#} old", SignedDuration::from_secs(age.as_secs().max(0))),
        None => "it has no rows".to_owned(),
    };
    let measured = SourceAge {
        id: node.id.to_string(),
        max_loaded_at,
        snapshotted_at,
        age_seconds: age.map(|age| age.as_secs_f64()),
    };
    Ok((status, message, measured))
}

/// A project's own macro may give the present in the zone of its timestamps. A clock that the
/// caller has set wins over that.
fn clock(invocation: &Invocation, theirs: Option<Timestamp>) -> Timestamp {
    match invocation.now == invocation.started_at {
        true => theirs.unwrap_or_else(|| invocation.clock()),
        false => invocation.now,
    }
}

fn verdict(rule: Freshness<'_>, age: Option<SignedDuration>) -> Status {
    let is_past = |limit: Threshold| age.is_none_or(|age| age > limit.duration());
    if rule.error_after.is_some_and(is_past) {
        Status::Fail
    } else if rule.warn_after.is_some_and(is_past) {
        Status::Warn
    } else {
        Status::Pass
    }
}

/// The one row of what the macro returned: a statement's result or, in older macros, its table.
fn times(collected: &Value) -> Result<[Option<Timestamp>; 2]> {
    let attribute = |value: &Value, name| value.get_attr(name).ok().filter(|it| !it.is_undefined());
    let items = |value: Value| -> Vec<Value> { value.try_iter().into_iter().flatten().collect() };
    let table = attribute(collected, "table").unwrap_or_else(|| collected.clone());
    let rows = attribute(&table, "rows").map(items).unwrap_or_default();
    match &rows.into_iter().map(items).collect::<Vec<_>>()[..] {
        [row] if row.len() == 2 => Ok([time(&row[0])?, time(&row[1])?]),
        _ => Err(Error::new(
            Code::TemplateError,
            "collect_freshness must return a result with one row and two columns",
        )),
    }
}

/// A time without a zone is in UTC.
fn time(cell: &Value) -> Result<Option<Timestamp>> {
    if cell.is_none() {
        return Ok(None);
    }
    let text = template::to_str(cell);
    // A number such as 20240101 would read as a date.
    let found = instant(&text).filter(|_| text.contains('-'));
    found.map(Some).ok_or_else(|| {
        Diagnostic::new(Code::InvalidConfig, format!("{text} is not a timestamp"))
            .with_hint("make loaded_at_field an expression that gives one")
            .into()
    })
}

fn unmeasurable(node: &Node) -> Error {
    let problem = Diagnostic::new(
        Code::InvalidConfig,
        "nothing says when its rows were loaded",
    );
    node.place(problem.with_hint("set loaded_at_field or loaded_at_query"))
        .into()
}
