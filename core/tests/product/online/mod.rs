//! Both ends of the pipeline: events in, and metrics out.

mod shipping;
mod stores;
mod syncing;

use weirline::{MetricStore, Metrics, OpenOptions, Project, RunResult, SyncOptions};

use crate::sandbox::{Sandbox, model};

/// A view or table of the entity `e` in the mart `m`.
fn online(sql: &str) -> String {
    model(
        "materialized='table', online={'mart': 'm', 'entity': 'e', 'key': 'id'}",
        sql,
    )
}

fn open_with(sandbox: &Sandbox, store: &MetricStore) -> Project {
    let options = OpenOptions {
        metric_store: Some(store.clone()),
        ..sandbox.options()
    };
    Project::open(sandbox.path(), options).unwrap()
}

fn sync(project: &Project) -> RunResult {
    project
        .sync(SyncOptions::default())
        .unwrap_or_else(|error| panic!("{error}"))
}

/// In the JSON form of values.
fn metrics(values: serde_json::Value) -> Metrics {
    serde_json::from_value(values).unwrap()
}

/// Every entity with its values, by a reverse lookup with no condition.
fn contents(store: &MetricStore) -> serde_json::Value {
    let ids = store.find_entities("m", "e", &[], 9_999, None).unwrap().ids;
    let found = store.get_metrics("m", "e", &ids, None).unwrap();
    assert_eq!(found.len(), ids.len());
    serde_json::json!(found)
}
