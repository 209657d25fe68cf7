//! The `external` materialization: a model's rows to files, and the query that reads them back.

use std::path::Path;

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Map, Value as Json, json};

use super::dialect::DUCKDB;
use super::setup::literal;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::warehouse::connection::texts;
use crate::warehouse::{Column, Connection, Dialect, ExternalPlan, Relation};
use crate::yaml::text_of;

const COMPRESSIONS: [(&str, &str); 2] = [("gzip", "gz"), ("zstd", "zst")];
/// Options whose value is text, whether or not the project has quoted it.
const TEXT_OPTIONS: [&str; 7] = [
    "delimiter",
    "delim",
    "sep",
    "quote",
    "escape",
    "null",
    "nullstr",
];
/// What a reader of CSV cannot guess, each with its names among the options for writing.
const CSV_OPTIONS: [&[&str]; 6] = [
    &["delim", "delimiter", "sep"],
    &["nullstr", "null"],
    &["dateformat", "date_format"],
    &["timestampformat", "timestamp_format"],
    &["quote"],
    &["escape"],
];

/// Where and how one model is written.
pub(super) struct Files {
    location: String,
    format: String,
    /// The options of `copy`, as SQL, by lowercase name.
    options: IndexMap<String, String>,
    read_options: Map<String, Json>,
}

impl Files {
    pub(super) fn new(root: &str, model: &Relation, config: &Map<String, Json>) -> Result<Self> {
        let given = |key: &str| config.get(key).filter(|it| !it.is_null() && **it != false);
        if let Some(key) = ["plugin", "glue_register"]
            .into_iter()
            .find(|key| given(key).is_some())
        {
            let message = format!("'{key}' is not supported on an external model");
            return Err(Error::new(Code::Unsupported, message));
        }
        let options = mapping(config, "options")?.into_iter();
        let mut options: IndexMap<_, _> = options.map(|(name, it)| (name, text_of(&it))).collect();
        for key in ["format", "delimiter"] {
            options.extend(given(key).map(|value| (key.to_owned(), text_of(value))));
        }
        let location =
            given("location").map_or_else(|| default_location(root, model, &options), text_of);
        let format = settle_format(&location, &mut options)?;
        Ok(Self {
            read_options: mapping(config, &format!("{format}_read_options"))?,
            location,
            format,
            options,
        })
    }

    pub(super) fn plan(
        &self,
        connection: &mut dyn Connection,
        query: &str,
    ) -> Result<ExternalPlan> {
        let columns = DUCKDB.query_columns(connection, query)?;
        let first_row = texts::<1>(connection, &probe(query, 1))?;
        let read = format!("select * from {}", self.reader(&columns));
        let is_local_file = !self.is_folder() && super::paths::scheme(&self.location).is_none();
        let file = is_local_file.then(|| self.location.clone());
        if self.keeps_columns() || !first_row.is_empty() {
            return Ok(ExternalPlan {
                write: self.copy(query),
                read,
                file,
            });
        }
        // Files without rows would have no columns, so one row of NULLs is written and then hidden.
        let nulls =
            format!("select model.* from (select 1) left join (\n{query}\n) as model on false");
        Ok(ExternalPlan {
            write: self.copy(&nulls),
            file,
            read: without_nulls(&read, &columns),
        })
    }

    /// Only the files can say that the model had no rows: they hold one, all of NULLs.
    pub(super) fn read_back(&self, connection: &mut dyn Connection) -> Result<String> {
        let read = format!("select * from {}", self.reader(&[]));
        if self.keeps_columns() || texts::<1>(connection, &probe(&read, 2))?.len() != 1 {
            return Ok(read);
        }
        let columns = DUCKDB.query_columns(connection, &read)?;
        Ok(without_nulls(&read, &columns))
    }

    fn keeps_columns(&self) -> bool {
        self.format == "parquet" && !self.is_folder()
    }

    fn copy(&self, query: &str) -> String {
        let option = |(name, value): (&String, &String)| match name.as_str() {
            "partition_by" => format!("{name} ({})", self.partitions().join(", ")),
            name if TEXT_OPTIONS.contains(&name) => {
                format!("{name} {}", DUCKDB.string_literal(&unquoted(value)))
            }
            _ => format!("{name} {value}"),
        };
        let options = self.options.iter().map(option).join(", ");
        let location = DUCKDB.string_literal(&self.location);
        format!("copy (\n{query}\n) to {location} ({options})")
    }

    fn partitions(&self) -> Vec<&str> {
        let list = self.options.get("partition_by").into_iter();
        let names = list.flat_map(|list| list.trim_matches(['(', ')', '[', ']', ' ']).split(','));
        names.map(str::trim).collect()
    }

    fn switch(&self, name: &str) -> Option<bool> {
        let value = unquoted(self.options.get(name)?).to_lowercase();
        Some(!["false", "0", "f", "no", "n"].contains(&value.as_str()))
    }

    fn is_folder(&self) -> bool {
        let splitting = ["partition_by", "file_size_bytes", "row_groups_per_file"];
        self.switch("per_thread_output") == Some(true)
            || splitting
                .iter()
                .any(|name| self.options.contains_key(*name))
    }

    fn compression(&self) -> Option<String> {
        let named = self
            .options
            .get("compression")
            .filter(|_| self.format != "parquet");
        named.map(|name| unquoted(name).to_lowercase())
    }

    fn pattern(&self) -> String {
        if !self.is_folder() {
            return self.location.clone();
        }
        let extension = unquoted(self.options.get("file_extension").unwrap_or(&self.format));
        let levels = "/*".repeat(self.partitions().len() + 1);
        let pattern = format!(
            "{}{levels}.{}",
            self.location,
            extension.trim_start_matches('.')
        );
        let compression = self.compression();
        match COMPRESSIONS
            .iter()
            .find(|(name, _)| Some(*name) == compression.as_deref())
        {
            Some((_, suffix)) if !pattern.ends_with(suffix) => format!("{pattern}.{suffix}"),
            _ => pattern,
        }
    }

    fn reader(&self, columns: &[Column]) -> String {
        let mut options = self.read_options.clone();
        let mut suggest = |names: &[&str], value: Json| {
            if !names.iter().any(|name| options.contains_key(*name)) {
                options.insert(names[0].to_owned(), value);
            }
        };
        if let Some(compression) = self.compression() {
            suggest(&["compression"], json!(compression));
        }
        if self.format == "csv" {
            for names in CSV_OPTIONS {
                if let Some(value) = names.iter().find_map(|name| self.options.get(*name)) {
                    suggest(names, json!(unquoted(value)));
                }
            }
            let has_header = self.switch("header").unwrap_or(true);
            suggest(&["header"], json!(has_header));
            if !has_header && !columns.is_empty() {
                suggest(
                    &["names", "column_names", "columns"],
                    self.stored_names(columns),
                );
            }
        }
        let options = options
            .iter()
            .map(|(name, it)| format!(", {name} = {}", argument(it)));
        let pattern = DUCKDB.string_literal(&self.pattern());
        format!("read_{}({pattern}{})", self.format, options.format(""))
    }

    /// A partition's column is in the names of folders, and not in the files.
    fn stored_names(&self, columns: &[Column]) -> Json {
        let partitions = self.partitions();
        let is_stored = |name: &&str| {
            !partitions
                .iter()
                .any(|it| it.trim_matches('"').eq_ignore_ascii_case(name))
        };
        columns
            .iter()
            .map(|it| it.name.as_str())
            .filter(is_stored)
            .collect()
    }
}

fn probe(query: &str, rows: usize) -> String {
    format!("select 1 from (\n{query}\n) limit {rows}")
}

fn without_nulls(read: &str, columns: &[Column]) -> String {
    let has_value = |column: &Column| format!("{} is not null", DUCKDB.quote(&column.name));
    let condition = columns.iter().map(has_value).join(" or ");
    format!("{read} where {condition}")
}

fn mapping(config: &Map<String, Json>, key: &str) -> Result<Map<String, Json>> {
    match config.get(key) {
        None | Some(Json::Null) => Ok(Map::new()),
        Some(Json::Object(entries)) => Ok(entries
            .iter()
            .map(|(name, value)| (name.to_lowercase(), value.clone()))
            .collect()),
        Some(_) => Err(Error::new(
            Code::InvalidConfig,
            format!("'{key}' must be a mapping"),
        )),
    }
}

fn default_location(root: &str, model: &Relation, options: &IndexMap<String, String>) -> String {
    let stem = format!("{root}/{}", model.name.name);
    match (options.contains_key("partition_by"), options.get("format")) {
        (true, _) => stem,
        (false, Some(format)) => format!("{stem}.{}", unquoted(format)),
        (false, None) => format!("{stem}.parquet"),
    }
}

/// Takes the format and the compression from the location, where the options leave them out.
fn settle_format(location: &str, options: &mut IndexMap<String, String>) -> Result<String> {
    let lowercase = location.to_lowercase();
    let mut name = lowercase.as_str();
    for (compression, suffix) in COMPRESSIONS {
        if let Some(rest) = name.strip_suffix(&format!(".{suffix}")) {
            name = rest;
            options
                .entry("compression".to_owned())
                .or_insert(compression.to_owned());
        }
    }
    let format = match (options.get("format"), Path::new(name).extension()) {
        (Some(format), _) => unquoted(format).to_lowercase(),
        (None, Some(extension)) => extension.display().to_string(),
        (None, None) if options.contains_key("delimiter") => "csv".to_owned(),
        (None, None) => "parquet".to_owned(),
    };
    if !["parquet", "csv", "json"].contains(&format.as_str()) {
        let message = format!("an external model cannot have the format '{format}'");
        let problem = Diagnostic::new(Code::InvalidConfig, message);
        return Err(problem
            .with_hint("set 'format' to parquet, csv or json")
            .into());
    }
    options.insert("format".to_owned(), format.clone());
    Ok(format)
}

fn unquoted(value: &str) -> String {
    let inside = value
        .strip_prefix('\'')
        .and_then(|it| it.strip_suffix('\''));
    inside.map_or_else(|| value.to_owned(), |text| text.replace("''", "'"))
}

/// A reader takes its mappings as structs.
fn argument(value: &Json) -> String {
    match value {
        Json::Bool(_) | Json::Number(_) => value.to_string(),
        Json::Object(_) => literal(value).trim_start_matches("map ").to_owned(),
        _ => literal(value),
    }
}
