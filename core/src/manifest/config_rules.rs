//! For each config that the engine knows: its default, its allowed values and how layers merge.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{ResourceType, Settings, Threshold};
use crate::diagnostic::near_match;

pub(super) fn merge(values: &mut Settings, key: &str, value: Json) -> Result<(), String> {
    let key = match key {
        "pre_hook" => "pre-hook",
        "post_hook" => "post-hook",
        other => other,
    };
    let merged = match key {
        "tags" | "packages" => appended(values.get(key), texts(key, value)?),
        "pre-hook" | "post-hook" => appended(values.get(key), hooks(key, value)?),
        "meta" | "column_types" | "quoting" => updated(values.get(key), mapping(key, value)?),
        "docs" | "contract" => {
            let default = defaults(ResourceType::Model).get(key);
            updated(values.get(key).or(default), mapping(key, value)?)
        }
        "snapshot_meta_column_names" => updated(
            defaults(ResourceType::Snapshot).get(key),
            mapping(key, value)?,
        ),
        "grants" => granted(values.get(key), mapping(key, value)?)?,
        _ => checked(key, value)?,
    };
    values.insert(key.to_owned(), merged);
    Ok(())
}

fn checked(key: &str, value: Json) -> Result<Json, String> {
    let expected = match key {
        "enabled" => (!value.is_boolean()).then_some("true or false"),
        "materialized" | "fail_calc" | "warn_if" | "error_if" | "delimiter" => {
            (!value.is_string()).then_some("text")
        }
        _ if value.is_null() => None,
        "append_only"
        | "full_refresh"
        | "store_failures"
        | "quote_columns"
        | "invalidate_hard_deletes" => (!value.is_boolean()).then_some("true or false"),
        "alias"
        | "schema"
        | "database"
        | "where"
        | "incremental_strategy"
        | "sql_header"
        | "group"
        | "event_time"
        | "target_schema"
        | "target_database"
        | "dbt_valid_to_current"
        | "loaded_at_field"
        | "loaded_at_query" => (!value.is_string()).then_some("text"),
        "limit" => (!value.is_u64()).then_some("a whole number"),
        "persist_docs" => (!value.is_object()).then_some("a mapping"),
        "unique_key"
        | "merge_update_columns"
        | "merge_exclude_columns"
        | "incremental_predicates" => {
            return texts(key, value.clone()).map(|_| value);
        }
        "severity" => {
            return one_of(
                key,
                value,
                &["error", "warn", "ERROR", "WARN", "Error", "Warn"],
            );
        }
        "hard_deletes" => return one_of(key, value, &["ignore", "invalidate", "new_record"]),
        "access" => return one_of(key, value, &["private", "protected", "public"]),
        "store_failures_as" => return one_of(key, value, &["table", "view", "ephemeral"]),
        "on_schema_change" => {
            return one_of(
                key,
                value,
                &["ignore", "fail", "append_new_columns", "sync_all_columns"],
            );
        }
        _ => None,
    };
    match expected {
        Some(expected) => Err(wrong(key, expected, &value)),
        None => Ok(value),
    }
}

/// A source's `freshness`, with every key.
pub(super) fn freshness(value: Json) -> Result<Json, String> {
    if value.is_null() {
        return Ok(value);
    }
    let default = defaults(ResourceType::Source).get("freshness");
    let freshness = updated(default, mapping("freshness", value)?);
    for key in ["warn_after", "error_after"] {
        let written = &freshness[key];
        let is_unset = written.is_null()
            || written
                .as_object()
                .is_some_and(|it| it.values().all(Json::is_null));
        if !is_unset && Threshold::deserialize(written).is_err() {
            return Err(wrong(
                key,
                "a count and a period (minute, hour or day)",
                written,
            ));
        }
    }
    Ok(freshness)
}

fn wrong(key: &str, expected: &str, value: &Json) -> String {
    format!("'{key}' must be {expected}, and is {value}")
}

fn one_of(key: &str, value: Json, allowed: &[&str]) -> Result<Json, String> {
    let text = value.as_str().unwrap_or_default();
    if allowed.contains(&text) {
        return Ok(value);
    }
    let shown: Vec<&str> = allowed
        .iter()
        .copied()
        .filter(|name| name.to_lowercase() == *name)
        .collect();
    let problem = wrong(key, &format!("one of {}", shown.join(", ")), &value);
    Err(match near_match(text, shown) {
        Some(near) => format!("{problem} (did you mean '{near}'?)"),
        None => problem,
    })
}

fn texts(key: &str, value: Json) -> Result<Vec<Json>, String> {
    match value {
        Json::Null => Ok(Vec::new()),
        Json::String(_) => Ok(vec![value]),
        Json::Array(items) if items.iter().all(Json::is_string) => Ok(items),
        other => Err(wrong(key, "text or a list of texts", &other)),
    }
}

fn mapping(key: &str, value: Json) -> Result<Settings, String> {
    match value {
        Json::Null => Ok(Settings::new()),
        Json::Object(entries)
            if key == "column_types" && !entries.values().all(Json::is_string) =>
        {
            Err(wrong(
                key,
                "a mapping from columns to type names",
                &entries.into(),
            ))
        }
        Json::Object(entries) => Ok(entries),
        other => Err(wrong(key, "a mapping", &other)),
    }
}

fn hooks(key: &str, value: Json) -> Result<Vec<Json>, String> {
    let items = match value {
        Json::Null => Vec::new(),
        Json::Array(items) => items,
        one => vec![one],
    };
    items.into_iter().map(|item| hook(key, item)).collect()
}

fn hook(key: &str, value: Json) -> Result<Json, String> {
    // `before_begin()` and `after_commit()` give their hook as JSON text.
    let value = match value {
        Json::String(text) => match serde_json::from_str::<Settings>(&text) {
            Ok(hook) => hook.into(),
            Err(_) => json!({ "sql": text }),
        },
        other => other,
    };
    let Some(sql) = value["sql"].as_str() else {
        return Err(wrong(key, "SQL, or a mapping with 'sql'", &value));
    };
    let transaction = value["transaction"].as_bool().unwrap_or(true);
    Ok(json!({ "sql": sql, "transaction": transaction, "index": null }))
}

fn appended(old: Option<&Json>, new: Vec<Json>) -> Json {
    let old = old.and_then(Json::as_array).into_iter().flatten().cloned();
    old.chain(new).collect()
}

fn updated(old: Option<&Json>, new: Settings) -> Json {
    let Some(old) = old.and_then(Json::as_object) else {
        return new.into();
    };
    old.clone().into_iter().chain(new).collect()
}

/// A privilege written `+select` adds to the grantees of the layers below; `select` replaces them.
fn granted(old: Option<&Json>, new: Settings) -> Result<Json, String> {
    let mut grants = old.and_then(Json::as_object).cloned().unwrap_or_default();
    for (privilege, grantees) in new {
        let grantees = texts("grants", grantees)?;
        match privilege.strip_prefix('+') {
            Some(privilege) => {
                grants.insert(privilege.into(), appended(grants.get(privilege), grantees))
            }
            None => grants.insert(privilege, grantees.into()),
        };
    }
    Ok(grants.into())
}

pub(super) fn defaults(resource_type: ResourceType) -> &'static Settings {
    static MODEL: LazyLock<Settings> = LazyLock::new(|| {
        joined([
            every_node(),
            built("view"),
            json!({ "access": "protected", "freshness": null }),
        ])
    });
    static SEED: LazyLock<Settings> = LazyLock::new(|| {
        joined([
            every_node(),
            built("seed"),
            json!({ "delimiter": ",", "quote_columns": null }),
        ])
    });
    static OPERATION: LazyLock<Settings> = LazyLock::new(|| joined([every_node(), built("view")]));
    static TEST: LazyLock<Settings> = LazyLock::new(|| joined([every_node(), test()]));
    static SOURCE: LazyLock<Settings> = LazyLock::new(|| joined([source()]));
    static SNAPSHOT: LazyLock<Settings> =
        LazyLock::new(|| joined([every_node(), built("snapshot"), snapshot()]));
    static LABELLED: LazyLock<Settings> =
        LazyLock::new(|| joined([json!({ "enabled": true, "tags": [], "meta": {} })]));
    static UNIT_TEST: LazyLock<Settings> = LazyLock::new(|| {
        joined([json!({ "tags": [], "meta": {}, "enabled": true, "static_analysis": null })])
    });
    static SEMANTIC: LazyLock<Settings> = LazyLock::new(|| joined([semantic()]));
    static SAVED_QUERY: LazyLock<Settings> = LazyLock::new(|| {
        let exports = json!({ "export_as": null, "schema": null, "cache": { "enabled": false } });
        joined([semantic(), exports])
    });
    match resource_type {
        ResourceType::Model => &MODEL,
        ResourceType::Seed => &SEED,
        ResourceType::Test => &TEST,
        ResourceType::Source => &SOURCE,
        ResourceType::Operation | ResourceType::Analysis => &OPERATION,
        ResourceType::Snapshot => &SNAPSHOT,
        ResourceType::UnitTest => &UNIT_TEST,
        ResourceType::Exposure => &LABELLED,
        ResourceType::Metric | ResourceType::SemanticModel => &SEMANTIC,
        ResourceType::SavedQuery => &SAVED_QUERY,
    }
}

fn joined<const N: usize>(parts: [Json; N]) -> Settings {
    parts
        .iter()
        .filter_map(Json::as_object)
        .flat_map(Settings::clone)
        .collect()
}

fn every_node() -> Json {
    json!({
        "enabled": true, "alias": null, "schema": null, "database": null,
        "tags": [], "meta": {}, "group": null, "static_analysis": null,
    })
}

fn built(materialized: &str) -> Json {
    json!({
        "materialized": materialized, "incremental_strategy": null, "batch_size": null,
        "lookback": 1, "begin": null, "persist_docs": {}, "post-hook": [], "pre-hook": [],
        "quoting": {}, "column_types": {}, "full_refresh": null, "unique_key": null,
        "on_schema_change": "ignore", "on_configuration_change": "apply", "grants": {},
        "packages": [], "docs": { "show": true, "node_color": null },
        "contract": { "enforced": false, "alias_types": true },
        "event_time": null, "concurrent_batches": null,
    })
}

fn snapshot() -> Json {
    json!({
        "strategy": null, "target_schema": null, "target_database": null, "updated_at": null,
        "check_cols": null, "dbt_valid_to_current": null,
        "snapshot_meta_column_names": {
            "dbt_valid_to": null, "dbt_valid_from": null, "dbt_scd_id": null,
            "dbt_updated_at": null, "dbt_is_deleted": null,
        },
    })
}

fn semantic() -> Json {
    json!({ "enabled": true, "group": null, "meta": {} })
}

fn test() -> Json {
    json!({
        "schema": "dbt_test__audit", "materialized": "test", "severity": "ERROR",
        "store_failures": null, "store_failures_as": null, "where": null, "limit": null,
        "fail_calc": "count(*)", "warn_if": "!= 0", "error_if": "!= 0",
    })
}

fn source() -> Json {
    let never = json!({ "count": null, "period": null });
    json!({
        "enabled": true, "event_time": null,
        "freshness": { "warn_after": never, "error_after": never, "filter": null },
        "loaded_at_field": null, "loaded_at_query": null, "meta": {}, "tags": [],
        "static_analysis": null,
    })
}
