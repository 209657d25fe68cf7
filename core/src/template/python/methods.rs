//! Finds the methods of built-in values, and of the host's mappings and sequences.

use std::fmt;
use std::sync::Arc;

use minijinja::value::{Object, ObjectRepr, ValueKind};
use minijinja::{ErrorKind, State, Value};

use super::memory::release;
use super::types::{Number, Type, is, type_of};
use super::{dict, list, set, string};
use crate::template::arguments::Args;
use crate::template::fault::{Outcome, fault};
use crate::template::limits;

pub(crate) fn methods(value: &Value) -> &'static [&'static str] {
    match value.kind() {
        ValueKind::String => &string::METHODS,
        ValueKind::Bytes => &["decode"],
        ValueKind::Number if !value.is_integer() => &["is_integer"],
        ValueKind::Map if is::<dict::Dict>(value) => &dict::METHODS,
        ValueKind::Map => &dict::METHODS[..dict::READING_METHODS],
        ValueKind::Seq if is::<list::List>(value) => &list::METHODS,
        ValueKind::Seq if type_of(value) == Type::Tuple => &list::METHODS[..list::TUPLE_METHODS],
        ValueKind::Seq => &list::METHODS[..list::READING_METHODS],
        ValueKind::Iterable if is::<set::Set>(value) => &set::METHODS,
        _ => &[],
    }
}

pub(crate) fn call_builtin_method(
    state: &mut State,
    receiver: &Value,
    name: &str,
    args: Args,
) -> Outcome {
    if !methods(receiver).contains(&name) {
        return Err(ErrorKind::UnknownMethod.into());
    }
    if let Some(members) = receiver.downcast_object_ref() {
        return set::call(receiver, members, name, args);
    }
    limits::scan(receiver)?;
    match (receiver.kind(), receiver.as_str()) {
        (ValueKind::String, Some(text)) => string::call(state, text, name, args),
        (ValueKind::Bytes, text) => text
            .map(Value::from)
            .ok_or_else(|| fault("these bytes are not UTF-8")),
        (ValueKind::Map, _) => dict::call(receiver, name, args),
        (ValueKind::Seq, _) => list::call(state, receiver, name, args),
        _ => Ok(Number::of(receiver)
            .is_some_and(|it| it.float().fract() == 0.0)
            .into()),
    }
}

/// A method that is named but not yet called.
struct Bound {
    receiver: Value,
    name: &'static str,
}

pub(super) fn bound(receiver: &Value, name: &str) -> Option<Value> {
    let name = methods(receiver).iter().find(|known| **known == name)?;
    let receiver = receiver.clone();
    Some(Value::from_object(Bound { receiver, name }))
}

impl Drop for Bound {
    fn drop(&mut self) {
        release(std::mem::take(&mut self.receiver));
    }
}

impl fmt::Debug for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let owner = super::type_name(&self.receiver);
        write!(f, "<built-in method {} of {owner} object>", self.name)
    }
}

impl Object for Bound {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn call(self: &Arc<Self>, state: &mut State, args: &[Value]) -> Outcome {
        // `list.sort` can be given itself as its key.
        let _level = limits::Level::enter(limits::STEPS)?;
        Args::unpacked(args, |args| {
            call_builtin_method(state, &self.receiver, self.name, args)
        })
    }
}
