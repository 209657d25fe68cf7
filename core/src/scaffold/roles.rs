//! Which columns hold an event's id, its time, its arrival and its payload.

use itertools::Itertools;

use super::Request;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::warehouse::{Column, Family, Session, find_column};

/// The columns that the caller names. The rest are guessed.
#[derive(Default)]
pub(crate) struct Chosen<'a> {
    pub(crate) id: Option<&'a str>,
    pub(crate) event_time: Option<&'a str>,
    pub(crate) arrived_at: Option<&'a str>,
    pub(crate) payload: Option<&'a str>,
    /// What the project's source says of arrivals. It may be an expression.
    pub(crate) loaded_at_field: Option<&'a str>,
}

/// It has at least one of the two times.
pub(super) struct Roles<'a> {
    pub(super) id: &'a Column,
    pub(super) event_time: Option<&'a Column>,
    pub(super) arrived_at: Option<&'a Column>,
    pub(super) payload: &'a Column,
}

struct Role {
    flag: &'static str,
    meaning: &'static str,
    /// The likeliest first. Underscores at the start of a column's name do not count.
    names: &'static str,
    fits: fn(&Column) -> bool,
}

const ID: Role = Role {
    flag: "--id",
    meaning: "each event's id",
    names: "event_id event_uuid message_id id uuid",
    fits: |it| !it.is_nested(),
};

const EVENT_TIME: Role = Role {
    flag: "--event-time",
    meaning: "the time when each event happened",
    names: "occurred_at event_time event_timestamp event_ts event_at happened_at timestamp created_at time ts",
    fits: |it| it.family().is_time(),
};

const ARRIVED_AT: Role = Role {
    flag: "--arrival-time",
    meaning: "the time when each row arrived",
    names: "loaded_at ingested_at inserted_at arrived_at synced_at fivetran_synced airbyte_extracted_at received_at",
    fits: |it| it.family().is_time(),
};

const PAYLOAD: Role = Role {
    flag: "--payload",
    meaning: "a JSON payload",
    names: "payload event_payload event_data data properties body event message",
    fits: |it| is_json(it) || matches!(it.family(), Family::Text(_)),
};

fn is_json(column: &Column) -> bool {
    column.is_nested() && !column.data_type.ends_with(']')
}

struct Finder<'a, 'b> {
    session: &'b Session,
    request: &'b Request<'b>,
    columns: &'a [Column],
}

pub(super) fn find<'a>(
    session: &Session,
    request: &Request,
    columns: &'a [Column],
    notes: &mut Vec<String>,
) -> Result<Roles<'a>> {
    let (chosen, dialect) = (&request.chosen, session.dialect());
    let finder = Finder {
        session,
        request,
        columns,
    };
    let declared = chosen.loaded_at_field;
    let declared = declared.filter(|it| find_column(dialect, columns, it).is_some());
    let arrived_at = finder.column(&ARRIVED_AT, chosen.arrived_at.or(declared))?;
    let other_time = |it: &Column| it.family().is_time() && Some(it) != arrived_at;
    let event_time = finder.column(&EVENT_TIME, chosen.event_time)?;
    let payload = finder.column(&PAYLOAD, chosen.payload)?;
    let payload = payload.or_else(|| finder.only(is_json));
    let id = finder.column(&ID, chosen.id)?;
    let roles = Roles {
        id: id.ok_or_else(|| finder.missing(&ID))?,
        event_time: event_time.or_else(|| finder.only(other_time)),
        arrived_at,
        payload: payload.ok_or_else(|| finder.missing(&PAYLOAD))?,
    };
    finder.settle(roles, notes)
}

impl<'a> Finder<'a, '_> {
    fn column(&self, role: &Role, chosen: Option<&str>) -> Result<Option<&'a Column>> {
        let Some(written) = chosen else {
            return Ok(role.names.split(' ').find_map(|name| {
                let is_named = |it: &&Column| super::snake_case(&it.name) == name;
                let mut named = self.columns.iter().filter(is_named);
                named.find(|it| (role.fits)(it))
            }));
        };
        let label = self.request.label;
        let Some(column) = find_column(self.session.dialect(), self.columns, written) else {
            let message = format!("{label} has no column '{written}'");
            let names = self.columns.iter().map(|it| it.name.as_str());
            let problem = Diagnostic::new(Code::InvalidOption, message);
            return Err(problem.with_near_match(written, names, &self.all()).into());
        };
        if (role.fits)(column) {
            return Ok(Some(column));
        }
        let (meaning, data_type) = (role.meaning, &column.data_type);
        let message = format!("'{written}' cannot hold {meaning}: it is {data_type}");
        Err(Error::new(Code::InvalidOption, message))
    }

    fn only(&self, fits: impl Fn(&Column) -> bool) -> Option<&'a Column> {
        self.columns.iter().filter(|it| fits(it)).exactly_one().ok()
    }

    fn all(&self) -> String {
        let names = self.columns.iter().map(|it| &it.name);
        format!("its columns are {}", names.format(", "))
    }

    fn missing(&self, role: &Role) -> Error {
        let (label, meaning) = (self.request.label, role.meaning);
        let message = format!("cannot tell which column of {label} holds {meaning}");
        let hint = format!("name it with {}; {}", role.flag, self.all());
        let problem = Diagnostic::new(Code::InvalidOption, message);
        problem.with_hint(hint).into()
    }

    /// Holds the roles against the rows, and says what follows from them.
    fn settle(&self, mut roles: Roles<'a>, notes: &mut Vec<String>) -> Result<Roles<'a>> {
        if self.has_nulls(roles.id)? {
            let (label, id) = (self.request.label, &roles.id.name);
            let message = format!("some rows of {label} have no {id}, so it cannot be their key");
            let problem = Diagnostic::new(Code::InvalidData, message);
            return Err(problem.with_hint("name another column with --id").into());
        }
        if let Some(arrived_at) = roles.arrived_at
            && self.has_nulls(arrived_at)?
        {
            let name = &arrived_at.name;
            notes.push(format!(
                "{name} has NULLs, so it cannot tell which rows are new"
            ));
            roles.arrived_at = None;
        }
        let (id, payload) = (&roles.id.name, &roles.payload.name);
        let time = roles
            .event_time
            .map(|it| format!(", its time is {}", it.name));
        let time = time.unwrap_or_default();
        notes.push(format!(
            "An event's id is {id}{time}, and its payload is {payload}"
        ));
        notes.push(match (roles.arrived_at, roles.event_time) {
            (Some(it), _) => format!("Each run takes the rows that are new by {}, however late they are", it.name),
            (None, Some(_)) => "Each run reads the last 3 days again, and misses events that arrive later than that: widen lookback_window, or give --arrival-time".to_owned(),
            (None, None) => return Err(self.missing(&EVENT_TIME)),
        });
        let configured = [Some(roles.id), roles.event_time, roles.arrived_at];
        let mut configured = configured.into_iter().flatten();
        // Configs and tests are split at commas, and rendered more than once.
        match configured.find(|it| it.name.contains([',', '{', '(', ')'])) {
            Some(odd) => Err(Error::new(
                Code::Unsupported,
                format!("a config cannot name the column '{}'", odd.name),
            )),
            None => Ok(roles),
        }
    }

    fn has_nulls(&self, column: &Column) -> Result<bool> {
        let (rows, name) = (
            self.request.rows,
            self.session.dialect().quote(&column.name),
        );
        let probe = format!("select 1 from {rows} where {name} is null limit 1");
        Ok(self.session.row(&probe)?.count(0) > 0)
    }
}
