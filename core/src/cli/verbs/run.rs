//! `build`, `run`, `seed`, `snapshot` and `test`.

use clap::Args;

use crate::cli::Exit;
use crate::cli::arguments::{Empty, Select};
use crate::cli::session::{Call, Session, call_options};
use crate::cli::summary::summary;
use crate::diagnostic::Result;
use crate::project::{Project, RunOptions};
use crate::run::RunResult;

pub(super) const EXAMPLES: &str = "\
Examples:
  weirline build -s orders+ --exclude tag:slow
  weirline build -t prod --due
  weirline build -t prod --full-refresh --vars '{days: 30}'";

#[derive(Debug, Args)]
pub(crate) struct Run {
    #[command(flatten)]
    select: Select,
    /// Rebuild incremental models and seeds from nothing
    #[arg(long, short)]
    full_refresh: bool,
    /// Only the nodes whose run_schedule has ticked since they were last built
    #[arg(long)]
    due: bool,
    /// With build: then sync the online models that have passed their tests
    #[arg(long)]
    sync: bool,
    /// Let a rebuild that weirline decides on lose history
    #[arg(long)]
    allow_row_loss: bool,
    /// Publish a table only if it passes its tests
    #[arg(long)]
    test_before_publish: bool,
    #[command(flatten)]
    empty: Empty,
    /// Read from production the parents that are not selected
    #[arg(long)]
    upstream_prod: bool,
    /// Keep the failing rows of tests in tables
    #[arg(long)]
    store_failures: bool,
    /// The first instant that microbatch models cover, in UTC
    #[arg(long, value_name = "TIME")]
    event_time_start: Option<String>,
    /// The first instant that they do not cover
    #[arg(long, value_name = "TIME")]
    event_time_end: Option<String>,
}

pub(super) fn execute(
    verb: fn(&Project, RunOptions) -> Result<RunResult>,
    flags: Run,
    session: &Session,
) -> Result<Exit> {
    let call = session.call(true)?;
    let options = options(&flags, &call, session)?;
    finish(&call, verb(&call.project, options), session)
}

pub(super) fn options(flags: &Run, call: &Call, session: &Session) -> Result<RunOptions> {
    let selection = session.selection(&flags.select)?;
    let (common, variables) = (&session.flags, &session.variables);
    Ok(call_options!(
        call,
        selection,
        RunOptions {
            full_refresh: session.full_refresh(flags.full_refresh)?,
            due: flags.due,
            sync: flags.sync,
            allow_row_loss: flags.allow_row_loss,
            test_before_publish: flags.test_before_publish,
            fail_fast: variables.either("fail-fast", common.fail_fast, common.no_fail_fast)?,
            empty: session.empty(&flags.empty)?,
            upstream_prod: flags.upstream_prod,
            store_failures: variables.is_on("store-failures", flags.store_failures, false)?,
            event_time_start: session.time(&flags.event_time_start, "event-time-start")?,
            event_time_end: session.time(&flags.event_time_end, "event-time-end")?,
            threads: session.threads(),
            write_artifacts: session.write_artifacts,
        }
    ))
}

pub(super) fn finish(call: &Call, outcome: Result<RunResult>, session: &Session) -> Result<Exit> {
    let result = call.end(outcome)?;
    session
        .console
        .note(summary(&result, &session.verb, &session.console));
    session.console.document(&result);
    Ok(Exit::after(result.success, result.cancelled))
}
