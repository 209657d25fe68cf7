//! The undefined value of dbt's parse phase, whose attributes, items and calls are undefined too.

use std::fmt;
use std::sync::Arc;

use minijinja::value::{Enumerator, Object, ObjectRepr};
use minijinja::{State, Value};

use super::types::is;
use crate::template::fault::Outcome;

#[derive(Debug)]
struct Lenient {
    name: Value,
}

pub(crate) fn lenient(name: &str) -> Value {
    Value::from_object(Lenient { name: name.into() })
}

/// True for `lenient` values too, which `Value::is_undefined` does not know.
pub(crate) fn is_undefined(value: &Value) -> bool {
    value.is_undefined() || is::<Lenient>(value)
}

impl Object for Lenient {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, _: &Value) -> Option<Value> {
        Some(Value::from_dyn_object(Arc::clone(self)))
    }

    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Value> {
        Some(match name {
            "name" => self.name.clone(),
            _ => lenient(name),
        })
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Empty
    }

    fn call(self: &Arc<Self>, _: &mut State, _: &[Value]) -> Outcome {
        Ok(Value::from_dyn_object(Arc::clone(self)))
    }

    fn call_method(self: &Arc<Self>, _: &mut State, name: &str, _: &[Value]) -> Outcome {
        Ok(lenient(name))
    }

    fn render(self: &Arc<Self>, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}
