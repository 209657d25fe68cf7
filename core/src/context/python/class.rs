//! Makes a Rust type behave in templates as an instance of a Python class does.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use minijinja::value::{Enumerator, Object, ObjectRepr};
use minijinja::{ErrorKind, State};

use crate::template::{self, Arguments, BinaryOp, Fault, Operand, Value, fault};

pub(super) type Outcome<T = Value> = Result<T, Fault>;

pub(super) type Method<T> = fn(&T, &mut State, Arguments) -> Outcome;

/// The parts of Python's data model that templates reach. `Display` is `str()`.
pub(super) trait Class: fmt::Display + Send + Sync + Sized + 'static {
    fn repr(&self) -> String {
        self.to_string()
    }

    fn attribute(&self, _name: &str) -> Option<Value> {
        None
    }

    fn method(&self, _name: &str) -> Option<Method<Self>> {
        None
    }

    /// `self[key]`, which is tried before attributes and methods of that name.
    fn item(&self, _key: &Value) -> Option<Value> {
        None
    }

    /// The length of a sequence, whose elements are its items from 0 on.
    fn length(&self) -> Option<usize> {
        None
    }

    fn is_true(&self) -> bool {
        self.length() != Some(0)
    }

    /// What runs when the object itself is called.
    fn callee(&self) -> Option<&Value> {
        None
    }

    fn binary(&self, _op: BinaryOp, _other: &Value, _reflected: bool) -> Option<Outcome> {
        None
    }

    fn compare(&self, _other: &Value) -> Option<Ordering> {
        None
    }

    fn as_number(&self) -> Option<Value> {
        None
    }

    fn into_value(self) -> Value {
        template::operand(Instance(self))
    }

    fn of(value: &Value) -> Option<Arc<Instance<Self>>> {
        template::downcast(value)
    }
}

/// A [`Class`] inside a [`Value`].
pub(super) struct Instance<T>(T);

impl<T> Deref for Instance<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Class> fmt::Debug for Instance<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.repr())
    }
}

impl<T: Class> Object for Instance<T> {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        match self.0.length() {
            Some(_) => ObjectRepr::Seq,
            None => ObjectRepr::Plain,
        }
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let found = self.0.item(key);
        let found = found.or_else(|| self.0.attribute(key.as_str()?));
        found.or_else(|| {
            let method = self.0.method(key.as_str()?)?;
            let this = self.clone();
            Some(template::function("method", move |state, arguments| {
                method(&this.0, state, arguments)
            }))
        })
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        let length = self.0.length();
        length.map_or(Enumerator::NonEnumerable, Enumerator::Seq)
    }

    fn is_true(self: &Arc<Self>) -> bool {
        self.0.is_true()
    }

    fn call(self: &Arc<Self>, state: &mut State, arguments: &[Value]) -> Outcome {
        match self.0.callee() {
            Some(callee) => callee.call(state, arguments),
            None => Err(fault(format!("{self:?} is not callable"))),
        }
    }

    fn call_method(self: &Arc<Self>, state: &mut State, name: &str, args: &[Value]) -> Outcome {
        match self.0.method(name) {
            Some(method) => method(&self.0, state, Arguments::new(args)),
            None => Err(ErrorKind::UnknownMethod.into()),
        }
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: Class> Operand for Instance<T> {
    fn binary(self: &Arc<Self>, op: BinaryOp, other: &Value, reflected: bool) -> Option<Outcome> {
        self.0.binary(op, other, reflected)
    }

    fn compare(self: &Arc<Self>, other: &Value) -> Option<Ordering> {
        self.0.compare(other)
    }

    fn repr(self: &Arc<Self>) -> Option<String> {
        Some(self.0.repr())
    }

    fn as_number(self: &Arc<Self>) -> Option<Value> {
        self.0.as_number()
    }
}

type Members = Box<dyn Fn(&str) -> Option<Value> + Send + Sync>;

/// A module or a class, whose members are made when they are asked for.
struct Namespace {
    name: &'static str,
    constructor: Option<Value>,
    members: Members,
}

pub(super) fn module(
    name: &'static str,
    members: impl Fn(&str) -> Option<Value> + Send + Sync + 'static,
) -> Value {
    let namespace = Namespace {
        name,
        constructor: None,
        members: Box::new(members),
    };
    namespace.into_value()
}

pub(super) fn class(
    name: &'static str,
    constructor: impl Fn(Arguments) -> Outcome + Send + Sync + 'static,
    members: impl Fn(&str) -> Option<Value> + Send + Sync + 'static,
) -> Value {
    let namespace = Namespace {
        name,
        constructor: Some(pure(name, constructor)),
        members: Box::new(members),
    };
    namespace.into_value()
}

/// A function that calls nothing in the template.
pub(super) fn pure(
    name: &'static str,
    body: impl Fn(Arguments) -> Outcome + Send + Sync + 'static,
) -> Value {
    template::function(name, move |_, arguments| body(arguments))
}

impl fmt::Display for Namespace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.constructor {
            Some(_) => write!(f, "<class '{}'>", self.name),
            None => write!(f, "<module '{}'>", self.name),
        }
    }
}

impl Class for Namespace {
    fn attribute(&self, name: &str) -> Option<Value> {
        (self.members)(name)
    }

    fn callee(&self) -> Option<&Value> {
        self.constructor.as_ref()
    }
}
