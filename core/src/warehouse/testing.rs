//! A real DuckDB in a scratch folder, for the tests of any module.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use arrow_cast::display::{ArrayFormatter, FormatOptions};
use serde_json::{Value, json};

use super::{Connection, Identifier, Relation, Schema, Site, Warehouse, rows_error};
use crate::diagnostic::{Result, Secrets};
use crate::host::Host;

/// A DuckDB target with these keys, for a project in `root`.
pub(crate) fn duckdb(root: &Path, mut keys: Value, secrets: &Arc<Secrets>) -> Result<Warehouse> {
    keys["type"] = json!("duckdb");
    let site = Site {
        root: root.to_owned(),
        host: Arc::new(Host::capture(&BTreeMap::new())),
        secrets: Arc::clone(secrets),
        drivers: Default::default(),
    };
    Warehouse::from_profile(keys.as_object().unwrap(), &site)
}

pub(crate) fn try_connect(root: &Path, keys: Value) -> Result<Box<dyn Connection>> {
    let warehouse = duckdb(root, keys, &Arc::default())?;
    warehouse.connector.connect(&|| false)
}

pub(crate) fn in_memory() -> Box<dyn Connection> {
    try_connect(Path::new("/"), json!({})).unwrap()
}

/// Each row as its values with `|` between them.
pub(crate) fn rows(connection: &mut dyn Connection, sql: &str) -> Vec<String> {
    let options = FormatOptions::new().with_null("NULL");
    let mut rows = Vec::new();
    for batch in connection.query(sql).unwrap() {
        let batch = batch.map_err(rows_error).unwrap();
        for row in 0..batch.num_rows() {
            let values = batch.columns().iter().map(|column| {
                let formatter = ArrayFormatter::try_new(column, &options).unwrap();
                formatter.value(row).to_string()
            });
            rows.push(values.collect::<Vec<_>>().join("|"));
        }
    }
    rows
}

pub(crate) fn relation(schema: &str, name: &str) -> Relation {
    let quoted = |name: &str| Identifier {
        name: name.to_owned(),
        quote: Some('"'),
    };
    Relation {
        schema: Some(Schema {
            database: Some(quoted("memory")),
            name: quoted(schema),
        }),
        name: quoted(name),
    }
}
