//! Values as the keys of dicts and the members of sets.

use std::hash::{Hash, Hasher};

use indexmap::{Equivalent, IndexSet};
use minijinja::Value;

use super::types::{Number, Type, misuse, type_of};
use crate::template::fault::Outcome;
use crate::template::limits;

/// Equal as in Python, so that `1`, `1.0` and `true` are one key.
#[derive(Debug, Clone)]
pub(super) struct Key(pub(super) Value);

impl Key {
    pub(super) fn new(value: &Value) -> Outcome<Self> {
        check_hashable(value, 0)?;
        Ok(Self(value.clone()))
    }
}

fn check_hashable(value: &Value, depth: usize) -> Outcome<()> {
    match type_of(value) {
        Type::List | Type::Dict | Type::Set | Type::View => {
            Err(misuse(value, "unhashable type: '{}'"))
        }
        Type::Tuple => {
            let depth = limits::descend(depth)?;
            let items = super::items(value)?;
            items.iter().try_for_each(|it| check_hashable(it, depth))
        }
        _ => limits::scan(value),
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        if let Some(text) = self.0.as_str() {
            return text.hash(state);
        }
        match (Number::like(&self.0), type_of(&self.0)) {
            (Some(Number::Int(whole)), _) => whole.hash(state),
            (Some(Number::Float(float)), _) if float.fract() == 0.0 => (float as i128).hash(state),
            (Some(Number::Float(float)), _) => float.to_bits().hash(state),
            (_, Type::Operand) => self.0.to_string().hash(state),
            (_, Type::Tuple) => {
                let items = self.0.try_iter().into_iter().flatten();
                items.for_each(|item| Self(item).hash(state));
            }
            _ => {}
        }
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        // Objects all hash alike, so many of them as keys would be slow without costing steps.
        let counted = limits::spend(usize::from(self.0.as_object().is_some()));
        counted
            .and_then(|()| super::equal(&self.0, &other.0))
            .unwrap_or(false)
    }
}

impl Eq for Key {}

/// Looks a string up without making a value of it.
#[derive(Hash)]
pub(super) struct Name<'a>(pub(super) &'a str);

impl Equivalent<Key> for Name<'_> {
    fn equivalent(&self, key: &Key) -> bool {
        key.0.as_str() == Some(self.0)
    }
}

/// Distinct values, in the order in which they came.
#[derive(Debug, Clone, Default)]
pub(crate) struct Keys(pub(super) IndexSet<Key, foldhash::fast::RandomState>);

impl Keys {
    pub(super) fn of(iterable: &Value) -> Outcome<Self> {
        let items = super::items(iterable)?;
        Ok(Self(items.iter().map(Key::new).collect::<Outcome<_>>()?))
    }

    /// Whether the value is new.
    pub(crate) fn insert(&mut self, value: &Value) -> Outcome<bool> {
        limits::length(self.0.len() + 1)?;
        Ok(self.0.insert(Key::new(value)?))
    }
}
