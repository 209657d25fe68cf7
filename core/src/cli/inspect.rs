//! `compile` and `show`: a node's SQL, and its first rows.

use comfy_table::{Cell, CellAlignment, Table, presets};
use serde_json::{Value as Json, json};

use super::Exit;
use super::arguments::{Format, Render};
use super::console::counted;
use super::session::{Session, call_options};
use crate::diagnostic::Result;
use crate::project::{Column, CompileOptions, Compiled, Preview, ShowOptions};

/// The most characters of a value that the table shows. JSON has all of it.
const WIDEST_CELL: usize = 60;

pub(super) fn compile(flags: Render, session: &Session) -> Result<Exit> {
    let selection = session.selection(&flags.select)?;
    let call = session.call(false)?;
    let options = call_options!(
        call,
        selection,
        CompileOptions {
            empty: session.empty(&flags.empty)?,
            incremental: flags.incremental,
            full_refresh: session.full_refresh(flags.full_refresh)?,
            inline: flags.inline.clone(),
            write_artifacts: session.write_artifacts,
        }
    );
    let compiled = std::mem::ManuallyDrop::new(call.end(call.project.compile(options))?);
    let console = &session.console;
    if console.is_json() {
        console.json(&*compiled);
        return Ok(Exit::Success);
    }
    let is_wanted =
        |node: &&Compiled| flags.inline.is_some() || is_named(node, selection.select.as_slice());
    let wanted: Vec<&Compiled> = compiled.iter().filter(is_wanted).collect();
    match wanted[..] {
        [] => console.note(format!("Compiled {}", counted(compiled.len(), "node"))),
        _ if flags.output == Format::Json => {
            for node in wanted {
                console.json(&dbt_document(
                    &flags,
                    &node.name,
                    "compiled",
                    json!(node.sql),
                ));
            }
        }
        [node] => console.lines([node.sql.trim().to_owned()]),
        _ => console.lines(
            wanted
                .iter()
                .map(|node| format!("-- {}\n{}\n", node.id, node.sql.trim())),
        ),
    }
    Ok(Exit::Success)
}

/// Whether a selector gives the node's name or its own file, with or without graph operators.
fn is_named(node: &Compiled, selectors: &[String]) -> bool {
    let words = selectors
        .iter()
        .flat_map(|text| text.split([' ', ',', '+', '@', ':']));
    let mut names = words.filter_map(|word| {
        word.trim_end_matches(".sql")
            .rsplit(['/', '.'])
            .next()
            .zip(Some(word))
    });
    names.any(|(last_part, word)| [last_part, word].contains(&node.name.as_str()))
}

pub(super) fn show(flags: Render, limit: Option<i64>, session: &Session) -> Result<Exit> {
    let selection = session.selection(&flags.select)?;
    let call = session.call(false)?;
    let options = call_options!(
        call,
        selection,
        ShowOptions {
            empty: session.empty(&flags.empty)?,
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

/// What dbt prints for `--output json`.
fn dbt_document(flags: &Render, name: &str, key: &str, value: Json) -> Json {
    match flags.inline {
        Some(_) => json!({ key: value }),
        None => json!({ "node": name, key: value }),
    }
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
