//! What the hooks at the end of a run are told: `results`, `schemas` and `database_schemas`.

use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::Value as Json;

use super::record::{record, record_with_dict};
use super::{Runtime, node_value, python};
use crate::manifest::Node;
use crate::template::{self, Value};

/// Takes the entries of run_results.json.
pub(super) fn members(runtime: &Runtime, results: &[Json]) -> [(&'static str, Value); 3] {
    let ran = results
        .iter()
        .filter(|entry| !matches!(entry["status"].as_str(), Some("error" | "fail" | "skipped")));
    let built = ran.filter_map(|entry| node_of(runtime, entry));
    let built = built.filter(|node| node.has_relation());
    let places: IndexSet<(Option<&str>, &str)> = built
        .map(|node| (node.location.database.as_deref(), &*node.location.schema))
        .collect();
    let schemas: IndexSet<&str> = places.iter().map(|(_, schema)| *schema).collect();
    let pair = |&(database, schema): &(Option<&str>, &str)| {
        template::tuple([Value::from(database), schema.into()])
    };
    let results = results.iter().map(|entry| result(runtime, entry));
    [
        ("results", template::list(results)),
        (
            "schemas",
            template::list(schemas.into_iter().map(Value::from)),
        ),
        ("database_schemas", template::list(places.iter().map(pair))),
    ]
}

fn node_of<'a>(runtime: &'a Runtime, entry: &Json) -> Option<&'a Arc<Node>> {
    let manifest = &runtime.manifest;
    Some(&manifest.nodes[manifest.find(entry["unique_id"].as_str()?)?])
}

fn result(runtime: &Runtime, entry: &Json) -> Value {
    let compiled = entry["compiled_code"].as_str();
    let node = node_of(runtime, entry)
        .map(|node| node_value::object(node, Some(&runtime.manifest), compiled));
    let timing = entry["timing"].as_array().into_iter().flatten();
    let own = [
        ("node".into(), node.into()),
        ("timing".into(), template::list(timing.map(phase))),
    ];
    record(template::dict(
        fields(entry, template::from_json).chain(own),
    ))
}

fn phase(phase: &Json) -> Value {
    let moment_or_plain = |value: &Json| match value.as_str().and_then(|it| it.parse().ok()) {
        Some(moment) => python::utc_datetime(moment),
        None => template::from_json(value),
    };
    let attributes = template::dict(fields(phase, moment_or_plain));
    record_with_dict(attributes, template::from_json(phase))
}

fn fields(object: &Json, read: fn(&Json) -> Value) -> impl Iterator<Item = (Value, Value)> {
    let fields = object.as_object().into_iter().flatten();
    fields.map(move |(key, value)| (key.as_str().into(), read(value)))
}
