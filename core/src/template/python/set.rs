//! Python's set. It keeps the order of insertion, so that a render always gives the same text.

use std::fmt;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{Enumerator, Object, ObjectRepr};
use parking_lot::Mutex;

use super::key::{Key, Keys};
use super::memory::release;
use super::repr;
use crate::template::arguments::Args;
use crate::template::fault::{Outcome, fault};
use crate::template::limits;

pub(super) const METHODS: [&str; 17] = [
    "add",
    "clear",
    "copy",
    "difference",
    "difference_update",
    "discard",
    "intersection",
    "intersection_update",
    "isdisjoint",
    "issubset",
    "issuperset",
    "pop",
    "remove",
    "symmetric_difference",
    "symmetric_difference_update",
    "union",
    "update",
];

#[derive(Debug)]
pub(super) struct Set(Mutex<Keys>);

pub(crate) fn set(items: impl IntoIterator<Item = Value>) -> Value {
    Set::value(Keys(items.into_iter().map(Key).collect()))
}

/// About the bytes that a set takes.
fn weight(keys: &Keys) -> usize {
    128 + 48 * keys.0.len()
}

impl Set {
    fn value(keys: Keys) -> Value {
        limits::resize(0, weight(&keys));
        Value::from_object(Self(Mutex::new(keys)))
    }

    pub(super) fn contains(&self, value: &Value) -> Outcome<bool> {
        let key = Key::new(value)?;
        Ok(self.0.lock().0.contains(&key))
    }

    fn change<T>(&self, change: impl FnOnce(&mut Keys) -> T) -> T {
        let mut keys = self.0.lock();
        let before = weight(&keys);
        let result = change(&mut keys);
        limits::resize(before, weight(&keys));
        result
    }

    fn remove(&self, value: &Value) -> Outcome<bool> {
        let key = Key::new(value)?;
        limits::items(self.0.lock().0.len() / 16)?;
        Ok(self.change(|keys| keys.0.shift_remove(&key)))
    }
}

/// Combines two iterables as the set method of this name does.
pub(super) fn combine(name: &str, first: &Value, others: &[Value]) -> Outcome {
    combined(name, first, others).map(Set::value)
}

fn combined(name: &str, first: &Value, others: &[Value]) -> Outcome<Keys> {
    let Keys(mut keys) = Keys::of(first)?;
    for other in others {
        let Keys(other) = Keys::of(other)?;
        match name {
            "union" => keys.extend(other),
            "intersection" => keys.retain(|key| other.contains(key)),
            "difference" => keys.retain(|key| !other.contains(key)),
            _ => keys = keys.symmetric_difference(&other).cloned().collect(),
        }
        limits::length(keys.len())?;
    }
    Ok(Keys(keys))
}

pub(super) fn is_subset(inner: &Value, outer: &Value) -> Outcome<bool> {
    Ok(Keys::of(inner)?.0.is_subset(&Keys::of(outer)?.0))
}

pub(super) fn call(receiver: &Value, set: &Set, name: &str, args: Args) -> Outcome {
    let only = || args.exactly(name, ["value"]).map(|[value]| value);
    match name {
        "add" => {
            let value = only()?;
            set.change(|keys| keys.insert(value))?;
        }
        "discard" | "remove" => {
            if !set.remove(only()?)? && name == "remove" {
                return Err(fault(format!("{} is not in the set", repr(only()?))));
            }
        }
        "pop" => {
            let last = args.none(name).map(|()| set.change(|keys| keys.0.pop()))?;
            return Ok(last.ok_or_else(|| fault("pop from an empty set"))?.0);
        }
        "clear" => args
            .none(name)
            .map(|()| set.change(|keys| keys.0.clear()))?,
        "copy" => return args.none(name).and_then(|()| combine(name, receiver, &[])),
        "issubset" => return is_subset(receiver, only()?).map(Value::from),
        "issuperset" => return is_subset(only()?, receiver).map(Value::from),
        "isdisjoint" => {
            return Ok(Keys::of(receiver)?
                .0
                .is_disjoint(&Keys::of(only()?)?.0)
                .into());
        }
        _ => {
            let others = args.only_positional(name)?;
            let in_place = name.strip_suffix("_update");
            let Some(name) = in_place.or((name == "update").then_some("union")) else {
                return combine(name, receiver, others);
            };
            let result = combined(name, receiver, others)?;
            set.change(|keys| *keys = result);
        }
    }
    Ok(().into())
}

impl Drop for Set {
    fn drop(&mut self) {
        let keys = std::mem::take(self.0.get_mut());
        limits::resize(weight(&keys), 0);
        release(keys);
    }
}

impl Object for Set {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Iterable
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.0.lock().0.iter().map(|key| key.0.clone()).collect())
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(self.0.lock().0.len())
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        super::print::render(self, f)
    }
}
