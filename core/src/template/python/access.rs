//! Attributes, subscripts and slices.

use std::ops::Range;

use minijinja::Value;
use minijinja::value::ValueKind;

use super::dict::Namespace;
use super::fixed::steps;
use super::methods::bound;
use super::types::{Number, Type, integer, is_builtin, misuse, type_of};
use super::{items, list, tuple};
use crate::template::arguments::given;
use crate::template::fault::{Outcome, fault, hinted};
use crate::template::limits;

/// `owner.name`. As in Jinja, a dict's method hides its entry of the same name.
pub(crate) fn attribute(owner: &Value, name: &str) -> Option<Value> {
    let entry = || owner.as_object()?.get_value_by_str(name);
    if is_builtin(owner) {
        return bound(owner, name).or_else(entry);
    }
    entry().or_else(|| bound(owner, name))
}

/// `owner[key]`, which falls back on the attribute.
pub(crate) fn item(owner: &Value, key: &Value) -> Outcome<Option<Value>> {
    limits::scan(key)?;
    let found = match (owner.kind(), Number::of(key)) {
        (ValueKind::String | ValueKind::Bytes | ValueKind::Seq, Some(Number::Int(index))) => {
            limits::scan(owner)?;
            let found = owner.get_item(&super::int(index))?;
            Some(found).filter(|found| !found.is_undefined())
        }
        (ValueKind::Seq, Some(Number::Float(_))) | (ValueKind::Iterable, Some(_)) => None,
        _ => owner.as_object().and_then(|object| object.get_value(key)),
    };
    Ok(found.or_else(|| bound(owner, key.as_str()?)))
}

pub(crate) fn assign(owner: &Value, name: &Value, value: &Value) -> Outcome {
    let Some(namespace) = owner.downcast_object_ref::<Namespace>() else {
        return Err(hinted(
            "only the attributes of a namespace can be assigned",
            "make one with namespace(), or change a dict with {% do name.update(...) %}",
        ));
    };
    namespace.assign(name, value).map(Value::from)
}

/// The place of an index that may count from the end.
pub(super) fn position(index: i64, length: usize) -> Option<usize> {
    let index = if index < 0 {
        index + length as i64
    } else {
        index
    };
    usize::try_from(index).ok().filter(|index| *index < length)
}

/// The places that a slice picks.
pub(super) struct Window {
    start: i64,
    step: i64,
    count: usize,
}

impl Window {
    /// A bound that may count from the end, held within the sequence.
    pub(super) fn clamp(index: i64, length: usize) -> usize {
        let index = if index < 0 {
            index + length as i64
        } else {
            index
        };
        index.clamp(0, length as i64) as usize
    }

    /// The range that optional `start` and `end` arguments mean. Its start may lie past its end.
    pub(super) fn forward(
        start: Option<&Value>,
        end: Option<&Value>,
        length: usize,
    ) -> Outcome<Range<usize>> {
        let start = match given(start).map_or(Ok(0), integer)? {
            start if start > length as i64 => length + 1,
            start => Self::clamp(start, length),
        };
        Ok(start..Self::clamp(given(end).map_or(Ok(i64::MAX), integer)?, length))
    }

    fn new([start, stop, step]: [&Value; 3], length: usize) -> Outcome<Self> {
        let step = given(Some(step)).map_or(Ok(1), integer)?;
        if step == 0 {
            return Err(fault("the step of a slice cannot be zero"));
        }
        let length = length as i64;
        let (low, high) = if step > 0 {
            (0, length)
        } else {
            (-1, length - 1)
        };
        let bound = |value: &Value, default| -> Outcome<i64> {
            Ok(match given(Some(value)).map(integer).transpose()? {
                Some(index) if index < 0 => (index + length).max(low),
                Some(index) => index.min(high),
                None => default,
            })
        };
        let (first, last) = if step > 0 { (low, high) } else { (high, low) };
        let start = bound(start, first)?;
        let count = steps(start, bound(stop, last)?, step);
        Ok(Self { start, step, count })
    }

    fn pick<T: Clone>(self, items: &[T]) -> impl Iterator<Item = T> {
        let places = (0..self.count as i64).map(move |index| self.start + index * self.step);
        places.map(|place| items[place as usize].clone())
    }
}

pub(crate) fn slice(owner: &Value, bounds: [&Value; 3]) -> Outcome {
    let kind = type_of(owner);
    if let Some(text) = owner.as_str().filter(|_| kind == Type::Str) {
        limits::scan(owner)?;
        return slice_text(text, bounds).map(Value::from);
    }
    if kind == Type::Undefined && !owner.is_undefined() {
        return Ok(owner.clone());
    }
    if owner.kind() != ValueKind::Seq {
        return Err(misuse(owner, "'{}' object cannot be sliced"));
    }
    let items = items(owner)?;
    let picked = Window::new(bounds, items.len())?.pick(&items);
    Ok(match kind {
        Type::Tuple | Type::Operand => tuple(picked),
        _ => list(picked),
    })
}

fn slice_text(text: &str, bounds: [&Value; 3]) -> Outcome<String> {
    let length = text.chars().count();
    let window = Window::new(bounds, length)?;
    if window.step == 1 && length == text.len() {
        return Ok(text[window.start as usize..][..window.count].to_owned());
    }
    let characters: Vec<char> = text.chars().collect();
    limits::spend(characters.len() / 16)?;
    Ok(window.pick(&characters).collect())
}
