//! Finds which rows of one input are new to a model: from its log, or from when they arrived.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::follow;
use super::inputs::{Input, Listed};
use super::observe::Upkeep;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{Kind, Node};
use crate::plan::arrivals::{self, Arrived};
use crate::run::job::Job;
use crate::state::{self, Arrivals, Counter, Mark, Record, Regions, SMALL_TABLE, Tracked};

/// What has happened to an input since the model last read it.
pub(super) enum Change {
    Nothing,
    /// What follows `from` in a query of the rows that came or went, and since when.
    Rows(String, Option<Timestamp>),
    /// No keys can be named. The text completes a sentence about the input.
    Unknown(&'static str),
}

pub(super) struct Tracker<'a> {
    pub(super) upkeep: &'a Upkeep<'a>,
    pub(super) job: &'a Job<'a>,
    pub(super) input: &'a Input<'a>,
}

/// A listed input's rows, in sum.
struct Survey<'a> {
    /// SQL for when a row arrived.
    arrived_at: &'a str,
    rows: u64,
    has_nulls: bool,
    earliest: Option<Timestamp>,
    watermark: Timestamp,
}

impl Tracker<'_> {
    /// Gives the mark to store if the model now reads the input, and the change since `old`.
    pub(super) fn observe(&self, old: Option<&Tracked>) -> Result<(Tracked, Change)> {
        let (input, listed) = (self.input, self.input.listed.as_ref());
        let read_by = listed
            .iter()
            .flat_map(|it| it.key.iter().chain(&it.arrived_at));
        let definition = state::digest(read_by.chain([&input.relation]));
        let old = old
            .filter(|it| it.definition == definition)
            .map(|it| &it.mark);
        let arrived_at = listed.and_then(|it| it.arrived_at.as_deref());
        let survey = arrived_at.map(|it| self.survey(it)).transpose()?;
        let (mark, change) = match (listed.zip(input.log.as_ref()), &survey) {
            (Some((listed, record)), _) => self.logged(listed, record, (survey.as_ref(), old))?,
            (None, Some(survey)) if !survey.has_nulls => self.arrivals(survey, old)?,
            (None, Some(survey)) if !self.job.node.is_auto() => return Err(self.undated(survey)),
            (None, _) => self.whole(old)?,
        };
        let change = if old.is_some() {
            change
        } else {
            Change::Unknown("is read in a new way")
        };
        let earliest = survey.and_then(|it| it.earliest);
        Ok((
            Tracked {
                definition,
                earliest,
                losses: self.upkeep.record_of(input.node)?.map_or(0, |it| it.losses),
                mark,
            },
            change,
        ))
    }

    fn whole(&self, old: Option<&Mark>) -> Result<(Mark, Change)> {
        let (session, input) = (self.job.session, self.input);
        let counter = Counter::new(session.dialect(), input.rows.clone(), Some(&input.columns));
        let mark = Mark::Whole(counter.whole(session)?);
        let change = match (old == Some(&mark), self.job.node.is_auto()) {
            (true, _) => Change::Nothing,
            (_, true) => Change::Unknown("has changed, and does not say in which rows"),
            (_, false) => Change::Unknown("has changed, and is not in changes_from"),
        };
        Ok((mark, change))
    }

    fn logged(
        &self,
        listed: &Listed,
        record: &Record,
        (survey, old): (Option<&Survey<'_>>, Option<&Mark>),
    ) -> Result<(Mark, Change)> {
        let mark = Mark::Logged {
            cursor: record.cursor.clone(),
            columns: listed.key_columns.clone(),
        };
        let change = match (old, survey, &self.upkeep.store) {
            (Some(Mark::Arrivals(_)), Some(survey), _) => self.arrivals(survey, old)?.1,
            (Some(Mark::Logged { cursor, .. }), ..) if *cursor == record.cursor => Change::Nothing,
            (Some(Mark::Logged { cursor, columns }), _, Some(store))
                if record.has_log_since(cursor, columns) =>
            {
                let (dialect, table) = (self.job.session.dialect(), &self.input.node.relation);
                Change::Rows(store.changes(dialect, table, cursor.sequence), None)
            }
            (Some(Mark::Logged { cursor, .. }), ..)
                if cursor.generation == record.cursor.generation =>
            {
                Change::Unknown("has changed in ways that its log does not hold")
            }
            _ => Change::Unknown("was rebuilt"),
        };
        Ok((mark, change))
    }

    fn survey<'s>(&self, arrived_at: &'s str) -> Result<Survey<'s>> {
        let (job, dialect) = (self.job, self.job.session.dialect());
        let is_past = dialect.compare_time(arrived_at, "<=", job.compiler.runtime.invocation.now);
        let found = job.session.row(&format!(
            "select count(*), count({arrived_at}), min({arrived_at}),
    max(case when {is_past} then {arrived_at} end)
from {}",
            self.input.rows
        ))?;
        Ok(Survey {
            arrived_at,
            rows: found.count(0),
            has_nulls: found.count(0) != found.count(1),
            earliest: found.instant(2),
            watermark: found
                .instant(3)
                .unwrap_or_default()
                .max(Timestamp::UNIX_EPOCH),
        })
    }

    fn undated(&self, survey: &Survey<'_>) -> Error {
        let message = format!(
            "{} has rows whose {} is NULL",
            self.input.name(),
            survey.arrived_at
        );
        let hint = "changes are found by when rows arrived, so every row needs that time";
        let problem = Diagnostic::new(Code::InvalidData, message).with_hint(hint);
        self.job
            .node
            .place_at_config("changes_from", problem)
            .into()
    }

    fn arrivals(&self, survey: &Survey<'_>, old: Option<&Mark>) -> Result<(Mark, Change)> {
        let old = match old {
            Some(Mark::Arrivals(old)) => Some(old),
            _ => None,
        };
        let (session, dialect) = (self.job.session, self.job.session.dialect());
        let manifest = &self.job.compiler.runtime.manifest;
        let behind = follow::behind(manifest, &[self.input.index]).into_iter();
        let behind: Vec<&Node> = behind.map(|index| &*manifest.nodes[index]).collect();
        let tables = || behind.iter().filter(|it| !follow::is_transparent(it));
        // A source promises to only gain rows. What the project builds makes no such promise.
        let is_built = |it: &&Node| !matches!(it.kind, Kind::Source(_));
        let checks_values = survey.rows <= SMALL_TABLE || tables().any(is_built);
        let counter = Counter::new(
            dialect,
            self.input.rows.clone(),
            checks_values.then_some(&*self.input.columns),
        );

        let is = |sign, instant| dialect.compare_time(survey.arrived_at, sign, instant);
        let watermark = survey.watermark;
        let since = watermark
            .to_zoned_datetime(TimeZone::UTC)
            .checked_sub(self.job.node.arrival_lag()?);
        let since = since.map_or(watermark, |it| it.timestamp());
        let bounds = [(since, watermark)]
            .into_iter()
            .chain(old.map(|it| (it.since, it.watermark)));
        let regions = bounds.flat_map(|(since, watermark)| {
            [
                is("<", since),
                format!("{} and {}", is(">=", since), is("<=", watermark)),
                is(">", watermark),
            ]
        });
        let oldest = is("<=", survey.earliest.unwrap_or_default());
        let mut counted = counter
            .each(
                session,
                &[oldest].into_iter().chain(regions).collect::<Vec<_>>(),
            )?
            .into_iter();
        let oldest_rows = counted
            .next()
            .map(|it| it.rows)
            .filter(|_| !is_built(&&**self.input.node));
        let mut next =
            || -> Regions { std::array::from_fn(|_| counted.next().unwrap_or_default()) };
        let new = Arrivals {
            identity: self.identity(&behind)?,
            since,
            watermark,
            regions: next(),
            oldest_rows,
        };
        // A view may drop a row for a newer one, even over a source.
        let is_replaced = behind
            .iter()
            .any(|it| is_replaced(it) || follow::is_transparent(it));
        let arrived = old.map(|old| arrivals::compare(old, &new, &next(), is_replaced));
        let rows = |sign, from| {
            let condition = is(sign, from);
            Change::Rows(format!("{} where {condition}", self.input.rows), Some(from))
        };
        let change = match arrived.unwrap_or(Arrived::Unknown("was rebuilt")) {
            Arrived::Nothing => Change::Nothing,
            Arrived::After(from) => rows(">", from),
            Arrived::Since(from) => rows(">=", from),
            Arrived::Unknown(what) => Change::Unknown(what),
        };
        Ok((Mark::Arrivals(new), change))
    }

    /// Changes if a table or view that the rows come through is made anew. One that is replaced on
    /// every run is left out, since its rows are compared.
    fn identity(&self, behind: &[&Node]) -> Result<String> {
        let (session, mut parts) = (self.job.session, Vec::new());
        let is_known = self.input.is_direct() || self.input.node.is_ephemeral();
        for node in behind
            .iter()
            .filter(|it| is_known && it.has_relation() && !is_replaced(it))
        {
            if let Some(kind) = session.relation_kind(&node.relation)? {
                parts.extend(
                    session.with(|it| session.dialect().identity(it, &node.relation, kind))?,
                );
            }
            parts.extend(self.upkeep.record_of(node)?.map(|it| it.cursor.generation));
        }
        Ok(state::digest(parts))
    }
}

fn is_replaced(node: &Node) -> bool {
    let lasts =
        matches!(node.kind, Kind::Source(_)) || (node.is_maintained() && !node.is_blue_green());
    !lasts && !follow::is_transparent(node)
}
