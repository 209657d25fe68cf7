//! The `columns` of a node.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};

use super::{EMPTY_LIST, EMPTY_MAP, List, entries, or};
use crate::manifest::{ColumnProperties, Constraint, Node};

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
        let detail = |key: &str| column.details.as_ref()?.get(key);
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
            "granularity" => detail("granularity"),
            "doc_blocks" => or(detail("doc_blocks"), EMPTY_LIST),
        }
        for (key, value) in column.details.iter().flat_map(|details| details.iter()) {
            if !matches!(key.as_str(), "granularity" | "doc_blocks") {
                map.serialize_entry(key, value)?;
            }
        }
        map.end()
    }
}

pub(super) fn constraint(constraint: &Constraint) -> Json {
    json!({
        "type": constraint.kind,
        "name": constraint.name,
        "expression": constraint.expression,
        "warn_unenforced": constraint.warn_unenforced,
        "warn_unsupported": constraint.warn_unsupported,
        "to": constraint.to.as_ref().map(ToString::to_string),
        "to_columns": constraint.to_columns,
    })
}
