//! A dict that stands for one of dbt's objects, and so answers `to_dict()`.

use std::fmt;
use std::sync::Arc;

use minijinja::State;
use minijinja::value::{Enumerator, Object};

use crate::template::{self, Fault, Value};

struct Record {
    attributes: Value,
    as_dict: Value,
}

pub(super) fn record(attributes: Value) -> Value {
    record_with_dict(attributes.clone(), attributes)
}

/// For an object that `to_dict()` spells differently, as it does times.
pub(super) fn record_with_dict(attributes: Value, as_dict: Value) -> Value {
    Value::from_object(Record {
        attributes,
        as_dict,
    })
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&template::repr(&self.attributes))
    }
}

impl Object for Record {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.attributes.as_object()?.get_value(key)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.attributes.try_iter().into_iter().flatten().collect())
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }

    fn call_method(
        self: &Arc<Self>,
        _: &mut State,
        method: &str,
        _: &[Value],
    ) -> Result<Value, Fault> {
        match method {
            "to_dict" => Ok(self.as_dict.clone()),
            _ => Err(minijinja::ErrorKind::UnknownMethod.into()),
        }
    }
}
