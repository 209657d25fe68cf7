//! An earlier manifest.json, dbt's or ours, to compare with and to defer to.

mod compare;
mod record;

use std::path::Path;

use foldhash::HashMap;
use serde::Deserialize;

use record::Record;

use super::Location;
use crate::diagnostic::{Code, Diagnostic, Error, Result};

/// The manifests of dbt 1.6 to 1.11.
const READABLE: [&str; 3] = [
    "/manifest/v10.json",
    "/manifest/v11.json",
    "/manifest/v12.json",
];

#[derive(Debug)]
pub(crate) struct State {
    records: HashMap<String, Record>,
    macros: HashMap<String, MacroRecord>,
}

#[derive(Debug, Deserialize)]
struct MacroRecord {
    macro_sql: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Document {
    metadata: Header,
    nodes: HashMap<String, Record>,
    sources: HashMap<String, Record>,
    exposures: HashMap<String, Record>,
    metrics: HashMap<String, Record>,
    semantic_models: HashMap<String, Record>,
    saved_queries: HashMap<String, Record>,
    unit_tests: HashMap<String, Record>,
    macros: HashMap<String, MacroRecord>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Header {
    dbt_schema_version: String,
}

impl State {
    /// `path` is a manifest.json, or the folder that holds one.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let path = match path.is_dir() {
            true => path.join("manifest.json"),
            false => path.to_owned(),
        };
        let text =
            std::fs::read_to_string(&path).map_err(|cause| Error::io("read", &path, &cause))?;
        let unreadable = |why: String| -> Error {
            let message = format!("this cannot serve as state: {why}");
            Diagnostic::new(Code::InvalidOption, message)
                .in_file(path.display().to_string())
                .with_hint("give a manifest.json written by weirline, or by dbt 1.6 or later")
                .into()
        };
        let document: Document =
            serde_json::from_str(&text).map_err(|cause| unreadable(cause.to_string()))?;
        let version = &document.metadata.dbt_schema_version;
        if !READABLE.iter().any(|ending| version.ends_with(ending)) {
            return Err(unreadable(format!("its schema version is '{version}'")));
        }
        let mut records = document.nodes;
        let others = [
            document.sources,
            document.exposures,
            document.metrics,
            document.semantic_models,
            document.saved_queries,
            document.unit_tests,
        ];
        records.extend(others.into_iter().flatten());
        records.retain(|_, record| record.config.enabled != Some(false));
        Ok(Self {
            records,
            macros: document.macros,
        })
    }

    /// The enabled nodes, in no order.
    pub(crate) fn ids(&self) -> impl Iterator<Item = &str> {
        self.records.keys().map(String::as_str)
    }

    pub(crate) fn contains(&self, id: &str) -> bool {
        self.records.contains_key(id)
    }

    /// Where the node was built. `None` if it stood for no table or view.
    pub(crate) fn relation(&self, id: &str) -> Option<Location> {
        let record = self.records.get(id)?;
        record.relation_name.as_ref()?;
        Some(Location {
            database: record.database.clone(),
            schema: record.schema.clone()?,
            alias: record.alias.clone().or_else(|| record.identifier.clone())?,
        })
    }

    /// `None` unless the command that wrote the manifest compiled the node.
    pub(crate) fn compiled_sql(&self, id: &str) -> Option<&str> {
        self.records.get(id)?.compiled_code.as_deref()
    }

    /// The rendered configs that decide how the node is built.
    pub(crate) fn main_configs(&self, id: &str) -> impl Iterator<Item = (&str, serde_json::Value)> {
        let record = self.records.get(id).into_iter();
        record.flat_map(|record| record.config.main())
    }

    pub(crate) fn parents(&self, id: &str) -> &[String] {
        let record = self.records.get(id);
        record.map_or(&[], |record| &record.depends_on.nodes)
    }
}
