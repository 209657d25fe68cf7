//! What a host program brings in place of a profile's own way to connect.

use std::fmt;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch};
use arrow_array::{RecordBatchIterator, RecordBatchOptions, StringArray};
use arrow_schema::{Field, Schema};
use serde_json::{Value as Json, json};

use super::keys::Object;
use super::reach::Database;
use super::{Connection, Connector, Dialect, Flavour, Rows, Site, Warehouse, rows_error};
use crate::diagnostic::Result;

type Connect = Arc<dyn Fn(Flavour) -> Result<Box<dyn Connection>> + Send + Sync>;
type Credentials = Arc<dyn Fn() -> Result<Object> + Send + Sync>;

/// A host's own connections, credentials or dialect. Each is called from weirline's threads.
#[derive(Clone, Default)]
pub struct Hosting {
    pub(super) connect: Option<Connect>,
    credentials: Option<Credentials>,
    dialect: Option<Arc<dyn Dialect>>,
}

impl Hosting {
    /// Gets each connection from `connect`, and drops it when its node has ended.
    pub fn connect(
        mut self,
        connect: impl Fn() -> Result<Box<dyn Connection>> + Send + Sync + 'static,
    ) -> Self {
        self.connect = Some(Arc::new(move |_| connect()));
        self
    }

    /// Asks before each node for keys of the profile, such as `token`, to lay over the others.
    pub fn credentials(
        mut self,
        give: impl Fn() -> Result<Object> + Send + Sync + 'static,
    ) -> Self {
        self.credentials = Some(Arc::new(give));
        self
    }

    /// Speaks this dialect, whatever the profile's `type`.
    pub fn dialect(mut self, dialect: impl Dialect + 'static) -> Self {
        self.dialect = Some(Arc::new(dialect));
        self
    }

    /// One output of a profile, with all that the host brings.
    pub(crate) fn warehouse(&self, output: &Object, site: &Site) -> Result<Warehouse> {
        let is_hosted = self.connect.is_some() || self.credentials.is_some();
        let mut complete = output.clone();
        if is_hosted && output.get("type").is_some_and(|it| it == "postgres") {
            let unused = json!({"host": "localhost", "port": 5432, "user": "", "password": ""});
            let absent = unused.as_object().into_iter().flatten();
            let absent = absent.filter(|(key, _)| !output.contains_key(*key));
            complete.extend(absent.map(|(key, value)| (key.clone(), value.clone())));
        }
        let mut warehouse = Warehouse::from_profile(&complete, site)?;
        if let Some(dialect) = &self.dialect {
            warehouse.dialect = Arc::clone(dialect);
        }
        if is_hosted {
            warehouse.connector = Arc::new(Hosted {
                hosting: self.clone(),
                flavour: warehouse.dialect.flavour(),
                databases: warehouse.connector.databases(),
                output: output.clone(),
                site: site.clone(),
            });
        }
        Ok(warehouse)
    }
}

impl fmt::Debug for Hosting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Hosting")
    }
}

struct Hosted {
    hosting: Hosting,
    flavour: Flavour,
    databases: Vec<Database>,
    output: Object,
    site: Site,
}

impl Connector for Hosted {
    fn connect(&self, cancelled: &dyn Fn() -> bool) -> Result<Box<dyn Connection>> {
        if let Some(connect) = &self.hosting.connect {
            return connect(self.flavour);
        }
        let mut output = self.output.clone();
        if let Some(give) = &self.hosting.credentials {
            output.extend(give()?);
        }
        Warehouse::from_profile(&output, &self.site)?
            .connector
            .connect(cancelled)
    }

    fn databases(&self) -> Vec<Database> {
        self.databases.clone()
    }

    fn renews(&self) -> bool {
        true
    }
}

/// Rows for [`Connection::query`], from a driver that has no Arrow. A column of booleans, of integers
/// or of numbers keeps that type, and any other is text. Times must be in ISO 8601.
pub fn rows_from_json(names: &[String], rows: &[Vec<Json>]) -> Result<Rows<'static>> {
    let column = |position: usize| -> ArrayRef {
        let cells = || {
            rows.iter()
                .map(|row| row.get(position).unwrap_or(&Json::Null))
        };
        let is_all = |kind: fn(&Json) -> bool| {
            cells().any(kind) && cells().all(|it| it.is_null() || kind(it))
        };
        if is_all(Json::is_boolean) {
            Arc::new(BooleanArray::from_iter(cells().map(Json::as_bool)))
        } else if is_all(Json::is_i64) {
            Arc::new(Int64Array::from_iter(cells().map(Json::as_i64)))
        } else if is_all(Json::is_number) {
            Arc::new(Float64Array::from_iter(cells().map(Json::as_f64)))
        } else {
            Arc::new(StringArray::from_iter(cells().map(cell_text)))
        }
    };
    let columns = Vec::from_iter((0..names.len()).map(column));
    let fields = names.iter().zip(&columns);
    let fields = fields.map(|(name, it)| Field::new(name, it.data_type().clone(), true));
    let schema = Arc::new(Schema::new(Vec::from_iter(fields)));
    let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
    let batch = RecordBatch::try_new_with_options(Arc::clone(&schema), columns, &options);
    Ok(Box::new(RecordBatchIterator::new(
        [Ok(batch.map_err(rows_error)?)],
        schema,
    )))
}

/// A nested value stays JSON.
pub(super) fn cell_text(cell: &Json) -> Option<String> {
    match cell {
        Json::Null => None,
        Json::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}
