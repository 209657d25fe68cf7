//! Replaces the rows of a span of event time.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::columns::Columns;
use super::follow::{self, Parents};
use super::guard;
use super::observe::Upkeep;
use super::remember::Edits;
use crate::context::{Runtime, TimeFilter, TimeSpan, on_the_clock};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{Lookback, Node};
use crate::plan::{self, Action, Cause, Decision, moment};
use crate::run::incremental;
use crate::run::job::{Done, Job};
use crate::state::{Cursor, Stores};
use crate::warehouse::{Column, Family, KeySet, Relation, RelationKind, Session, find_column};

/// The window of an ordinary run. `None` if the table has no time to look back from.
pub(super) fn usual(upkeep: &Upkeep<'_>) -> Result<Option<(TimeSpan, Decision)>> {
    let (task, now) = (upkeep.task, upkeep.standing().now);
    let previous_run = upkeep.record.as_ref().map_or(now, |it| it.run_at);
    let Some(mut span) = looking_back(task.node, task.session, previous_run)? else {
        return Ok(None);
    };
    let (mut cause, mut why) = (Cause::Routine, String::new());
    if let Some((rewritten, parent)) = follow::parents(upkeep)?.rewritten {
        let start = plan::window::whole_buckets(&task.node.lookback()?, rewritten).start;
        // Going over the whole table costs what a rebuild does.
        if start < span.start && (start.is_some() || guard::obstacle(task)?.is_none()) {
            span.start = start;
            (cause, why) = (
                Cause::ParentRewritten,
                format!(", because {parent} was rewritten"),
            );
        }
    }
    Ok(Some((span, replacing(span, cause, &why))))
}

pub(super) fn for_backfill(span: TimeSpan) -> (TimeSpan, Decision) {
    (span, replacing(span, Cause::Backfill, ", as a backfill"))
}

fn replacing(span: TimeSpan, cause: Cause, why: &str) -> Decision {
    let from = span
        .start
        .map_or("the earliest that the query returns".to_owned(), moment);
    let to = span
        .end
        .map(|end| format!(" to {}", moment(end)))
        .unwrap_or_default();
    let reason = format!("replaces the rows from {from}{to}{why}");
    Decision {
        since: span.start,
        ..Decision::new(Action::ReplaceWindow, cause, reason)
    }
}

/// Rows dated after the previous run say nothing of how far that run came.
fn looking_back(
    node: &Node,
    session: &Session,
    previous_run: Timestamp,
) -> Result<Option<TimeSpan>> {
    let (dialect, table) = (session.dialect(), &node.relation);
    // A mistake in these shows when, and if, the model calls `incremental_window`.
    let Ok((lookback, event_time)) = node.lookback().and_then(|it| Ok((it, node.event_time()?)))
    else {
        return Ok(None);
    };
    let stored = session.columns(table)?;
    let Some(column) = find_column(dialect, &stored, event_time).filter(|it| it.family().is_time())
    else {
        return Ok(None);
    };
    let (name, limit) = (
        dialect.quote(&column.name),
        dialect.timestamp_literal(previous_run),
    );
    let latest = session.row(&format!(
        "select max({name}) from {table} where {name} <= {limit}"
    ))?;
    Ok(latest.instant(0).map(|latest| TimeSpan {
        start: plan::window::lower_bound(&lookback, latest, column.family()),
        end: None,
    }))
}

/// The span that `compile` and `show` give a model. If `is_incremental` is forced, it looks back
/// from now and does not connect.
pub(crate) fn preview_span(
    runtime: &Runtime,
    (node, session): (&Arc<Node>, &Session),
    is_incremental: Option<bool>,
) -> Result<Option<TimeSpan>> {
    let invocation = &runtime.invocation;
    let is_whole =
        is_incremental == Some(false) || node.config.full_refresh(invocation.full_refresh);
    let Some(lookback) = node
        .lookback()
        .ok()
        .filter(|_| node.may_look_back() && !is_whole)
    else {
        return Ok(None);
    };
    if is_incremental.is_some() {
        let start = plan::window::look_back(&lookback, invocation.now);
        return Ok(Some(TimeSpan { start, end: None }));
    }
    if session.relation_kind(&node.relation)? != Some(RelationKind::Table) {
        return Ok(None);
    }
    let store = Stores::new(&runtime.environment)
        .find(session, &node.relation)
        .ok()
        .flatten();
    let record = store.and_then(|it| it.load(session, &node.relation).ok().flatten());
    looking_back(node, session, record.map_or(invocation.now, |it| it.run_at))
}

/// A mistake should show on the first build, and not a day later.
pub(super) fn check_event_time(job: &Job<'_>) -> Result<()> {
    let Some(all) = &job
        .session
        .try_columns(job.sql)?
        .filter(|_| job.node.may_look_back())
    else {
        return Ok(());
    };
    let returned = Columns {
        node: job.node,
        dialect: job.session.dialect(),
        owner: "the model",
        all,
    };
    returned
        .time("event_time", job.node.event_time()?)
        .map(drop)
}

pub(super) struct Replacement {
    pub(super) span: TimeSpan,
    /// The parents' cursors once it is written.
    pub(super) followed: BTreeMap<String, Cursor>,
    sql: String,
    filters: Vec<TimeFilter>,
    /// Absent where the model has no window of its own, and its output is filtered.
    lookback: Option<Lookback>,
}

impl Replacement {
    pub(super) fn new(
        upkeep: &Upkeep<'_>,
        job: &Job<'_>,
        (span, mut filters): (TimeSpan, Vec<TimeFilter>),
        parents: Parents,
    ) -> Result<Self> {
        let (mut sql, mut lookback) = (job.sql.to_owned(), None);
        if filters.is_empty() {
            let filter = TimeFilter {
                column: job.node.event_time()?.to_owned(),
                zone: TimeZone::UTC,
            };
            let condition = filter.condition(job.session.dialect(), span);
            sql = format!("select * from (\n{sql}\n) as model\nwhere {condition}");
            filters.push(filter);
        } else {
            plan::check_replaceable(job.node)?;
            lookback = Some(job.node.lookback()?);
        }
        let is_behind = parents
            .rewritten
            .is_some_and(|(rewritten, _)| span.hull(rewritten) != span);
        let seen = upkeep
            .record
            .as_ref()
            .filter(|_| is_behind && span.end.is_some());
        let followed = seen.map_or(parents.cursors, |it| it.parents.clone());
        Ok(Self {
            span,
            followed,
            sql,
            filters,
            lookback,
        })
    }

    pub(super) fn write(&self, job: &Job<'_>, edits: &Edits<'_>) -> Result<Done> {
        let (session, dialect) = (job.session, job.session.dialect());
        let new_rows = incremental::stage(&Job {
            sql: &self.sql,
            ..*job
        })?;
        let all = &session.columns(&new_rows)?;
        let returned = Columns {
            node: job.node,
            dialect,
            owner: "the model",
            all,
        };
        let column = returned.time("event_time", job.node.event_time()?)?;
        let mut replaced = vec![self.replaced(job, column, &new_rows)?];
        let key = job.node.config.unique_key();
        if !key.is_empty() {
            replaced
                .push(KeySet::of(session, &new_rows.to_string(), &key)?.contains(dialect, &key));
        }
        edits.replace(job, &replaced, &new_rows)
    }

    /// The condition that the stored rows of the span meet.
    fn replaced(&self, job: &Job<'_>, column: &Column, new_rows: &Relation) -> Result<String> {
        let dialect = job.session.dialect();
        let (time, literal) = (dialect.quote(&column.name), |it| {
            dialect.timestamp_literal(it)
        });
        let range = job
            .session
            .row(&format!("select min({time}), max({time}) from {new_rows}"))?;
        let (earliest, latest) = (range.instant(0), range.instant(1));
        let [start, end] =
            [self.span.start, self.span.end].map(|it| it.map(|it| self.readings(column, it)));
        let is_early = start
            .zip(earliest)
            .is_some_and(|([bound, _], earliest)| earliest < bound);
        let is_late = end
            .zip(latest)
            .is_some_and(|([_, bound], latest)| latest >= bound);
        if self.lookback.is_some() && (is_early || is_late) {
            return Err(self.cut(job));
        }
        let before_end = match (end, latest) {
            (None, _) => "true".to_owned(),
            (Some([bound, _]), Some(latest)) if latest >= bound => {
                format!("{time} <= (select max({time}) from {new_rows})")
            }
            (Some([bound, _]), _) => format!("{time} < {}", literal(bound)),
        };
        let from_start = self.lower_edge(job, &time, (start, earliest), &before_end)?;
        Ok(format!(
            "(({from_start}) and {before_end}) or {time} is null"
        ))
    }

    /// Stored rows from before the earliest that the query returns may be all that is left of a
    /// source's expired rows. They go only if the query is seen to reach further back than the span.
    fn lower_edge(
        &self,
        job: &Job<'_>,
        time: &str,
        (start, earliest): (Option<[Timestamp; 2]>, Option<Timestamp>),
        before_end: &str,
    ) -> Result<String> {
        let literal = |it| job.session.dialect().timestamp_literal(it);
        let returned = earliest.map_or("false".to_owned(), |it| {
            format!("{time} >= {}", literal(it))
        });
        let may_lose = job.task.run.maintenance.allow_row_loss;
        let Some([low, high]) = start else {
            return Ok(if may_lose {
                "true".to_owned()
            } else {
                returned
            });
        };
        let (table, inside) = (job.destination, format!("{time} >= {}", literal(low)));
        let has_unreturned = job.has_rows(&format!(
            "select 1 from {table} where {inside} and {before_end} and not ({returned})"
        ))?;
        let may_be_a_bucket = earliest.is_some_and(|it| it.as_microsecond() % 900_000_000 == 0);
        let mut before = None;
        if has_unreturned || (may_be_a_bucket && self.lookback.is_some()) {
            before = self.latest_before(job, time, self.just_before(), earliest)?;
        }
        if has_unreturned && before.is_none() {
            before = self.latest_before(job, time, None, earliest)?;
        }
        Ok(match before {
            Some(before) if has_unreturned => format!("{inside} and {time} > {}", literal(before)),
            None if may_lose => format!("{returned} or {time} >= {}", literal(high)),
            _ => returned,
        })
    }

    /// One bucket before the span's start, and no more than a day.
    fn just_before(&self) -> Option<Timestamp> {
        let start = self.span.start?;
        let bucket = self
            .lookback
            .as_ref()
            .and_then(|it| plan::window::step(it, start, -1));
        bucket.max(start.checked_sub(jiff::SignedDuration::from_hours(24)).ok())
    }

    /// The latest time that the query gives for inputs between `from` and the span's start. It
    /// fails if they also feed the `earliest` row of the span, which then holds only a part of them.
    fn latest_before(
        &self,
        job: &Job<'_>,
        time: &str,
        from: Option<Timestamp>,
        earliest: Option<Timestamp>,
    ) -> Result<Option<Timestamp>> {
        let dialect = job.session.dialect();
        let earlier = TimeSpan {
            start: from,
            end: self.span.start,
        };
        let moved = |sql: String, filter: &TimeFilter| {
            sql.replace(
                &filter.condition(dialect, self.span),
                &filter.condition(dialect, earlier),
            )
        };
        let sql = self.filters.iter().fold(self.sql.clone(), moved);
        if sql == self.sql {
            return Ok(None);
        }
        let edge = dialect.timestamp_literal(earliest.unwrap_or(Timestamp::MAX));
        let found = job.session.row(&format!(
            "select max(case when {time} < {edge} then {time} end), count(case when {time} = {edge} then 1 end)
from (\n{sql}\n) as earlier"
        ))?;
        match found.count(1) {
            0 => Ok(found.instant(0)),
            _ => Err(self.cut(job)),
        }
    }

    /// The least and the greatest value by which the column may mean an instant. A date is a day in
    /// the model's zone, and a time with no zone may be in that zone or in UTC.
    fn readings(&self, column: &Column, instant: Timestamp) -> [Timestamp; 2] {
        let local = self
            .lookback
            .as_ref()
            .map_or(instant, |it| on_the_clock(instant, &it.zone));
        match column.family() {
            Family::Date => [local, local],
            Family::Timestamp { zoned: false } => [instant.min(local), instant.max(local)],
            _ => [instant, instant],
        }
    }

    fn cut(&self, job: &Job<'_>) -> Error {
        let text = |key, default| job.node.config.text(key).unwrap_or(default);
        let message = format!(
            "the window's bound at {} cuts through the rows of one event_time, so a part would replace the whole (batch_size is {}, and time_zone is {})",
            self.span.start.map(moment).unwrap_or_default(),
            text("batch_size", "day"),
            text("time_zone", "UTC"),
        );
        let hint = "set batch_size and time_zone to those that the model groups by, and give incremental_window the column that event_time comes from";
        let problem = Diagnostic::new(Code::InvalidConfig, message).with_hint(hint);
        job.node.place_at_config("lookback_window", problem).into()
    }
}
