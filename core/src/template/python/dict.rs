//! Python's dict, and Jinja's namespace.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::Value;
use minijinja::value::{Enumerator, Object, ObjectRepr, ValueKind};
use parking_lot::RwLock;

use super::fixed::{Flavour, fixed};
use super::key::{Key, Name};
use super::memory::{Age, Holder, note_link, release};
use super::{entries, items, repr, tuple, unpack};
use crate::template::arguments::{Args, required};
use crate::template::fault::{Outcome, fault, valid};
use crate::template::limits;

/// The methods that change nothing come first.
pub(super) const METHODS: [&str; 11] = [
    "get",
    "items",
    "keys",
    "values",
    "copy",
    "fromkeys",
    "update",
    "pop",
    "setdefault",
    "popitem",
    "clear",
];
pub(super) const READING_METHODS: usize = 6;

type Entries = IndexMap<Key, Value, foldhash::fast::RandomState>;

/// No lock is held while a template's code runs, since that code may reach the same dict.
#[derive(Debug)]
pub(super) struct Dict {
    entries: RwLock<Entries>,
    age: Age,
}

/// An ordered dict that templates can change.
pub(crate) fn dict(entries: impl IntoIterator<Item = (Value, Value)>) -> Value {
    let entries = entries.into_iter().map(|(key, value)| (Key(key), value));
    Value::from_object(Dict::new(entries.collect()))
}

/// Refuses keys that Python would.
pub(crate) fn checked_dict(entries: impl IntoIterator<Item = (Value, Value)>) -> Outcome {
    let entries = entries
        .into_iter()
        .map(|(key, value)| Ok((Key::new(&key)?, value)));
    Ok(Value::from_object(Dict::new(
        entries.collect::<Outcome<_>>()?,
    )))
}

/// Python's `dict(...)`.
pub(crate) fn dict_from(args: Args) -> Outcome {
    checked_dict(given_entries("dict", args)?)
}

/// The entries of a mapping or a list of pairs, and then of the keywords.
fn given_entries(function: &str, args: Args) -> Outcome<Vec<(Value, Value)>> {
    let mut found = match Args::of(args.positional).bind(function, ["entries"], 0)? {
        [None] => Vec::new(),
        [Some(source)] if source.kind() == ValueKind::Map => entries(source)?,
        [Some(source)] => items(source)?.iter().map(pair).collect::<Outcome<_>>()?,
    };
    let keywords = args.keywords.iter();
    found.extend(keywords.map(|(name, value)| (name.as_str().into(), value.clone())));
    Ok(found)
}

fn pair(item: &Value) -> Outcome<(Value, Value)> {
    let both = unpack(item, 2)?;
    Ok((both[0].clone(), both[1].clone()))
}

/// About the bytes that a dict takes.
fn weight(entries: &Entries) -> usize {
    128 + 72 * entries.len()
}

impl Dict {
    fn new(entries: Entries) -> Self {
        limits::resize(0, weight(&entries));
        Self {
            entries: RwLock::new(entries),
            age: Age::default(),
        }
    }

    fn change<T>(&self, change: impl FnOnce(&mut Entries) -> T) -> T {
        let mut entries = self.entries.write();
        let before = weight(&entries);
        let result = change(&mut entries);
        limits::resize(before, weight(&entries));
        result
    }

    fn insert(self: &Arc<Self>, key: &Value, value: &Value) -> Outcome<()> {
        let key = Key::new(key)?;
        note_link(self, value);
        self.change(|entries| {
            entries.insert(key, value.clone());
            limits::length(entries.len())
        })
    }

    /// One step, so that two threads which fill one cache agree on its value.
    fn set_default(self: &Arc<Self>, key: &Value, default: Value) -> Outcome {
        let key = Key::new(key)?;
        note_link(self, &default);
        self.change(|entries| {
            limits::length(entries.len())?;
            Ok(entries.entry(key).or_insert(default).clone())
        })
    }

    fn pop(&self, key: &Value, default: Option<&Value>) -> Outcome {
        let hashed = Key::new(key)?;
        limits::items(self.entries.read().len() / 16)?;
        let found = self.change(|entries| entries.shift_remove(&hashed));
        let missing = || fault(format!("the dict has no key {}", repr(key)));
        found.or_else(|| default.cloned()).ok_or_else(missing)
    }
}

pub(super) fn call(receiver: &Value, name: &str, args: Args) -> Outcome {
    let dict = receiver.downcast_object::<Dict>();
    let Some(dict) = dict.filter(|_| !METHODS[..READING_METHODS].contains(&name)) else {
        return read(receiver, name, args);
    };
    match name {
        "update" => {
            for (key, value) in given_entries(name, args)? {
                dict.insert(&key, &value)?;
            }
            Ok(().into())
        }
        "pop" => {
            let [key, default] = args.bind(name, ["key", "default"], 1)?;
            dict.pop(required(key), default)
        }
        "setdefault" => {
            let [key, default] = args.bind(name, ["key", "default"], 1)?;
            dict.set_default(required(key), or_none(default))
        }
        "popitem" => {
            args.none(name)?;
            let last = dict.change(IndexMap::pop);
            let (Key(key), value) = last.ok_or_else(|| fault("popitem(): the dict is empty"))?;
            Ok(tuple([key, value]))
        }
        _ => args.none(name).map(|()| dict.clear()).map(Value::from),
    }
}

fn or_none(value: Option<&Value>) -> Value {
    value.cloned().unwrap_or(().into())
}

/// The entry of any mapping.
pub(super) fn lookup(mapping: &Value, key: &Value) -> Outcome<Option<Value>> {
    let Key(key) = Key::new(key)?;
    let found = mapping.as_object().and_then(|it| it.get_value(&key));
    found.map(valid).transpose()
}

fn read(receiver: &Value, name: &str, args: Args) -> Outcome {
    if name == "get" {
        let [key, default] = args.bind(name, ["key", "default"], 1)?;
        return Ok(lookup(receiver, required(key))?.unwrap_or_else(|| or_none(default)));
    }
    if name == "fromkeys" {
        let [keys, value] = args.bind(name, ["iterable", "value"], 1)?;
        let keys = items(required(keys))?.into_iter();
        return checked_dict(keys.map(|key| (key, or_none(value))));
    }
    args.none(name)?;
    if name == "keys" {
        return Ok(fixed(Flavour::Keys, items(receiver)?));
    }
    let entries = entries(receiver)?.into_iter();
    Ok(match name {
        "items" => fixed(
            Flavour::Items,
            entries.map(|(key, value)| tuple([key, value])),
        ),
        "values" => fixed(Flavour::Values, entries.map(|(_, value)| value)),
        _ => dict(entries),
    })
}

impl Holder for Dict {
    fn age(&self) -> Option<&Age> {
        Some(&self.age)
    }

    fn each_held(&self, visit: &mut dyn FnMut(&Value)) {
        self.entries.read().values().for_each(visit);
    }

    fn clear(&self) {
        release(self.change(std::mem::take));
    }
}

impl Drop for Dict {
    fn drop(&mut self) {
        let entries = std::mem::take(self.entries.get_mut());
        limits::resize(weight(&entries), 0);
        release(entries);
    }
}

impl Object for Dict {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        if let Some(name) = key.as_str() {
            return self.get_value_by_str(name);
        }
        let key = Key::new(key).ok()?;
        self.entries.read().get(&key).cloned()
    }

    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Value> {
        self.entries.read().get(&Name(name)).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        let entries = self.entries.read();
        let pairs = entries.iter().map(|(key, it)| (key.0.clone(), it.clone()));
        Enumerator::KeyValueIter(Box::new(pairs.collect::<Vec<_>>().into_iter()))
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(self.entries.read().len())
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        super::print::render(self, f)
    }
}

/// The one kind of object whose attributes `set` can assign.
#[derive(Debug)]
pub(super) struct Namespace {
    pub(super) attributes: Value,
}

pub(crate) fn namespace(args: Args) -> Outcome {
    let attributes = checked_dict(given_entries("namespace", args)?)?;
    Ok(Value::from_object(Namespace { attributes }))
}

impl Namespace {
    pub(super) fn assign(&self, name: &Value, value: &Value) -> Outcome<()> {
        let attributes = self.attributes.downcast_object::<Dict>();
        attributes.map_or(Ok(()), |attributes| attributes.insert(name, value))
    }
}

impl Holder for Namespace {
    fn each_held(&self, visit: &mut dyn FnMut(&Value)) {
        visit(&self.attributes);
    }
}

impl Object for Namespace {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Value> {
        self.attributes.as_object()?.get_value_by_str(name)
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        super::print::render(self, f)
    }
}
