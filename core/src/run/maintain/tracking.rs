//! Finds which rows of one input are new to a model: from its log, or from when they arrived.

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use super::columns::Columns;
use super::follow;
use super::inputs::Input;
use super::observe::Upkeep;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::{ChangesFrom, Kind, Node};
use crate::plan::arrivals::{self, Arrived};
use crate::run::job::Job;
use crate::state::{self, Arrivals, Counter, Mark, Record, Regions, SMALL_TABLE, Tracked};
use crate::warehouse::Column;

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
    pub(super) arrival_lag: Span,
}

/// A listed input's rows, in sum.
struct Survey {
    /// The column that says when a row arrived, as SQL.
    arrived_at: String,
    rows: u64,
    earliest: Option<Timestamp>,
    watermark: Timestamp,
}

impl Tracker<'_> {
    /// Gives the mark to store if the model now reads the input, and the change since `old`.
    pub(super) fn observe(&self, old: Option<&Tracked>) -> Result<(Tracked, Change)> {
        let (session, input) = (self.job.session, self.input);
        let listed = input
            .listed
            .iter()
            .flat_map(|it| it.key.iter().copied().chain([it.arrived_at]));
        let definition = state::digest(listed.chain([input.relation.as_str()]));
        let old = old
            .filter(|it| it.definition == definition)
            .map(|it| &it.mark);
        let query = format!("select * from {}", input.rows);
        let columns = session.with(|it| session.dialect().query_columns(it, &query))?;
        let (mark, earliest, change) = match input.listed {
            Some(listed) => self.listed(listed, &columns, old)?,
            None => {
                let counter = Counter::new(session.dialect(), input.rows.clone(), Some(&columns));
                let mark = Mark::Whole(counter.whole(session)?);
                let change = match old {
                    Some(old) if *old == mark => Change::Nothing,
                    _ => Change::Unknown("has changed, and is not in changes_from"),
                };
                (mark, None, change)
            }
        };
        let change = if old.is_some() {
            change
        } else {
            Change::Unknown("is read in a new way")
        };
        Ok((
            Tracked {
                definition,
                earliest,
                mark,
            },
            change,
        ))
    }

    fn listed(
        &self,
        listed: &ChangesFrom<'_>,
        columns: &[Column],
        old: Option<&Mark>,
    ) -> Result<(Mark, Option<Timestamp>, Change)> {
        let log = self.logging_record()?;
        let survey = self.survey(listed, columns, log.is_some())?;
        let key_columns = self.key_columns(listed, columns)?;
        let logged = log.as_ref().map(|record| Mark::Logged {
            cursor: record.cursor.clone(),
            columns: key_columns.clone(),
        });
        let (mark, change) = match (logged, old) {
            (Some(mark), Some(Mark::Arrivals(old))) => {
                (mark, self.arrivals(&survey, columns, Some(old))?.1)
            }
            (Some(mark), _) => (mark, self.logged_since(old, log.as_ref())),
            (None, Some(Mark::Arrivals(old))) => self.arrivals(&survey, columns, Some(old))?,
            (None, _) => self.arrivals(&survey, columns, None)?,
        };
        Ok((mark, survey.earliest, change))
    }

    /// The record of an input that logs its changes, unless something else has written to it.
    fn logging_record(&self) -> Result<Option<Record>> {
        let (session, table) = (self.job.session, &self.input.node.relation);
        let record = self.upkeep.record_of(self.input.node)?;
        match record.filter(|it| self.input.is_direct() && it.table.census.is_some()) {
            Some(record) if record.describes(session, table)? => Ok(Some(record)),
            _ => Ok(None),
        }
    }

    fn logged_since(&self, old: Option<&Mark>, record: Option<&Record>) -> Change {
        let (Some(Mark::Logged { cursor, columns }), Some(record), Some(store)) =
            (old, record, &self.upkeep.store)
        else {
            return Change::Unknown("was rebuilt");
        };
        let covers = |log: &state::Log| {
            log.after <= cursor.sequence && columns.iter().all(|it| log.columns.contains(it))
        };
        if cursor.generation != record.cursor.generation {
            Change::Unknown("was rebuilt")
        } else if *cursor == record.cursor {
            Change::Nothing
        } else if record.log.as_ref().is_some_and(covers) {
            let (dialect, table) = (self.job.session.dialect(), &self.input.node.relation);
            Change::Rows(store.changes(dialect, table, cursor.sequence), None)
        } else {
            Change::Unknown("has changed in ways that its log does not hold")
        }
    }

    fn columns<'c>(&'c self, owner: &'c str, all: &'c [Column]) -> Columns<'c> {
        Columns {
            node: self.job.node,
            dialect: self.job.session.dialect(),
            owner,
            all,
        }
    }

    /// The input's columns that its key is made of.
    fn key_columns(&self, listed: &ChangesFrom<'_>, all: &[Column]) -> Result<Vec<String>> {
        let is_word = |it: char| it.is_alphanumeric() || it == '_';
        let mut names = Vec::new();
        for part in &listed.key {
            let text = part.to_lowercase();
            let mentioned = all
                .iter()
                .filter(|it| text.contains(&it.name.to_lowercase()));
            let mentioned: Vec<&Column> = mentioned.collect();
            match part.chars().all(is_word) || mentioned.is_empty() {
                true => names.push(
                    self.columns(listed.input, all)
                        .named("changes_from", part)?,
                ),
                false => names.extend(mentioned),
            }
        }
        Ok(names.into_iter().map(|it| it.name.clone()).collect())
    }

    fn survey(&self, listed: &ChangesFrom<'_>, all: &[Column], is_logged: bool) -> Result<Survey> {
        let (job, dialect) = (self.job, self.job.session.dialect());
        let column = self
            .columns(listed.input, all)
            .time("changes_from", listed.arrived_at)?;
        let arrived_at = dialect.quote(&column.name);
        let now = dialect.timestamp_literal(job.compiler.runtime.invocation.now);
        let found = job.session.row(&format!(
            "select count(*), count({arrived_at}), min({arrived_at}),
    max(case when {arrived_at} <= {now} then {arrived_at} end)
from {}",
            self.input.rows
        ))?;
        if found.count(0) != found.count(1) && !is_logged {
            let message = format!("{} has rows whose '{}' is NULL", listed.input, column.name);
            let hint = "changes are found by when rows arrived, so every row needs that time";
            let problem = Diagnostic::new(Code::InvalidData, message).with_hint(hint);
            return Err(job.node.place_at_config("changes_from", problem).into());
        }
        Ok(Survey {
            arrived_at,
            rows: found.count(0),
            earliest: found.instant(2),
            watermark: found
                .instant(3)
                .unwrap_or(Timestamp::UNIX_EPOCH)
                .max(Timestamp::UNIX_EPOCH),
        })
    }

    fn arrivals(
        &self,
        survey: &Survey,
        columns: &[Column],
        old: Option<&Arrivals>,
    ) -> Result<(Mark, Change)> {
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
            checks_values.then_some(columns),
        );

        let (time, watermark) = (&survey.arrived_at, survey.watermark);
        let since = watermark
            .to_zoned_datetime(TimeZone::UTC)
            .checked_sub(self.arrival_lag);
        let since = since.map_or(watermark, |it| it.timestamp());
        let bounds = [(since, watermark)]
            .into_iter()
            .chain(old.map(|it| (it.since, it.watermark)));
        let regions = bounds.flat_map(|(since, watermark)| {
            let [since, watermark] = [since, watermark].map(|it| dialect.timestamp_literal(it));
            [
                format!("{time} < {since}"),
                format!("{time} >= {since} and {time} <= {watermark}"),
                format!("{time} > {watermark}"),
            ]
        });
        let mut counted = counter
            .each(session, &regions.collect::<Vec<_>>())?
            .into_iter();
        let mut next =
            || -> Regions { std::array::from_fn(|_| counted.next().unwrap_or_default()) };
        let new = Arrivals {
            identity: self.identity(&behind)?,
            since,
            watermark,
            regions: next(),
        };
        let is_replaced = tables().any(|it| is_replaced(it));
        let arrived = old.map(|old| arrivals::compare(old, &new, &next(), is_replaced));
        let rows = |sign, from| {
            let condition = format!("{time} {sign} {}", dialect.timestamp_literal(from));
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
