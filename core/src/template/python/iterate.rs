//! The items, entries and length of any value.

use minijinja::Value;
use minijinja::value::ValueKind;

use super::fixed::Fixed;
use super::list::List;
use super::types::{Type, misuse, type_of};
use crate::template::fault::{Outcome, fault, valid};
use crate::template::limits;

pub(crate) type Items = Box<dyn Iterator<Item = Value> + Send + Sync>;

/// An item may hold an error, which `valid` finds.
pub(crate) fn iterate(value: &Value) -> Outcome<Items> {
    let items: Option<Items> = match value.as_object() {
        Some(object) => {
            // These copy their keys first, however few of them the loop then takes.
            if matches!(type_of(value), Type::Dict | Type::Set) {
                limits::items(object.enumerator_len().unwrap_or(0))?;
            }
            object.try_iter()
        }
        None if value.is_none() => None,
        None => value.try_iter().ok().map(|it| Box::new(it) as Items),
    };
    items.ok_or_else(|| misuse(value, "'{}' object is not iterable"))
}

pub(crate) fn items(value: &Value) -> Outcome<Vec<Value>> {
    let items = if let Some(list) = value.downcast_object_ref::<List>() {
        list.snapshot()
    } else if let Some(fixed) = value.downcast_object_ref::<Fixed>() {
        fixed.items.clone()
    } else {
        let items = iterate(value)?.take(limits::ITEMS + 1);
        items.map(valid).collect::<Outcome<_>>()?
    };
    limits::items(items.len())?;
    Ok(items)
}

pub(crate) fn append_all(target: &mut Vec<Value>, source: &Value) -> Outcome<()> {
    let more = items(source)?;
    limits::length(target.len() + more.len())?;
    target.extend(more);
    Ok(())
}

pub(crate) fn entries(mapping: &Value) -> Outcome<Vec<(Value, Value)>> {
    let object = mapping
        .as_object()
        .filter(|_| mapping.kind() == ValueKind::Map);
    let pairs = object.and_then(|object| object.try_iter_pairs());
    let pairs = pairs.ok_or_else(|| misuse(mapping, "'{}' object is not a mapping"))?;
    let pairs = pairs.take(limits::ITEMS + 1);
    let pairs = pairs.map(|(key, value)| Ok((key, valid(value)?)));
    let pairs: Vec<_> = pairs.collect::<Outcome<_>>()?;
    limits::items(pairs.len())?;
    Ok(pairs)
}

pub(crate) fn unpack(value: &Value, count: usize) -> Outcome<Vec<Value>> {
    let items = items(value)?;
    let problem = match items.len() {
        found if found == count => return Ok(items),
        found if found < count => "not enough",
        _ => "too many",
    };
    let counts = format!("expected {count}, got {}", items.len());
    Err(fault(format!("{problem} values to unpack ({counts})")))
}

pub(crate) fn length(value: &Value) -> Outcome<usize> {
    let length = if value.is_undefined() {
        Some(0)
    } else {
        value.len()
    };
    length.ok_or_else(|| match type_of(value) {
        Type::Generator => fault("a generator has no length; pass it through `list` first"),
        _ => misuse(value, "object of type '{}' has no length"),
    })
}
