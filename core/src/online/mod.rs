//! Serves models' rows by key, from a store that `sync` keeps equal to their tables.

mod definitions;
mod filter;
mod ledger;
#[cfg(feature = "mongodb")]
mod mongo;
mod sqlite;
mod store;
mod sync;
mod value;

use std::collections::BTreeMap;

use jiff::Timestamp;

pub(crate) use definitions::check;
pub use filter::{Condition, Test};
pub(crate) use store::Addresses;
pub use store::{EntityPage, MetricStore};
pub(crate) use sync::Syncer;
pub use value::MetricValue;
pub(crate) use value::values_of;

use crate::diagnostic::Result;

/// An entity's values, by the names of their metrics.
pub type Metrics = BTreeMap<String, MetricValue>;

/// What one model gives to a store.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Feed {
    /// The mart, a `/`, and the kind of entity.
    pub space: String,
    /// The model's `unique_id`.
    pub model: String,
}

/// Where a [`MetricStore`] keeps its values. Every text is data, and may hold any character.
///
/// An entity has the values of each feed, and over them those that were published. Each method
/// returns once its change lasts, and may be called again after a failure.
pub trait MetricBackend: Send + Sync {
    /// The entities that have values, in any order.
    fn get(&self, space: &str, ids: &[String]) -> Result<Vec<(String, Metrics)>>;

    /// The first ids after `after`, in the order of their bytes, that meet all the conditions.
    fn find(
        &self,
        space: &str,
        conditions: &[Condition],
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<String>>;

    /// Sets each value, unless one with a later time has been published.
    fn publish(&self, space: &str, id: &str, values: &Metrics, at: Timestamp) -> Result<()>;

    /// Replaces what a feed has for these ids, or with `None` removes it.
    fn write(&self, feed: &Feed, rows: &[(String, Option<Metrics>)]) -> Result<()>;

    /// The first ids after `after` that a feed has values for, in the order of their bytes.
    fn ids(&self, feed: &Feed, after: Option<&str>, limit: usize) -> Result<Vec<String>>;

    /// How many ids a feed has values for, in each copy that the backend keeps.
    fn counts(&self, feed: &Feed) -> Result<Vec<u64>>;

    /// The feeds that have a mark, each with it.
    fn marks(&self) -> Result<Vec<(Feed, String)>>;

    /// Sets or removes the text by which a sync knows its own work.
    fn set_mark(&self, feed: &Feed, mark: Option<&str>) -> Result<()>;

    /// Whether `get` waits for no network, so that an event loop may call it.
    fn is_embedded(&self) -> bool {
        false
    }
}
