//! The rows that a unit test gives or expects: inline, in a fixture file, or those of a seed.

use std::sync::Arc;

use foldhash::HashMap;
use serde_json::{Value as Json, json};

use super::disk::decode;
use super::reader::Reader;
use super::scan::{File, Role, Snapshot};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{Fixture, Kind, Node, Origin, Settings};
use crate::yaml::Yaml;

pub(super) struct WrittenFixture {
    format: &'static str,
    rows: Json,
    file: Option<String>,
    pub(super) line: usize,
}

impl WrittenFixture {
    pub(super) fn read(reader: &mut Reader<'_>, entry: &Yaml) -> Self {
        let format = entry.get("format");
        let format = format.and_then(|_| reader.one_of(entry, "format", &["dict", "csv", "sql"]));
        Self {
            format: format.unwrap_or("dict"),
            rows: entry.get("rows").map(|rows| reader.json(rows)).into(),
            file: reader.text(entry, "fixture"),
            line: entry.line,
        }
    }

    /// As manifest.json has it. dbt puts a row without nulls first.
    pub(super) fn record(&self, fixture: &Fixture) -> Json {
        let rows = match fixture {
            Fixture::Sql(sql) => json!(sql),
            Fixture::Rows(rows) => {
                let mut rows = Vec::from_iter(rows);
                if let Some(whole) = rows.iter().position(|row| !row.values().any(Json::is_null)) {
                    rows.swap(0, whole);
                }
                json!(rows)
            }
        };
        json!({ "rows": rows, "format": self.format, "fixture": self.file })
    }
}

/// The files in each project's `fixtures` folders, by name.
pub(super) struct Fixtures<'a>(HashMap<&'a str, Vec<&'a Arc<File>>>);

impl<'a> Fixtures<'a> {
    pub(super) fn new(snapshot: &'a Snapshot) -> Self {
        let mut by_name: HashMap<&str, Vec<_>> = HashMap::default();
        for file in snapshot.files().filter(|file| file.role == Role::Fixture) {
            by_name.entry(file.stem()).or_default().push(file);
        }
        Self(by_name)
    }

    /// `test` is the unit test's entry, and `input` the node that the fixture stands for.
    pub(super) fn load(
        &self,
        written: &WrittenFixture,
        test: &Origin,
        input: Option<&Node>,
    ) -> Result<Fixture> {
        let place = |problem| Error::from(test.place(problem, written.line));
        let mistake = |message: String, hint: &str| {
            place(Diagnostic::new(Code::InvalidConfig, message).with_hint(hint))
        };
        let seed = input.filter(|node| matches!(node.kind, Kind::Seed));
        let text = match (written.format, &written.file, &written.rows, seed) {
            ("dict", None, Json::Null, Some(seed)) => return seed_rows(seed),
            ("dict", _, rows, _) => {
                return serde_json::from_value(rows.clone()).map(Fixture::Rows).map_err(|_| {
                    let hint = "for example: rows: [{id: 1}]; for text or a file, set `format` to csv or sql";
                    mistake("'rows' must be a list of mappings".to_owned(), hint)
                });
            }
            (_, Some(name), ..) => {
                &*self
                    .file(name, written.format, test)
                    .map_err(|it| place(*it))?
                    .origin
                    .text
            }
            (_, None, Json::String(text), _) => text,
            (format, ..) => {
                let message =
                    format!("the format {format} needs text under 'rows', or a 'fixture'");
                return Err(mistake(
                    message,
                    "write `rows: |` with the text indented below it",
                ));
            }
        };
        match written.format {
            "sql" => Ok(Fixture::Sql(text.trim().to_owned())),
            _ => csv_rows(text.trim(), b',')
                .map_err(|why| mistake(why, "put quotes around a cell that holds a comma")),
        }
    }

    fn file(&self, name: &str, format: &str, test: &Origin) -> Result<&File, Box<Diagnostic>> {
        let named = self.0.get(name).into_iter().flatten();
        let is_wanted = |file: &&&Arc<File>| {
            file.origin.package == test.package && file.origin.path.to_lowercase().ends_with(format)
        };
        let problem = match Vec::from_iter(named.filter(is_wanted))[..] {
            [file] => return Ok(file),
            [first, second, ..] => {
                let message = format!(
                    "the fixture '{name}' could be {} or {}",
                    first.origin.path, second.origin.path
                );
                Diagnostic::new(Code::DuplicateName, message).with_hint("rename one of them")
            }
            [] => Diagnostic::new(
                Code::UnknownReference,
                format!("there is no fixture file {name}.{format}"),
            )
            .with_near_match(
                name,
                self.0.keys().copied().filter(|it| *it != name),
                "put it in tests/fixtures",
            ),
        };
        Err(problem.into())
    }
}

fn seed_rows(seed: &Node) -> Result<Fixture> {
    let origin = &seed.origin;
    let bytes = origin.seed_bytes()?;
    let delimiter = seed
        .config
        .text("delimiter")
        .and_then(|it| it.bytes().next());
    csv_rows(&decode(&bytes, &origin.path)?, delimiter.unwrap_or(b',')).map_err(|why| {
        Diagnostic::new(Code::InvalidSeed, why)
            .in_file(&*origin.path)
            .into()
    })
}

/// A cell that is empty or left off is null.
fn csv_rows(text: &str, delimiter: u8) -> Result<Fixture, String> {
    let mut reader = csv::ReaderBuilder::new();
    let mut reader = reader
        .delimiter(delimiter)
        .flexible(true)
        .from_reader(text.as_bytes());
    let header = reader.headers().map_err(|cause| cause.to_string())?.clone();
    let mut rows = Vec::new();
    for record in reader.records() {
        let record = record.map_err(|cause| cause.to_string())?;
        if record.len() > header.len() {
            return Err(format!(
                "row {} of the CSV has more cells than its header",
                rows.len() + 1
            ));
        }
        let cell = |position| record.get(position).filter(|cell| !cell.is_empty());
        let cells = header.iter().enumerate();
        rows.push(Settings::from_iter(
            cells.map(|(at, name)| (name.to_owned(), cell(at).into())),
        ));
    }
    Ok(Fixture::Rows(rows))
}
