//! The `columns` of a node.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};

use super::{EMPTY_LIST, EMPTY_MAP, List, NULL, entries, or};
use crate::manifest::{ColumnProperties, Node};

pub(super) struct Columns<'a>(pub(super) &'a Node);

impl Serialize for Columns<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let columns = self
            .0
            .properties
            .iter()
            .flat_map(|properties| &properties.columns);
        serializer.collect_map(columns.map(|column| (&column.name, Column(column))))
    }
}

struct Column<'a>(&'a ColumnProperties);

#[derive(Serialize)]
struct ColumnConfig<'a, M> {
    meta: M,
    tags: &'a [String],
}

impl Serialize for Column<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let column = self.0;
        let meta = or(column.meta.as_deref(), EMPTY_MAP);
        let mut map = serializer.serialize_map(None)?;
        entries! { map;
            "name" => column.name,
            "description" => column.description,
            "meta" => meta,
            "data_type" => column.data_type,
            "constraints" => List(column.constraints.iter().map(constraint)),
            "quote" => column.quote,
            "config" => ColumnConfig { meta: &meta, tags: &column.tags },
            "tags" => column.tags,
            "granularity" => NULL,
            "doc_blocks" => EMPTY_LIST,
        }
        map.end()
    }
}

/// A constraint with dbt's fields and no others, since readers of the manifest reject others.
fn constraint(written: &Json) -> Json {
    let field = |key: &str, default: Json| written.get(key).cloned().unwrap_or(default);
    json!({
        "type": written["type"],
        "name": written["name"],
        "expression": written["expression"],
        "warn_unenforced": field("warn_unenforced", true.into()),
        "warn_unsupported": field("warn_unsupported", true.into()),
        "to": written["to"],
        "to_columns": field("to_columns", json!([])),
    })
}
