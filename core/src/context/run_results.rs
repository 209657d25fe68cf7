//! `results`: what became of a run's nodes, for the hooks at its end.

use serde_json::Value as Json;

use super::{Runtime, node_value};
use crate::template::{self, Value};

/// Takes the entries of run_results.json.
pub(crate) fn run_results_value(runtime: &Runtime, results: &[Json]) -> Value {
    template::list(results.iter().map(|entry| result(runtime, entry)))
}

fn result(runtime: &Runtime, entry: &Json) -> Value {
    let manifest = &runtime.manifest;
    let index = entry["unique_id"].as_str().and_then(|id| manifest.find(id));
    let node = index.map(|index| node_value::node(&manifest.nodes[index], Some(manifest)));
    let fields = entry.as_object().into_iter().flatten();
    let fields = fields.map(|(key, value)| (key.as_str().into(), template::from_json(value)));
    template::dict(fields.chain([("node".into(), node.into())]))
}
