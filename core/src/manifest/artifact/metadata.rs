//! The `metadata` with which each of dbt's artifacts begins.

use jiff::Timestamp;
use serde::{Serialize, Serializer};

use crate::manifest::Settings;
use crate::warehouse::Quoting;

/// The release of dbt whose behaviour and formats weirline follows.
pub(crate) const DBT_VERSION: &str = "1.11.0";

/// What the artifacts say about the call that wrote them.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Metadata<'a> {
    pub(crate) invocation_id: &'a str,
    pub(crate) started_at: Timestamp,
    pub(crate) generated_at: Timestamp,
    pub(crate) adapter_type: &'a str,
    pub(crate) quoting: Quoting,
    /// The `DBT_ENV_CUSTOM_ENV_*` variables, without that prefix.
    pub(crate) env: &'a Settings,
    /// The target folder, as paths in the artifacts begin.
    pub(crate) target_path: &'a str,
}

/// A time in microseconds, which is as fine as Python's readers go.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Moment(pub(crate) Timestamp);

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:.6}", self.0))
    }
}

impl Metadata<'_> {
    /// The fields that every artifact has. `schema` is as in `manifest/v12`.
    pub(crate) fn header(&self, schema: &str) -> serde_json::Value {
        serde_json::json!({
            "dbt_schema_version": format!("https://schemas.getdbt.com/dbt/{schema}.json"),
            "dbt_version": DBT_VERSION,
            "generated_at": Moment(self.generated_at),
            "invocation_id": self.invocation_id,
            "invocation_started_at": Moment(self.started_at),
            "env": self.env,
        })
    }

    /// When nodes were made, in seconds since 1970.
    pub(super) fn created_at(&self) -> f64 {
        self.started_at.as_duration().as_secs_f64()
    }
}
