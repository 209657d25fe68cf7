//! `show`: a node's first rows.

use clap::Args;
use comfy_table::{Cell, CellAlignment, Table, presets};
use serde_json::Value as Json;

use super::compile::{Render, dbt_document};
use crate::cli::Exit;
use crate::cli::arguments::Format;
use crate::cli::session::{Session, call_options};
use crate::diagnostic::Result;
use crate::project::{Column, Preview, ShowOptions};

pub(super) const EXAMPLES: &str = "\
Examples:
  weirline show -s orders --limit 20
  weirline show --inline \"select count(*) from {{ ref('orders') }}\"";

/// The most characters of a value that the table shows. JSON has all of it.
const WIDEST_CELL: usize = 60;

#[derive(Debug, Args)]
pub(crate) struct Flags {
    #[command(flatten)]
    render: Render,
    /// The most rows to fetch, or -1 for all [default: 5]
    #[arg(long, value_name = "ROWS", allow_negative_numbers = true)]
    limit: Option<i64>,
}

pub(super) fn show(flags: Flags, session: &Session) -> Result<Exit> {
    let (limit, flags) = (flags.limit, flags.render);
    let selection = session.selection(&flags.select)?;
    let call = session.call(false)?;
    let options = call_options!(
        call,
        selection,
        ShowOptions {
            empty: session.empty(&flags.empty)?,
            upstream_prod: flags.upstream_prod,
            incremental: flags.incremental,
            full_refresh: session.full_refresh(flags.full_refresh)?,
            inline: flags.inline.clone(),
            limit,
        }
    );
    let preview = call.end(call.project.show(options))?;
    let console = &session.console;
    match flags.output {
        _ if console.is_json() => console.json(&preview),
        Format::Json => console.json(&dbt_document(
            &flags,
            &preview.name,
            "show",
            records(&preview),
        )),
        Format::Text => console.lines([table(&preview).to_string()]),
    }
    Ok(Exit::Success)
}

fn records(preview: &Preview) -> Json {
    let names = || preview.columns.iter().map(|column| column.name.clone());
    let record = |row: &Vec<Json>| names().zip(row.iter().cloned()).collect::<Json>();
    preview.rows.iter().map(record).collect()
}

fn table(preview: &Preview) -> Table {
    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN);
    table.set_header(preview.columns.iter().map(|column| one_line(&column.name)));
    let scales: Vec<usize> = preview.columns.iter().map(scale).collect();
    for row in &preview.rows {
        table.add_row(
            row.iter()
                .zip(&scales)
                .map(|(value, &scale)| cell(value, scale)),
        );
    }
    table
}

/// The digits after the point in a column of decimals, and 0 in any other.
fn scale(column: &Column) -> usize {
    let scale = |name: &str| {
        name.strip_suffix(')')?
            .split_once(',')?
            .1
            .trim()
            .parse()
            .ok()
    };
    column.data_type.as_deref().and_then(scale).unwrap_or(0)
}

/// Pads with zeros, since formatting a float to many places would invent digits.
fn padded(number: &serde_json::Number, scale: usize) -> String {
    let text = number.to_string();
    match text.split_once('.') {
        Some((whole, fraction)) if !fraction.contains('e') => {
            format!("{whole}.{fraction:0<scale$}")
        }
        _ => text,
    }
}

fn cell(value: &Json, scale: usize) -> Cell {
    match value {
        Json::Null => Cell::new("NULL"),
        Json::Number(number) => {
            Cell::new(padded(number, scale)).set_alignment(CellAlignment::Right)
        }
        Json::String(text) => Cell::new(one_line(text)),
        other => Cell::new(one_line(&other.to_string())),
    }
}

/// Control characters are spelled out, so that data cannot send commands to the terminal.
fn one_line(text: &str) -> String {
    let mut line = String::new();
    for (position, character) in text.chars().enumerate() {
        match character {
            _ if position == WIDEST_CELL => return line + "…",
            _ if character.is_control() => line.extend(character.escape_default()),
            _ => line.push(character),
        }
    }
    line
}
