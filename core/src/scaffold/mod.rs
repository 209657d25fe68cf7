//! Writes the text of a base model for a table of events with a JSON payload.

mod fields;
mod files;
mod names;
mod roles;

use crate::diagnostic::Result;
use crate::warehouse::{Column, Session};

pub(crate) use files::{Files, Input, Place};
pub(crate) use names::snake_case;
pub(crate) use roles::Chosen;

/// What to make a model of.
pub(crate) struct Request<'a> {
    /// The new model's name.
    pub(crate) name: &'a str,
    /// What messages call the table.
    pub(crate) label: &'a str,
    /// What follows `from` to read it.
    pub(crate) rows: &'a str,
    pub(crate) input: Input,
    pub(crate) chosen: Chosen<'a>,
    /// How many of the latest payloads are read, and how many others.
    pub(crate) sample_size: u64,
}

pub(crate) struct Scaffold {
    pub(crate) files: Files,
    /// What was guessed, and what to look at.
    pub(crate) notes: Vec<String>,
}

pub(crate) fn base_event(session: &Session, request: &Request) -> Result<Scaffold> {
    let query = format!("select * from {}", request.rows);
    let columns: Vec<Column> = session.query_columns(&query)?;
    let mut notes = Vec::new();
    let roles = roles::find(session, request, &columns, &mut notes)?;
    let fields = fields::sample(session, request, &roles, &mut notes)?;
    let names = names::Names::new(session, &columns, &roles, &fields)?;
    let model = files::Model {
        request,
        columns: &columns,
        roles: &roles,
        fields: &fields,
        names: &names,
    };
    Ok(Scaffold {
        files: model.files(session.dialect()),
        notes,
    })
}
