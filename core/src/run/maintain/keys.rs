//! Replaces all rows of the keys whose inputs have changed.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::columns::Columns;
use super::inputs::{self, Input};
use super::observe::Upkeep;
use super::remember::Edits;
use super::tracking::{Change, Tracker};
use super::{episodes, guard};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::ChangedKeys;
use crate::plan::{Action, Cause, Decision, moment};
use crate::run::job::{Done, Job};
use crate::run::{build, incremental};
use crate::state::{Mark, Tracked};
use crate::warehouse::{KeySet, Relation};

type Marks = BTreeMap<String, Tracked>;

pub(super) struct Changes {
    pub(super) marks: Marks,
    /// Absent if nothing has changed.
    recomputed: Option<Recomputed>,
}

struct Recomputed {
    /// A temporary table.
    keys: Relation,
    /// The model's rows for those keys.
    sql: String,
    /// The condition that their stored rows meet.
    stored: String,
}

/// One input, as it is now.
struct Observed<'a> {
    input: Input<'a>,
    tracked: Tracked,
    change: Change,
}

pub(super) fn marks_for_full_build(upkeep: &Upkeep<'_>, job: &Job<'_>) -> Result<Marks> {
    let config = job.node.changed_keys()?;
    check_key(job, &config)?;
    let observed = observe(upkeep, job, &config)?;
    if job.task.guards_history {
        observed
            .iter()
            .try_for_each(|it| check_history(upkeep, job, it))?;
    }
    Ok(marks(&observed))
}

/// The inner error is the full build that is needed. Rows that `is_corrected` in place have left
/// no trace of their keys, except in a log.
pub(super) fn find(
    upkeep: &Upkeep<'_>,
    job: &Job<'_>,
    is_corrected: bool,
) -> Result<Result<(Decision, Changes), Decision>> {
    let config = job.node.changed_keys()?;
    check_key(job, &config)?;
    let observed = observe(upkeep, job, &config)?;
    for it in &observed {
        if let Some(whole) = obstacle(upkeep, job, it, is_corrected)? {
            return Ok(Err(whole));
        }
    }
    let (marks, mut recomputed) = (marks(&observed), None);
    let mut decision = Decision::new(Action::Nothing, Cause::NothingNew, "no input has changed");
    if let Some((keys, count)) = gather(job, &observed)? {
        let set = key_set(job, &keys, config.key.len())?;
        let stored = set.contains(job.session.dialect(), &config.key);
        let sql = format!("select * from (\n{}\n) as model\nwhere {stored}", job.sql);
        recomputed = Some(Recomputed { keys, sql, stored });
        decision = recomputing(count, &config, &observed);
    }
    Ok(Ok((decision, Changes { marks, recomputed })))
}

fn observe<'a>(
    upkeep: &Upkeep<'_>,
    job: &Job<'a>,
    config: &'a ChangedKeys<'a>,
) -> Result<Vec<Observed<'a>>> {
    let one = |input: Input<'a>| {
        let tracker = Tracker {
            upkeep,
            job,
            input: &input,
            arrival_lag: config.arrival_lag,
        };
        let (tracked, change) = tracker.observe(old_mark(upkeep, &input))?;
        Ok(Observed {
            input,
            tracked,
            change,
        })
    };
    inputs::of(job, config)?.into_iter().map(one).collect()
}

fn old_mark<'a>(upkeep: &'a Upkeep<'_>, input: &Input<'_>) -> Option<&'a Tracked> {
    upkeep.record.as_ref()?.inputs.get(input.node.id.as_str())
}

fn marks(observed: &[Observed<'_>]) -> Marks {
    let entry = |it: &Observed<'_>| (it.input.node.id.to_string(), it.tracked.clone());
    observed.iter().map(entry).collect()
}

fn check_key(job: &Job<'_>, config: &ChangedKeys<'_>) -> Result<()> {
    let Some(all) = &job.session.try_columns(job.sql)? else {
        return Ok(());
    };
    let returned = Columns {
        node: job.node,
        dialect: job.session.dialect(),
        owner: "the model",
        all,
    };
    config
        .key
        .iter()
        .try_for_each(|it| returned.named(config.key_config, it).map(drop))
}

fn obstacle(
    upkeep: &Upkeep<'_>,
    job: &Job<'_>,
    it: &Observed<'_>,
    is_corrected: bool,
) -> Result<Option<Decision>> {
    let (name, is_logged) = (
        it.input.name(),
        matches!(it.tracked.mark, Mark::Logged { .. }),
    );
    let whole = |cause, what: &str| Ok(Some(Decision::rebuild(cause, format!("{name} {what}"))));
    let is_exact = is_logged && !matches!(it.change, Change::Unknown(_));
    if !is_exact && !job.task.run.maintenance.allow_row_loss {
        check_history(upkeep, job, it)?;
    }
    let is_in_this_run = job.compiler.runtime.selected.contains(&it.input.index);
    match it.change {
        Change::Unknown(what) => whole(Cause::InputChanged, what),
        _ if is_corrected && it.input.listed.is_some() && !(is_logged && is_in_this_run) => whole(
            Cause::Backfill,
            "may have corrected rows, whose keys nothing has logged",
        ),
        _ => Ok(None),
    }
}

/// A key is recomputed from all of its rows, so an input that drops old ones would cut totals short.
fn check_history(upkeep: &Upkeep<'_>, job: &Job<'_>, it: &Observed<'_>) -> Result<()> {
    let old = old_mark(upkeep, &it.input).filter(|old| old.definition == it.tracked.definition);
    // Such an input's rows change their times, and it has a guard of its own.
    let old = old
        .filter(|_| !it.input.node.follows_keys())
        .and_then(|old| old.earliest);
    let Some(old) = old.filter(|old| it.tracked.earliest.is_none_or(|new| new > *old)) else {
        return Ok(());
    };
    let message = format!(
        "{} has lost its oldest rows, from {} on, and keys that are recomputed would lose them too",
        it.input.name(),
        moment(old)
    );
    let problem = Diagnostic::new(Code::RebuildRefused, message).with_hint(guard::WAYS_FORWARD);
    Err(job.node.place_at_config("changes_from", problem).into())
}

/// Puts the changed keys in a temporary table, and counts them. `None` if there are none.
fn gather(job: &Job<'_>, observed: &[Observed<'_>]) -> Result<Option<(Relation, u64)>> {
    let query = |it: &Observed<'_>| match (&it.change, it.input.listed) {
        (Change::Rows(rows, _), Some(listed)) => Some(format!(
            "select distinct {} from {rows}",
            KeySet::select_list(&listed.key)
        )),
        _ => None,
    };
    let query = observed.iter().filter_map(query).join("\nunion\n");
    if query.is_empty() {
        return Ok(None);
    }
    let (session, dialect) = (job.session, job.session.dialect());
    let keys = Relation {
        schema: None,
        ..build::scratch(job)
    };
    session.execute(&dialect.create_table_as(&keys, true, &query))?;
    let count = session
        .row(&format!("select count(*) from {keys}"))?
        .count(0);
    if count == 0 {
        return build::drop_table(job, &keys).map(|()| None);
    }
    if let Some(statement) = dialect.gather_statistics(&keys) {
        session.execute(&statement)?;
    }
    Ok(Some((keys, count)))
}

fn key_set(job: &Job<'_>, keys: &Relation, width: usize) -> Result<KeySet> {
    KeySet::of(
        job.session,
        &keys.to_string(),
        &(0..width).map(KeySet::part).collect_vec(),
    )
}

fn recomputing(count: u64, config: &ChangedKeys<'_>, observed: &[Observed<'_>]) -> Decision {
    let source = |it: &Observed<'_>| match it.change {
        Change::Rows(_, Some(since)) => {
            Some(format!("{} since {}", it.input.name(), moment(since)))
        }
        Change::Rows(_, None) => Some(it.input.name()),
        _ => None,
    };
    let sources = observed.iter().filter_map(source).join(" and in ");
    let reason = format!(
        "recomputes {count} {}, changed in {sources}",
        config.key.join(", ")
    );
    Decision {
        changed_keys: Some(count),
        ..Decision::new(Action::ReplaceKeys, Cause::Routine, reason)
    }
}

impl Changes {
    pub(super) fn write(&self, job: &Job<'_>, edits: &Edits<'_>) -> Result<Done> {
        let Some(Recomputed { keys, sql, stored }) = &self.recomputed else {
            return Ok(Done::built("up to date", Some(0)));
        };
        let sql = &episodes::over(job, sql)?;
        let new_rows = incremental::stage(&Job { sql, ..*job })?;
        episodes::check(job, &new_rows)?;
        edits.note_added(job, &new_rows)?;
        let done = incremental::replace(job, &new_rows, || edits.delete(job, stored))?;
        build::drop_table(job, keys)?;
        Ok(done)
    }
}
