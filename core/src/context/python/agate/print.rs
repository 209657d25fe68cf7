//! A table as text, which goes to the template's `print` or to a file.

use std::fs;

use bigdecimal::{BigDecimal, RoundingMode};
use minijinja::State;

use super::super::argument::{Argument, bind};
use super::super::class::{Class, Method, Outcome};
use super::super::decimal::Decimal;
use super::cell_type::{csvify, jsonify};
use super::{CellType, Cells, Table};
use crate::context::node::Context;
use crate::diagnostic::Error;
use crate::template::{self, Arguments, Value, fault};

const MORE: &str = "...";

pub(super) fn method(name: &str) -> Option<Method<Table>> {
    Some(match name {
        "print_table" => |table, state, arguments| print(state, as_grid(table, arguments)?),
        "print_csv" => |table, state, arguments| {
            let [delimiter] = bind(&arguments, "print_csv", ["delimiter"], 0)?;
            print(state, as_csv(table, &delimiter)?)
        },
        "print_json" => |table, state, arguments| {
            let layout = bind(&arguments, "print_json", ["key", "newline", "indent"], 0)?;
            print(state, as_json(table, layout)?)
        },
        "to_csv" => |table, state, arguments| {
            let [path, delimiter] = bind(&arguments, "to_csv", ["path", "delimiter"], 1)?;
            save(state, &path, as_csv(table, &delimiter)? + "\n")
        },
        "to_json" => |table, state, arguments| {
            let names = ["path", "key", "newline", "indent"];
            let [path, key, newline, indent] = bind(&arguments, "to_json", names, 1)?;
            let end = if newline.is_true() { "\n" } else { "" };
            save(state, &path, as_json(table, [key, newline, indent])? + end)
        },
        "print_structure" => |table, state, _| print(state, structure(table)),
        _ => return None,
    })
}

fn print(state: &mut State, text: String) -> Outcome {
    let print = template::globals(state).get_attr("print")?;
    print.call(state, &[text.into()])?;
    Ok(Value::from(()))
}

/// A relative path starts at the project's folder, since a host's working directory is its own.
fn save(state: &State, path: &Argument, text: String) -> Outcome {
    let context = Context::of(state)?;
    let Some(execution) = context.execution() else {
        return Ok(Value::from(()));
    };
    let file = execution.runtime.manifest.root.folder.join(path.text()?);
    let folder = file.parent().map_or(Ok(()), fs::create_dir_all);
    folder
        .and_then(|()| fs::write(&file, text))
        .map_err(|cause| template::raise(Error::io("write", &file, &cause)))?;
    Ok(Value::from(()))
}

/// One column of a printed table, with its heading first.
struct Strip {
    lines: Vec<String>,
    is_text: bool,
}

fn grid(strips: &[Strip], footer: Option<&str>) -> String {
    let longest = |strip: &Strip| strip.lines.iter().map(|it| it.chars().count()).max();
    let widths: Vec<usize> = strips.iter().filter_map(longest).collect();
    let line = |text: &dyn Fn(&Strip, usize) -> String| {
        let cells = strips.iter().zip(&widths).map(|(strip, &width)| {
            let text = text(strip, width);
            let padding = " ".repeat(width.saturating_sub(text.chars().count()));
            if strip.is_text {
                text + &padding
            } else {
                padding + &text
            }
        });
        format!("| {} |", cells.collect::<Vec<_>>().join(" | "))
    };
    let height = strips.first().map_or(1, |strip| strip.lines.len());
    let row = |index: usize| line(&|strip, _| strip.lines[index].clone());
    let mut lines: Vec<String> = (0..height).map(row).collect();
    lines.insert(1, line(&|_, width| "-".repeat(width)));
    lines.extend(footer.map(|footer| line(&|_, _| footer.to_owned())));
    lines.join("\n")
}

pub(super) fn structure(table: &Table) -> String {
    let strip = |heading: &str, lines: Vec<String>| Strip {
        lines: [vec![heading.to_owned()], lines].concat(),
        is_text: true,
    };
    let names = table.names.iter().map(Value::to_string).collect();
    let types = table.types.iter().map(|it| format!("{it:?}")).collect();
    grid(&[strip("column", names), strip("data_type", types)], None)
}

/// `None` lifts the limit.
fn limit(given: &Argument, default: usize) -> Outcome<usize> {
    given.integer_or(if given.is_given() {
        usize::MAX
    } else {
        default
    })
}

fn as_grid(table: &Table, arguments: Arguments) -> Outcome<String> {
    let names = [
        "max_rows",
        "max_columns",
        "output",
        "max_column_width",
        "locale",
        "max_precision",
    ];
    let [rows, columns, _, width, _, places] = bind(&arguments, "print_table", names, 0)?;
    let rows = &table.cells[..limit(&rows, 20)?.min(table.cells.len())];
    let columns = limit(&columns, 6)?.min(table.names.len());
    let (width, places) = (limit(&width, 20)?, limit(&places, 3)?);
    let strip = |index: usize| {
        let heading = table.names[index].to_string();
        let lines = std::iter::once(heading).chain(column_texts(rows, index, places));
        Strip {
            lines: lines.map(|line| shortened(line, width)).collect(),
            is_text: table.types[index] == CellType::Text,
        }
    };
    let mut strips: Vec<Strip> = (0..columns).map(strip).collect();
    if columns < table.names.len() {
        strips.push(Strip {
            lines: vec![MORE.to_owned(); rows.len() + 1],
            is_text: true,
        });
    }
    Ok(grid(
        &strips,
        (rows.len() < table.cells.len()).then_some(MORE),
    ))
}

fn shortened(text: String, width: usize) -> String {
    if text.chars().count() <= width {
        return text;
    }
    let kept = text.chars().take(width.saturating_sub(MORE.len()));
    kept.chain(MORE.chars()).collect()
}

/// The decimals of one column all show as many places as the longest needs.
fn column_texts(rows: &[Cells], index: usize, most_places: usize) -> Vec<String> {
    let number = |row: &Cells| Decimal::of(&row[index])?.finite().cloned();
    let needs = |number: BigDecimal| number.normalized().fractional_digit_count();
    let needed = rows.iter().filter_map(number).map(needs).max();
    let needed = usize::try_from(needed.unwrap_or(0)).unwrap_or(0);
    let cut = if needed > most_places { "…" } else { "" };
    let text = |row: &Cells| match number(row) {
        Some(number) => with_separators(&number, needed.min(most_places)) + cut,
        None if row[index].is_none() => String::new(),
        None => row[index].to_string(),
    };
    rows.iter().map(text).collect()
}

fn with_separators(number: &BigDecimal, places: usize) -> String {
    let rounded = number.with_scale_round(places as i64, RoundingMode::HalfEven);
    let mut text = rounded.to_plain_string();
    let first_digit = usize::from(text.starts_with('-'));
    let mut end = text.find('.').unwrap_or(text.len());
    while end > first_digit + 3 {
        end -= 3;
        text.insert(end, ',');
    }
    text
}

fn as_csv(table: &Table, delimiter: &Argument) -> Outcome<String> {
    let [delimiter] = *delimiter.some().map_or(Ok(","), Argument::text)?.as_bytes() else {
        return Err(delimiter.is_not("one character"));
    };
    let mut text = Vec::new();
    let mut writer = csv::WriterBuilder::new()
        .delimiter(delimiter)
        .from_writer(&mut text);
    for row in std::iter::once(&table.names).chain(&table.cells) {
        let cells: Vec<Value> = row.iter().map(csvify).collect();
        let written = writer.write_record(cells.iter().map(|it| it.as_str().unwrap_or_default()));
        written.map_err(|error| fault(format!("cannot write CSV: {error}")))?;
    }
    drop(writer);
    text.pop();
    Ok(String::from_utf8_lossy(&text).into_owned())
}

fn as_json(table: &Table, [key, newline, indent]: [Argument; 3]) -> Outcome<String> {
    let indent = indent.some().map(Argument::integer::<u8>).transpose()?;
    let dump = |value: Value| template::dumps(&value, false, indent.map(usize::from));
    let object =
        |row: &Cells| template::dict(table.names.iter().cloned().zip(row.iter().map(jsonify)));
    let objects = table.cells.iter().map(object);
    if newline.is_true() {
        return Ok(objects.map(dump).collect::<Outcome<Vec<_>>>()?.join("\n"));
    }
    let Some(key) = key.some() else {
        return dump(template::list(objects));
    };
    let column = table.position(&key.value())?;
    let keys = table.cells.iter().map(|row| row[column].to_string().into());
    let by_key = template::dict(keys.zip(objects));
    if by_key.len() != Some(table.cells.len()) {
        return Err(key.is_not("a column without repeated values"));
    }
    dump(by_key)
}
