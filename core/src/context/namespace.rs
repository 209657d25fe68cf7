//! Names reached through a dot: a package's macros, and `builtins`.

use std::fmt;
use std::sync::{Arc, Weak};

use minijinja::State;
use minijinja::value::{Enumerator, Object, ObjectRepr};

use super::members;
use super::node::Context;
use crate::template::{Fault, Value};

pub(super) struct Namespace {
    /// Weak, because a template may store the namespace in something that the context holds.
    context: Weak<Context>,
    /// Its position among the packages. `None` for `builtins`: the members as they are before
    /// macros replace them.
    package: Option<usize>,
}

impl Namespace {
    pub(super) fn package(context: &Arc<Context>, position: usize) -> Value {
        Value::from_object(Self {
            context: Arc::downgrade(context),
            package: Some(position),
        })
    }

    pub(super) fn builtins(context: &Arc<Context>) -> Value {
        Value::from_object(Self {
            context: Arc::downgrade(context),
            package: None,
        })
    }
}

impl fmt::Debug for Namespace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.package.map_or("<builtins>", |_| "<package>"))
    }
}

impl Object for Namespace {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Value> {
        let context = self.context.upgrade()?;
        let Some(position) = self.package else {
            let member = members::member(&context, name)?;
            return Some(match name {
                "ref" | "source" => Value::from_object(Resolver {
                    function: member,
                    context: Weak::clone(&self.context),
                }),
                _ => member,
            });
        };
        let found = context.environment.macros.package_at(position).get(name)?;
        Some(context.named_macro(Some(found.package()), found))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        let (Some(context), Some(position)) = (self.context.upgrade(), self.package) else {
            return Enumerator::Values(members::names().map(Value::from).collect());
        };
        let own = context.environment.macros.package_at(position);
        let mut names: Vec<&str> = own.keys().map(String::as_str).collect();
        names.sort_unstable();
        Enumerator::Values(names.into_iter().map(Value::from).collect())
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }
}

/// `builtins.ref` or `builtins.source`, through which packages reach the project's config.
#[derive(Debug)]
struct Resolver {
    function: Value,
    context: Weak<Context>,
}

impl Object for Resolver {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let context = self.context.upgrade()?;
        match key.as_str()? {
            "config" => members::member(&context, "adapter")?
                .get_attr("config")
                .ok(),
            "model" => Some(context.model()),
            _ => None,
        }
    }

    fn call(self: &Arc<Self>, state: &mut State, args: &[Value]) -> Result<Value, Fault> {
        self.function.call(state, args)
    }
}
