//! Where the table lies in a file: its delimiter, its header and its columns.

use std::collections::HashSet;

use super::records::{self, Row};
use super::{column, invalid};
use crate::diagnostic::{Diagnostic, Result, counted};

/// The delimiters that people use besides the comma. A sniffer would also split at spaces.
const OTHER_DELIMITERS: [char; 3] = [';', '\t', '|'];
const MOST_TITLE_ROWS: usize = 20;
const SAMPLE_CHARACTERS: usize = 1 << 14;

pub(super) struct Table {
    pub(super) delimiter: char,
    header: Row,
    pub(super) rows: Vec<Row>,
    has_title: bool,
}

/// A file that is a plain table under commas is never shown to the sniffer.
pub(super) fn table(text: &str, delimiter: Option<char>) -> Result<Table> {
    if let Some(delimiter) = delimiter.or(announced_delimiter(text)) {
        return Table::read(text, delimiter);
    }
    let with_commas = Table::read(text, ',');
    if with_commas.as_ref().is_ok_and(Table::is_plain) {
        return with_commas;
    }
    let first_line = text.lines().find(|line| !line.trim().is_empty());
    let first_line = first_line.unwrap_or_default();
    let in_first_line = OTHER_DELIMITERS
        .into_iter()
        .find(|c| first_line.contains(*c));
    let Some(other) = sniff(text).or(in_first_line) else {
        return with_commas;
    };
    match (Table::read(text, other), with_commas) {
        (Ok(table), _) if table.header.extent() > 1 => Ok(table),
        (Err(_), Ok(table)) if table.header.extent() > 1 || is_column_name(first_line) => Ok(table),
        (Err(error), Ok(_)) if !first_line.starts_with('"') && splits_most_lines(text, other) => {
            Err(error)
        }
        (Err(error), Err(_)) if splits_most_lines(text, other) => Err(error),
        (_, with_commas) => with_commas,
    }
}

fn splits_most_lines(text: &str, delimiter: char) -> bool {
    let lines = || text.lines().filter(|line| !line.trim().is_empty());
    2 * lines().filter(|line| line.contains(delimiter)).count() >= lines().count()
}

/// Excel's `sep=;` line.
fn announced_delimiter(text: &str) -> Option<char> {
    text.lines().next()?.strip_prefix("sep=")?.parse().ok()
}

fn sniff(text: &str) -> Option<char> {
    let sample: String = text.chars().take(SAMPLE_CHARACTERS).collect();
    if !sample.contains(OTHER_DELIMITERS) {
        return None;
    }
    // The sniffer uses rayon, whose global pool would hang in a forked child.
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .ok()?;
    let found = pool.install(|| csv_nose::Sniffer::new().sniff_bytes(sample.as_bytes()));
    let delimiter = char::from(found.ok()?.dialect.delimiter);
    OTHER_DELIMITERS.contains(&delimiter).then_some(delimiter)
}

impl Table {
    fn read(text: &str, delimiter: char) -> Result<Self> {
        let mut rows = records::rows(text, delimiter)?;
        if announced_delimiter(text).is_some() && !rows.is_empty() {
            rows.remove(0);
        }
        if rows.first().is_none_or(|row| row.extent() == 0) {
            return Err(invalid(
                "the seed has no header",
                "name its columns on the first line",
            )
            .into());
        }
        let title_rows = title_rows(&rows)
            .map_err(|other| title_or_header(other).at_line(text, rows[0].line))?;
        rows.drain(..title_rows);
        let table = Self {
            delimiter,
            header: rows.remove(0),
            rows,
            has_title: title_rows > 0,
        };
        table.check_widths(text)?;
        Ok(table)
    }

    fn is_plain(&self) -> bool {
        !self.has_title && self.header.extent() > 1
    }

    /// Delimiters at the end of a line, with nothing after them, do not count.
    fn check_widths(&self, text: &str) -> Result<()> {
        let (least, most) = (self.header.extent(), self.header.cells.len());
        let is_ragged = |row: &&Row| row.cells.len() < least || row.extent() > most;
        let Some(row) = self.rows.iter().find(is_ragged) else {
            return Ok(());
        };
        let found = row.cells.len();
        let cells = counted(found, "cell");
        let message = format!("this row has {cells}, but the header has {most}");
        let hint = match found > most {
            true => format!(
                "put double quotes around a cell that holds {:?}",
                self.delimiter
            ),
            false => "add the missing cells, even if they are empty, or remove the row".to_owned(),
        };
        Err(invalid(message, &hint).at_line(text, row.line).into())
    }

    /// The position and name of each column, except those with neither a name nor a value.
    /// As in dbt, an unnamed column takes its letter, and a repeated name a number.
    pub(super) fn columns(&self) -> Vec<(usize, String)> {
        let mut taken = HashSet::new();
        let mut columns = Vec::new();
        for (index, name) in self.header.cells.iter().enumerate() {
            let is_blank = |row: &Row| row.cell(index).trim().is_empty();
            let base = match is_blank(&self.header) {
                true if self.rows.iter().all(is_blank) => continue,
                true => char::from(b'a' + (index % 26) as u8)
                    .to_string()
                    .repeat(index / 26 + 1),
                false => name.clone(),
            };
            let mut name = base.clone();
            let mut number = 1;
            while !taken.insert(name.clone()) {
                number += 1;
                name = format!("{base}_{number}");
            }
            columns.push((index, name));
        }
        columns
    }
}

/// How many rows stand above the header. A row is dropped only on evidence that it is no header.
/// The error is the row that could be the header as well as the first.
fn title_rows(rows: &[Row]) -> Result<usize, &Row> {
    let first = &rows[0];
    let is_named = first.filled().all(is_column_name);
    let Some(start) = wider_header(rows) else {
        let is_alone = rows.iter().all(|row| row.extent() <= 1);
        let is_header = |row: &Row| row.follows_gap && is_column_name(row.cell(0));
        return match rows.get(1) {
            Some(next) if is_alone && !is_named && is_header(next) => Err(next),
            Some(next) if is_under_group_labels(first, next, &rows[2..]) => Err(next),
            _ => Ok(0),
        };
    };
    let header = &rows[start];
    if header.follows_gap || has_typed_column(header, &rows[start + 1..]) {
        return Ok(start);
    }
    match is_named {
        true => Ok(0),
        false if header.filled().all(is_column_name) => Ok(start),
        false => Err(header),
    }
}

/// A row of labels that is wider than all above it, and as wide as most below it. The rows above
/// have one cell each, or are set off by an empty row.
fn wider_header(rows: &[Row]) -> Option<usize> {
    let mut widest = rows[0].filled().count();
    // `,value` is how pandas heads a table with an index.
    if rows[0].extent() == rows[0].cells.len() && rows[0].extent() > widest {
        return None;
    }
    for (index, row) in rows.iter().enumerate().take(MOST_TITLE_ROWS).skip(1) {
        let width = row.filled().count();
        if width > widest
            && (widest == 1 || row.follows_gap)
            && is_header_of(row, &rows[index + 1..])
        {
            return Some(index);
        }
        widest = widest.max(width);
    }
    None
}

/// A spreadsheet's merged cells, each over several columns, leave a first row that is half empty.
fn is_under_group_labels(first: &Row, next: &Row, below: &[Row]) -> bool {
    2 * first.filled().count() <= next.filled().count()
        && first.filled().count() > 1
        && is_header_of(next, below)
        && has_typed_column(next, below)
}

fn is_header_of(row: &Row, below: &[Row]) -> bool {
    let alike = below
        .iter()
        .filter(|other| other.cells.len() >= row.extent());
    !below.is_empty() && !row.filled().any(column::is_typed) && 2 * alike.count() >= below.len()
}

fn has_typed_column(header: &Row, below: &[Row]) -> bool {
    (0..header.extent()).any(|index| {
        let cells = below.iter().map(|row| row.cell(index));
        let mut values = cells.filter_map(column::value).peekable();
        values.peek().is_some() && values.all(column::is_typed)
    })
}

/// Spelt as columns are and titles are not: `tags`, `TAGS` or `Order_Id`.
fn is_column_name(cell: &str) -> bool {
    let is_word = cell.chars().all(|c| c.is_alphanumeric() || c == '_');
    let is_one_case = !cell.contains(char::is_uppercase) || !cell.contains(char::is_lowercase);
    is_word && cell.starts_with(|c: char| !c.is_numeric()) && (is_one_case || cell.contains('_'))
}

fn title_or_header(other: &Row) -> Diagnostic {
    let message = format!(
        "cannot tell whether this is the header, or a title above a header on line {}",
        other.line
    );
    let hint = "remove a title; under a header, remove empty rows and put double quotes around \
                cells that hold a comma, semicolon or tab";
    invalid(message, hint)
}
