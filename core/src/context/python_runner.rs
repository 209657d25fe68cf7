//! How a host that has Python runs Python models.

use std::fmt;
use std::path::Path;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::diagnostic::Result;
use crate::warehouse::Stop;

/// Runs the `model(dbt, session)` of Python models. The Python package provides one.
pub trait PythonRunner: fmt::Debug + Send + Sync {
    /// The rows that the model returns. An error's `line` is taken to be one of the model's file.
    ///
    /// Several threads may call this at once. It must return soon after
    /// [`PythonModel::check_cancelled`] begins to fail.
    fn run(&self, model: &PythonModel<'_>) -> Result<ArrowTable>;
}

/// Rows in memory.
#[derive(Debug, Clone)]
pub struct ArrowTable {
    /// The columns, which are known even if there is no batch.
    pub schema: SchemaRef,
    /// The rows.
    pub batches: Vec<RecordBatch>,
}

/// A table that a Python model reads.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum PythonInput {
    /// `dbt.ref(…)`.
    Ref {
        /// The package, if the call names one.
        package: Option<String>,
        /// The model, seed or snapshot.
        name: String,
        /// Its version, if the call names one.
        version: Option<Json>,
    },
    /// `dbt.source(…)`.
    Source {
        /// The source.
        source: String,
        /// Its table.
        table: String,
    },
    /// The model's own table, as its last run left it.
    This,
}

/// One Python model, about to run. It serializes to its public fields.
#[derive(Serialize)]
pub struct PythonModel<'a> {
    /// The root project's folder.
    pub folder: &'a Path,
    /// The model's file, from that folder.
    pub path: &'a str,
    /// The file's text.
    pub code: &'a str,
    /// What `dbt.config.get` reads.
    pub config: serde_json::Map<String, Json>,
    /// `dbt.this.database`.
    pub database: Option<&'a str>,
    /// `dbt.this.schema`.
    pub schema: &'a str,
    /// `dbt.this.identifier`.
    pub identifier: &'a str,
    /// `dbt.this` as SQL.
    pub relation: String,
    /// Whether its rows will be brought into a table that exists.
    pub is_incremental: bool,
    #[serde(skip)]
    pub(crate) reader: &'a dyn Fn(&PythonInput) -> Result<ArrowTable>,
    #[serde(skip)]
    pub(crate) stop: &'a Stop,
}

impl PythonModel<'_> {
    /// Fetches all the rows of an input from the warehouse.
    pub fn read(&self, input: &PythonInput) -> Result<ArrowTable> {
        (self.reader)(input)
    }

    /// Fails once the call has been cancelled, has run out of time, or its project is closing.
    pub fn check_cancelled(&self) -> Result<()> {
        self.stop.check()
    }
}
