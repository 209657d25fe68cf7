//! Text as rows of cells, for one delimiter.

use std::borrow::Cow;

use super::invalid;
use crate::diagnostic::Result;

/// Stands in for a delimiter that is not one byte. Decoding has refused any text that holds it.
const STAND_IN: &str = "\0";

/// A row that is not empty.
#[derive(Default)]
pub(super) struct Row {
    pub(super) cells: Vec<String>,
    /// Whether an empty row stands above it.
    pub(super) follows_gap: bool,
    /// How many rows of nothing but delimiters stand between it and the one before.
    pub(super) nulls_above: usize,
    pub(super) line: usize,
}

impl Row {
    pub(super) fn cell(&self, index: usize) -> &str {
        self.cells.get(index).map_or("", String::as_str)
    }

    pub(super) fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells
            .iter()
            .map(|cell| cell.trim())
            .filter(|cell| !cell.is_empty())
    }

    /// The number of cells up to the last that is filled.
    pub(super) fn extent(&self) -> usize {
        let last = self.cells.iter().rposition(|cell| !cell.trim().is_empty());
        last.map_or(0, |index| index + 1)
    }
}

/// Puts back the rows of nothing but delimiters, as rows of nulls.
pub(super) fn with_null_rows(rows: Vec<Row>) -> Vec<Row> {
    let with_those_above = |row: Row| {
        let line = row.line;
        let nulls = (0..row.nulls_above).map(move |_| Row {
            line,
            ..Row::default()
        });
        nulls.chain([row])
    };
    rows.into_iter().flat_map(with_those_above).collect()
}

/// The rows of `text`, whose lines end in a bare line feed.
pub(super) fn rows(text: &str, delimiter: char) -> Result<Vec<Row>> {
    let (source, byte) = match u8::try_from(delimiter) {
        Ok(byte) if byte.is_ascii() => (Cow::Borrowed(text), byte),
        _ => (Cow::Owned(text.replace(delimiter, STAND_IN)), 0),
    };
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(byte)
        .from_reader(source.as_bytes());
    let mut record = csv::StringRecord::new();
    let mut rows = Vec::new();
    let (mut start, mut breaks, mut follows_gap) = (0, 0, false);
    let mut nulls_above = 0;
    let hint = "close the quote, and write a quote inside a quoted cell as \"\"";
    while reader
        .read_record(&mut record)
        .map_err(|cause| invalid(cause.to_string(), hint))?
    {
        let end = reader.position().byte() as usize;
        let with_gap = source.get(start..end).unwrap_or_default();
        let raw = with_gap.trim_start_matches(['\n', '\r']);
        let gap = with_gap[..with_gap.len() - raw.len()].matches('\n').count();
        let Some(mut cells) = cells(&record, raw) else {
            let problem = invalid("a quoted cell does not end where it should", hint);
            return Err(problem.at_line(text, breaks + gap + 1).into());
        };
        for cell in cells.iter_mut().filter(|cell| cell.contains(STAND_IN)) {
            *cell = cell.replace(STAND_IN, &delimiter.to_string());
        }
        let row = Row {
            cells,
            follows_gap: follows_gap || gap > 0,
            nulls_above,
            line: breaks + gap + 1,
        };
        // Writers spell the null of a single column `""`, to tell it from an empty row.
        follows_gap = row.extent() == 0 && raw.trim_end() != "\"\"";
        if follows_gap {
            nulls_above += usize::from(row.cells.len() > 1);
        } else {
            nulls_above = 0;
            rows.push(row);
        }
        breaks += with_gap.matches('\n').count();
        start = end;
    }
    // A file that ends in such rows is a spreadsheet's export, where they only space the others.
    if nulls_above > 0 {
        rows.iter_mut().for_each(|row| row.nulls_above = 0);
    }
    Ok(rows)
}

/// Checks a record against its text. The csv crate accepts any quoting, and so would let one stray
/// quote swallow the rows below it. One space before a quote and any after it are padding.
fn cells(record: &csv::StringRecord, mut raw: &str) -> Option<Vec<String>> {
    let mut cells = Vec::with_capacity(record.len());
    for field in record {
        let (cell, length) = match raw.starts_with('"') {
            true => quoted(field, raw)?,
            false => (without_padded_quotes(field), field.len()),
        };
        cells.push(cell);
        raw = raw.get(length + 1..).unwrap_or_default();
    }
    Some(cells)
}

/// The cell that `raw` begins with, and the length of its text.
fn quoted(field: &str, raw: &str) -> Option<(String, usize)> {
    [field, field.trim_end_matches(' ')]
        .into_iter()
        .find_map(|cell| {
            let spelt = format!("\"{}\"", cell.replace('"', "\"\""));
            let length = spelt.len() + field.len() - cell.len();
            raw.starts_with(&spelt).then(|| (cell.to_owned(), length))
        })
}

fn without_padded_quotes(field: &str) -> String {
    let inside = field
        .strip_prefix(" \"")
        .and_then(|rest| rest.trim_end().strip_suffix('"'));
    inside.map_or_else(|| field.to_owned(), |cell| cell.replace("\"\"", "\""))
}
