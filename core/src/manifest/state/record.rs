//! The fields of a manifest's entry that tell whether its node has changed.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::manifest::Settings;

/// One shape for every kind of node. What a kind lacks is empty.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    pub(super) fqn: Vec<String>,
    pub(super) database: Option<String>,
    pub(super) schema: Option<String>,
    pub(super) alias: Option<String>,
    pub(super) identifier: Option<String>,
    pub(super) relation_name: Option<String>,
    pub(super) raw_code: String,
    pub(super) compiled_code: Option<String>,
    pub(super) checksum: Json,
    pub(super) config: RecordedConfig,
    pub(super) unrendered_config: Settings,
    pub(super) description: Option<String>,
    pub(super) columns: IndexMap<String, RecordedColumn>,
    pub(super) constraints: Vec<RecordedConstraint>,
    pub(super) depends_on: DependsOn,
    pub(super) access: Option<String>,
    pub(super) latest_version: Json,
    pub(super) deprecation_date: Option<String>,
    #[serde(rename = "type")]
    pub(super) kind: Option<String>,
    pub(super) label: Option<String>,
    pub(super) quoting: Json,
    pub(super) freshness: Json,
    pub(super) loaded_at_field: Option<String>,
    pub(super) external: Json,
    pub(super) owner: Json,
    pub(super) maturity: Option<String>,
    pub(super) url: Option<String>,
    pub(super) model: Option<String>,
    pub(super) defaults: Json,
    pub(super) entities: Json,
    pub(super) dimensions: Json,
    pub(super) measures: Json,
    pub(super) primary_entity: Option<String>,
    pub(super) query_params: Json,
    pub(super) given: Json,
    pub(super) expect: Json,
    pub(super) overrides: Json,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct RecordedConfig {
    pub(super) enabled: Option<bool>,
    pub(super) materialized: Option<String>,
    pub(super) contract: Json,
    unique_key: Json,
    incremental_strategy: Json,
    strategy: Json,
    event_time: Json,
    full_refresh: Json,
}

impl RecordedConfig {
    pub(super) fn main(&self) -> [(&'static str, Json); 6] {
        [
            ("materialized", self.materialized.clone().into()),
            ("unique_key", self.unique_key.clone()),
            ("incremental_strategy", self.incremental_strategy.clone()),
            ("strategy", self.strategy.clone()),
            ("event_time", self.event_time.clone()),
            ("full_refresh", self.full_refresh.clone()),
        ]
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct RecordedColumn {
    pub(super) description: String,
    pub(super) data_type: Option<String>,
    pub(super) constraints: Vec<RecordedConstraint>,
}

/// Without `to`, which dbt overwrites with the target's relation when it compiles.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(super) struct RecordedConstraint {
    #[serde(rename = "type")]
    kind: String,
    name: Option<String>,
    expression: Option<String>,
    columns: Vec<String>,
    to_columns: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct DependsOn {
    pub(super) nodes: Vec<String>,
}
