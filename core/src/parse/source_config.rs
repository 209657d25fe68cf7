//! How the configs of a source and of one of its tables become one layer.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::config_tree::Setting;

/// The table's configs replace the source's, but `meta`, `tags` and `freshness` merge.
pub(super) fn joined(source: &[Setting], table: &[Setting]) -> Vec<Setting> {
    let names_field = table.iter().any(|it| it.key == "loaded_at_field");
    let inherited = source
        .iter()
        .filter(|it| !(names_field && it.key == "loaded_at_query"));
    let mut joined: Vec<Setting> = Vec::new();
    for setting in inherited.chain(table) {
        let position = joined.iter().position(|it| it.key == setting.key);
        let earlier = position.map(|position| joined.remove(position).value);
        let mut setting = setting.clone();
        setting.value = match (setting.key.as_str(), earlier, setting.value) {
            ("tags", earlier, value) => tags(earlier, value),
            ("freshness", earlier, value) => freshness(earlier, value),
            ("meta", Some(Json::Object(earlier)), Json::Object(own)) => {
                earlier.into_iter().chain(own).collect()
            }
            (_, _, value) => value,
        };
        joined.push(setting);
    }
    // Only a threshold or a null takes the place of dbt_project.yml's freshness.
    joined.retain(|it| it.key != "freshness" || it.value != no_thresholds());
    joined
}

fn tags(earlier: Option<Json>, own: Json) -> Json {
    let items = |value: &Json| match value {
        Json::Null => Some(Vec::new()),
        Json::String(tag) => Some(vec![tag.clone()]),
        list => serde_json::from_value(list.clone()).ok(),
    };
    match items(&earlier.unwrap_or_default()).zip(items(&own)) {
        Some((earlier, own)) => json!(BTreeSet::from_iter(earlier.into_iter().chain(own))),
        None => own,
    }
}

fn no_thresholds() -> Json {
    let never = json!({ "count": null, "period": null });
    json!({ "warn_after": never, "error_after": never, "filter": null })
}

/// A null takes away what it stands for: one threshold, or the whole check.
fn freshness(earlier: Option<Json>, own: Json) -> Json {
    let Json::Object(own) = own else {
        return own;
    };
    let mut merged = match earlier {
        Some(Json::Null) if own.is_empty() => return Json::Null,
        Some(earlier @ Json::Object(_)) => earlier,
        _ => no_thresholds(),
    };
    for (key, value) in own {
        if merged.get(&key).is_some() && !(key == "filter" && value.is_null()) {
            merged[key] = value;
        }
    }
    merged
}
