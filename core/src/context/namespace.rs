//! Names reached through a dot: a package's macros, and `builtins`.

use std::fmt;
use std::sync::{Arc, Weak};

use minijinja::value::{Enumerator, Object};

use super::members;
use super::node::Context;
use crate::template::Value;

pub(super) struct Namespace {
    /// Weak, because a template may store the namespace in something that the context holds.
    context: Weak<Context>,
    /// `None` for `builtins`: the members as they are before macros replace them.
    package: Option<String>,
}

impl Namespace {
    pub(super) fn package(context: &Arc<Context>, name: &str) -> Value {
        Value::from_object(Self {
            context: Arc::downgrade(context),
            package: Some(name.to_owned()),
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
        write!(f, "<{}>", self.package.as_deref().unwrap_or("builtins"))
    }
}

impl Object for Namespace {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let (context, name) = (self.context.upgrade()?, key.as_str()?);
        match &self.package {
            Some(package) => {
                Some(context.use_macro(context.environment.macros.in_package(package, name)?))
            }
            None => members::member(&context, name),
        }
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        let (Some(context), Some(package)) = (self.context.upgrade(), &self.package) else {
            return Enumerator::Values(members::names().map(Value::from).collect());
        };
        let own = context
            .environment
            .macros
            .all()
            .filter(|found| found.package() == package);
        let mut names: Vec<&str> = own.map(|found| found.name.as_str()).collect();
        names.sort_unstable();
        Enumerator::Values(names.into_iter().map(Value::from).collect())
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }
}
