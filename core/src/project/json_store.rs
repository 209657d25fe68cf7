//! A [`MetricStore`] as JSON in and JSON out, for bindings to other languages.

use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::RwLock;
use serde::Deserialize;
use serde_json::json;

use super::verbs::contain;
use crate::diagnostic::{Code, Error, Result};
use crate::online::{Condition, MetricStore, Metrics};

/// A store from its opening until `close`. No call unwinds.
#[derive(Clone)]
pub struct JsonStore(Arc<RwLock<Option<MetricStore>>>);

/// Each starts with a mart and an entity, and has the other arguments of its method.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Request {
    Get(String, String, Vec<String>, Option<Vec<String>>),
    Find(String, String, Vec<Condition>, usize, Option<String>),
    Publish(String, String, String, Metrics, Option<Timestamp>),
}

impl JsonStore {
    /// Like [`MetricStore::open`], or with a `search_url` like [`MetricStore::connect`].
    pub fn open(place: &str, search_url: Option<&str>) -> Result<Self> {
        let store = contain(|| {
            search_url.map_or_else(
                || MetricStore::open(place),
                |it| MetricStore::connect(place, Some(it)),
            )
        })?;
        Ok(Self(Arc::new(RwLock::new(Some(store)))))
    }

    /// Whether a lookup waits for no network.
    pub fn is_embedded(&self) -> bool {
        self.0.read().as_ref().is_some_and(MetricStore::is_embedded)
    }

    /// Answers a request such as `{"get": ["growth", "customer", ["1"], null]}`.
    pub fn call(&self, request: &str) -> Result<String> {
        let store = self
            .0
            .read()
            .clone()
            .ok_or_else(|| Error::new(Code::Closed, "the metric store has been closed"))?;
        let unplaced = |cause: serde_json::Error| {
            Error::new(
                Code::InvalidOption,
                cause
                    .to_string()
                    .split(" at line ")
                    .next()
                    .unwrap_or_default(),
            )
        };
        let answer = || match serde_json::from_str(request).map_err(unplaced)? {
            Request::Get(mart, entity, ids, metrics) => {
                let metrics = metrics
                    .as_ref()
                    .map(|all| Vec::from_iter(all.iter().map(String::as_str)));
                serde_json::to_string(&store.get_metrics(
                    &mart,
                    &entity,
                    &ids,
                    metrics.as_deref(),
                )?)
                .map_err(unplaced)
            }
            Request::Find(mart, entity, conditions, limit, cursor) => Ok(json!(
                store.find_entities(&mart, &entity, &conditions, limit, cursor.as_deref())?
            )
            .to_string()),
            Request::Publish(mart, entity, id, values, at) => store
                .publish_metrics(&mart, &entity, &id, &values, at)
                .map(|()| "null".to_owned()),
        };
        contain(answer)
    }

    /// Lets go of its file or its connections, once the running calls have ended.
    pub fn close(&self) {
        self.0.write().take();
    }
}
