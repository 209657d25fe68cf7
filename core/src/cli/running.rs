//! The verbs that change or check the warehouse.

use super::Exit;
use super::arguments::{Cloning, Operation, Run, Select};
use super::progress::summary;
use super::session::{Call, Session, call_options, mapping};
use crate::diagnostic::Result;
use crate::project::{
    CloneOptions, FreshnessOptions, OperationOptions, Project, RetryOptions, RunOptions,
};
use crate::run::RunResult;

pub(super) fn execute(
    verb: fn(&Project, RunOptions) -> Result<RunResult>,
    flags: &Run,
    session: &Session,
) -> Result<Exit> {
    let selection = session.selection(&flags.select)?;
    let (common, variables) = (&session.flags, &session.variables);
    let call = session.call(true)?;
    let options = call_options!(
        call,
        selection,
        RunOptions {
            full_refresh: session.full_refresh(flags.full_refresh)?,
            fail_fast: variables.either("fail-fast", common.fail_fast, common.no_fail_fast)?,
            empty: session.empty(&flags.empty)?,
            store_failures: variables.is_on("store-failures", flags.store_failures, false)?,
            event_time_start: session.time(&flags.event_time_start, "event-time-start")?,
            event_time_end: session.time(&flags.event_time_end, "event-time-end")?,
            threads: session.threads(),
            write_artifacts: session.write_artifacts,
        }
    );
    finish(&call, verb(&call.project, options), session)
}

pub(super) fn clone(flags: &Cloning, session: &Session) -> Result<Exit> {
    let selection = session.selection(&flags.select)?;
    let call = session.call(true)?;
    let options = call_options!(
        call,
        selection,
        CloneOptions {
            full_refresh: session.full_refresh(flags.full_refresh)?,
            threads: session.threads(),
            write_artifacts: session.write_artifacts,
        }
    );
    finish(&call, call.project.clone_state(options), session)
}

/// The project is opened as the last command opened it, unless a flag says otherwise.
pub(super) fn retry(session: &Session) -> Result<Exit> {
    let (state, mut open) = (session.state()?.state, session.open_options()?);
    let last = Project::unloaded(session.folder()?, open.clone())?.last_run(state.as_deref())?;
    let recorded = |key: &str| last.args.get(key)?.as_str().map(String::from);
    open.target = session
        .flags
        .target
        .clone()
        .or(recorded("target"))
        .or(open.target);
    open.profile = session
        .flags
        .profile
        .clone()
        .or(recorded("profile"))
        .or(open.profile);
    let vars = std::mem::take(&mut open.vars);
    let recorded_vars = last.args.get("vars").and_then(|vars| vars.as_object());
    open.vars.extend(
        recorded_vars
            .cloned()
            .into_iter()
            .flatten()
            .chain(vars.clone()),
    );
    let call = session.call_with(open, true)?;
    let options = call_options!(
        call,
        RetryOptions {
            state,
            vars,
            threads: session.threads(),
            write_artifacts: session.write_artifacts,
        }
    );
    finish(&call, call.project.retry(options), session)
}

pub(super) fn freshness(flags: &Select, session: &Session) -> Result<Exit> {
    let selection = session.selection(flags)?;
    let call = session.call(true)?;
    let options = call_options!(
        call,
        selection,
        FreshnessOptions {
            threads: session.threads(),
            write_artifacts: session.write_artifacts,
        }
    );
    let checked = call.end(call.project.source_freshness(options))?;
    session
        .console
        .note(summary(&checked.run, &session.console));
    session.console.document(&checked);
    Ok(Exit::after(checked.run.success, checked.run.cancelled))
}

/// As in dbt, only what the macro logs is printed. Its value is in the JSON.
pub(super) fn operation(flags: Operation, session: &Session) -> Result<Exit> {
    let state = session.state()?;
    let call = session.call(false)?;
    let options = call_options!(
        call,
        OperationOptions {
            r#macro: flags.name,
            args: mapping("--args", flags.args.as_deref())?,
            state: state.state,
            defer: state.defer,
            defer_state: state.defer_state,
            favor_state: state.favor_state,
            write_artifacts: session.write_artifacts,
        }
    );
    let result = call.end(call.project.run_operation(options))?;
    result
        .error
        .iter()
        .for_each(|it| session.console.problem(it));
    session.console.document(&result);
    Ok(Exit::after(result.success, result.cancelled))
}

fn finish(call: &Call, outcome: Result<RunResult>, session: &Session) -> Result<Exit> {
    let result = call.end(outcome)?;
    session.console.note(summary(&result, &session.console));
    session.console.document(&result);
    Ok(Exit::after(result.success, result.cancelled))
}
