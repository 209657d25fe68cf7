//! The conditions of a reverse lookup, as spans of sort keys.

use std::ops::{Bound, RangeBounds};

use serde::{Deserialize, Serialize};

use super::{MetricValue, Metrics};

/// What one metric of an entity must be. An entity that lacks the metric never meets it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    /// The metric's name.
    pub metric: String,
    /// What its value must be.
    pub test: Test,
}

/// A comparison. A range holds only values of its own kind, and never NULL.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Test {
    /// Equal to this, which may be NULL.
    Eq(MetricValue),
    /// Equal to one of these.
    In(Vec<MetricValue>),
    /// Greater.
    Gt(MetricValue),
    /// Greater or equal.
    Gte(MetricValue),
    /// Less.
    Lt(MetricValue),
    /// Less or equal.
    Lte(MetricValue),
}

/// The sort keys that pass a test.
pub(super) enum Keys {
    /// In order.
    Among(Vec<String>),
    Between(Bound<String>, Bound<String>),
}

impl Test {
    pub(super) fn keys(&self) -> Keys {
        use Bound::{Excluded, Included};
        let bound = match self {
            Self::Eq(value) => return Keys::Among(vec![value.sort_key()]),
            Self::In(values) => {
                return Keys::Among(
                    itertools::sorted(values.iter().map(MetricValue::sort_key)).collect(),
                );
            }
            Self::Gt(it) | Self::Gte(it) | Self::Lt(it) | Self::Lte(it) => it.sort_key(),
        };
        let kind = bound.as_bytes()[0];
        let [first, beyond] = [kind, kind + 1].map(|it| char::from(it).to_string());
        match self {
            // NULL and NaN have no order.
            _ if !kind.is_ascii_alphabetic() => Keys::Among(Vec::new()),
            Self::Gt(_) => Keys::Between(Excluded(bound), Excluded(beyond)),
            Self::Gte(_) => Keys::Between(Included(bound), Excluded(beyond)),
            Self::Lt(_) => Keys::Between(Included(first), Excluded(bound)),
            _ => Keys::Between(Included(first), Included(bound)),
        }
    }
}

impl Condition {
    /// A condition on the metric of this name.
    pub fn new(metric: impl Into<String>, test: Test) -> Self {
        Self {
            metric: metric.into(),
            test,
        }
    }

    /// Tells whether an entity's values meet all the conditions.
    pub fn all(conditions: &[Self]) -> impl Fn(&Metrics) -> bool {
        let keys = Vec::from_iter(conditions.iter().map(|it| (&it.metric, it.test.keys())));
        move |values| {
            keys.iter().all(|(metric, keys)| {
                match (values.get(*metric).map(MetricValue::sort_key), keys) {
                    (None, _) => false,
                    (Some(key), Keys::Among(keys)) => keys.binary_search(&key).is_ok(),
                    (Some(key), Keys::Between(low, high)) => {
                        RangeBounds::<String>::contains(&(low.as_ref(), high.as_ref()), &key)
                    }
                }
            })
        }
    }
}
