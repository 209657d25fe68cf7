//! The schema and the rows of BigQuery's results.

use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::warehouse::cells::Page;
use crate::warehouse::hosting::cell_text;
use crate::warehouse::{Column, Family};

#[derive(Clone, Deserialize)]
pub(super) struct Field {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    mode: Option<String>,
    #[serde(default)]
    fields: Vec<Field>,
}

pub(super) fn family(column: &Column) -> Family {
    match column.data_type.to_uppercase().as_str() {
        "TIMESTAMP" => Family::Timestamp { zoned: true },
        "NUMERIC" => Family::Decimal(Some((38, 9))),
        _ => column.family(),
    }
}

impl Field {
    pub(super) fn column(&self) -> (Column, Family) {
        let column = Column {
            name: self.name.clone(),
            data_type: self.data_type(),
        };
        let family = family(&column);
        (column, family)
    }

    fn is_repeated(&self) -> bool {
        self.mode.as_deref() == Some("REPEATED")
    }

    /// The API has the names of legacy SQL.
    fn data_type(&self) -> String {
        let item = match self.kind.as_str() {
            "INTEGER" => "INT64".to_owned(),
            "FLOAT" => "FLOAT64".to_owned(),
            "BOOLEAN" => "BOOL".to_owned(),
            "RECORD" | "STRUCT" => {
                let fields = self
                    .fields
                    .iter()
                    .map(|it| format!("`{}` {}", it.name, it.data_type()));
                format!("STRUCT<{}>", fields.format(", "))
            }
            other => other.to_owned(),
        };
        if self.is_repeated() {
            format!("ARRAY<{item}>")
        } else {
            item
        }
    }

    /// Every value comes as `{"v": …}`, and every row and struct as `{"f": […]}`.
    fn value(&self, cell: &Json) -> Json {
        match &cell["v"] {
            Json::Array(items) => items.iter().map(|it| self.value(it)).collect(),
            Json::Object(_) => {
                let members = self.fields.iter().zip(members(&cell["v"]));
                Json::Object(
                    members
                        .map(|(field, it)| (field.name.clone(), field.value(it)))
                        .collect(),
                )
            }
            Json::String(text) if self.kind == "TIMESTAMP" => {
                let instant = text
                    .parse()
                    .ok()
                    .and_then(|it| Timestamp::from_microsecond(it).ok());
                // The last day of 9999, which often ends an open period, is past the library's range.
                instant
                    .map_or_else(|| late_instant(text), |it| it.to_string())
                    .into()
            }
            other => other.clone(),
        }
    }
}

fn late_instant(microseconds: &str) -> String {
    let time = microseconds
        .parse()
        .ok()
        .and_then(arrow_array::temporal_conversions::timestamp_us_to_datetime);
    time.map_or_else(|| microseconds.to_owned(), |it| it.to_string())
}

fn members(row: &Json) -> impl Iterator<Item = &Json> {
    row["f"].as_array().into_iter().flatten()
}

pub(super) fn rows(fields: &[Field], page: &Json) -> Page {
    let texts = |row| {
        fields
            .iter()
            .zip(members(row))
            .map(|(field, it)| cell_text(&field.value(it)))
            .collect()
    };
    page["rows"]
        .as_array()
        .into_iter()
        .flatten()
        .map(texts)
        .collect()
}
