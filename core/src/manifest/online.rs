//! What lies at the two ends of the pipeline: the config `online`, and the settings `online` and `events`.

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Kind, Late, Node};
use crate::diagnostic::Result;

/// Where a model's rows are served.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Online {
    pub(crate) mart: String,
    pub(crate) entity: String,
    pub(crate) key: String,
}

impl Online {
    pub(crate) fn is_name(text: &str) -> bool {
        (1..=100).contains(&text.len())
            && text
                .bytes()
                .all(|it| it.is_ascii_alphanumeric() || b"_-".contains(&it))
    }
}

impl Node {
    /// A config of that name which is no mapping is the project's own.
    pub(crate) fn online(&self) -> Result<Option<Online>> {
        let written = matches!(self.kind, Kind::Model).then(|| self.config.explicit("online"));
        let Some(written) = written.flatten().filter(|it| it.is_object()) else {
            return Ok(None);
        };
        let is_sound = |it: &Online| {
            Online::is_name(&it.mart) && Online::is_name(&it.entity) && self.has_relation()
        };
        let expected = "a mart and an entity, each of letters, digits, '_' and '-', and a key, on a model that is not ephemeral";
        let example = "online={'mart': 'growth', 'entity': 'customer', 'key': 'customer_id'}";
        Online::deserialize(written)
            .ok()
            .filter(is_sound)
            .map(Some)
            .ok_or_else(|| self.needs("online", expected, example))
    }
}

/// Where online metrics are kept.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct StorePolicy {
    /// `sqlite://<path>` or `mongodb://<host>/<database>`. By default weirline_metrics.sqlite.
    pub(crate) url: Option<Late>,
    /// With MongoDB: the address of OpenSearch or Elasticsearch.
    pub(crate) search_url: Option<Late>,
}

/// How `ship` stores events.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct EventPolicy {
    /// That of the sanitised tables. By default `<target schema>_events`.
    pub(crate) schema: Option<String>,
    /// That of the raw tables and the dead letters. By default `<schema>_restricted`.
    pub(crate) restricted_schema: Option<String>,
    /// What the four fields of an event are called.
    pub(crate) fields: EventFields,
    /// The size of the largest event.
    pub(crate) max_bytes: usize,
    /// The ids to expand, by their paths in the payload.
    pub(crate) enrich: BTreeMap<String, EnrichPolicy>,
    /// The paths that reach the sanitised table of every type.
    pub(crate) allow: Vec<String>,
    /// The paths that reach it as keyed hashes.
    pub(crate) hash: Vec<String>,
    /// The key of those hashes.
    pub(crate) hash_key: Option<Late>,
    /// More settings, by type.
    pub(crate) types: BTreeMap<String, TypePolicy>,
}

impl Default for EventPolicy {
    fn default() -> Self {
        Self {
            schema: None,
            restricted_schema: None,
            fields: EventFields::default(),
            max_bytes: 1 << 18,
            enrich: BTreeMap::new(),
            allow: Vec::new(),
            hash: Vec::new(),
            hash_key: None,
            types: BTreeMap::new(),
        }
    }
}

impl EventPolicy {
    /// Names with `__` are left for the types that need a digest.
    pub(crate) fn is_table_name(name: &str) -> bool {
        name.len() <= 60
            && name.starts_with(|it: char| it.is_ascii_lowercase())
            && name
                .bytes()
                .all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'_'))
            && !(name.contains("__") || name.starts_with("weirline_") || name == "dead_letters")
    }

    pub(crate) fn mistake(&self) -> Option<String> {
        let tables = self.types.values().filter_map(|it| it.table.as_deref());
        let wrong = tables
            .clone()
            .find(|it| !Self::is_table_name(it))
            .or(tables.duplicates().next());
        let paths = self
            .types
            .values()
            .flat_map(|it| it.allow.iter().chain(&it.hash))
            .chain(&self.allow)
            .chain(&self.hash);
        let starred = paths.into_iter().find(|it| {
            it.split('.')
                .any(|it| it == "*" || it.is_empty() || it.ends_with(']'))
        });
        let wrong = wrong.map(|it| {
            format!(
                "the table '{it}' must be one type's, and of small letters, digits and single '_'"
            )
        });
        wrong.or(starred
            .map(|it| format!("'{it}' must be names with dots between them, as in items.price")))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct EventFields {
    pub(crate) id: String,
    #[serde(rename = "type")]
    pub(crate) kind: String,
    pub(crate) timestamp: String,
    pub(crate) payload: String,
}

impl Default for EventFields {
    fn default() -> Self {
        let [id, kind, timestamp, payload] =
            ["id", "type", "timestamp", "payload"].map(str::to_owned);
        Self {
            id,
            kind,
            timestamp,
            payload,
        }
    }
}

/// How one id becomes an object.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct EnrichPolicy {
    /// The member of the payload that gets the object.
    #[serde(rename = "as")]
    pub(crate) name: String,
    /// A model, a seed or `<source>.<table>`. Without it, the host's enricher is asked.
    pub(crate) from: Option<String>,
    /// The column of the id. By default it is named like the field.
    pub(crate) key: Option<String>,
    /// The object's members. By default all columns.
    #[serde(default)]
    pub(crate) columns: Vec<String>,
}

/// The settings of one type of event.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TypePolicy {
    /// The name of its tables.
    pub(crate) table: Option<String>,
    /// More paths that reach the sanitised one.
    pub(crate) allow: Vec<String>,
    /// More that reach it as keyed hashes.
    pub(crate) hash: Vec<String>,
}
