//! Sequences that cannot change: tuples, the views of a dict, ranges and generators.

use std::fmt;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{Enumerator, Object, ObjectRepr};
use parking_lot::Mutex;

use super::integer;
use super::list::weight;
use super::memory::{Holder, release};
use crate::template::arguments::{Args, required};
use crate::template::fault::{Outcome, fault};
use crate::template::limits;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Flavour {
    Tuple,
    /// The tuple that `groupby` gives, whose items have names.
    Group,
    Keys,
    Values,
    Items,
}

#[derive(Debug)]
pub(super) struct Fixed {
    pub(super) flavour: Flavour,
    pub(super) items: Vec<Value>,
}

pub(super) fn fixed(flavour: Flavour, items: impl IntoIterator<Item = Value>) -> Value {
    let items: Vec<Value> = items.into_iter().collect();
    limits::resize(0, weight(&items));
    Value::from_object(Fixed { flavour, items })
}

pub(crate) fn tuple(items: impl IntoIterator<Item = Value>) -> Value {
    fixed(Flavour::Tuple, items)
}

pub(crate) fn group(grouper: Value, members: Value) -> Value {
    fixed(Flavour::Group, [grouper, members])
}

impl Fixed {
    pub(super) fn name(&self) -> &'static str {
        match self.flavour {
            Flavour::Tuple | Flavour::Group => "tuple",
            Flavour::Keys => "dict_keys",
            Flavour::Values => "dict_values",
            Flavour::Items => "dict_items",
        }
    }
}

impl Holder for Fixed {
    fn each_held(&self, visit: &mut dyn FnMut(&Value)) {
        self.items.iter().for_each(visit);
    }
}

impl Drop for Fixed {
    fn drop(&mut self) {
        limits::resize(weight(&self.items), 0);
        release(std::mem::take(&mut self.items));
    }
}

impl Object for Fixed {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        match self.flavour {
            Flavour::Tuple | Flavour::Group => ObjectRepr::Seq,
            _ => ObjectRepr::Iterable,
        }
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let index = match (self.flavour, key.as_str()) {
            (Flavour::Group, Some("grouper")) => 0,
            (Flavour::Group, Some("list")) => 1,
            (_, Some(_)) => return None,
            (_, None) => key.as_usize()?,
        };
        self.items.get(index).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(self.items.len())
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        super::print::render(self, f)
    }
}

#[derive(Debug)]
pub(super) struct Range {
    start: i64,
    stop: i64,
    step: i64,
    length: usize,
}

/// How many steps lie between two bounds.
pub(super) fn steps(start: i64, stop: i64, step: i64) -> usize {
    let distance = ((stop - start) * step.signum()).max(0).unsigned_abs();
    usize::try_from(distance.div_ceil(step.unsigned_abs())).unwrap_or(usize::MAX)
}

pub(crate) fn range(args: Args) -> Outcome {
    let [first, stop, step] = args.bind("range", ["start", "stop", "step"], 1)?;
    let first = integer(required(first))?;
    let (start, stop) = match stop {
        Some(stop) => (first, integer(stop)?),
        None => (0, first),
    };
    let step = step.map_or(Ok(1), integer)?;
    if step == 0 {
        return Err(fault("the step of a range cannot be zero"));
    }
    let length = steps(start, stop, step);
    if length > limits::RANGE {
        let message = format!("a range has more than {} numbers", limits::RANGE);
        return Err(limits::exceeded(message, "make long series in SQL"));
    }
    Ok(Value::from_object(Range {
        start,
        stop,
        step,
        length,
    }))
}

impl Object for Range {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        Some(Value::from(match key.as_str() {
            Some("start") => self.start,
            Some("stop") => self.stop,
            Some("step") => self.step,
            _ => self.start + self.step * key.as_usize().filter(|it| *it < self.length)? as i64,
        }))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(self.length)
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.step {
            1 => write!(f, "range({}, {})", self.start, self.stop),
            step => write!(f, "range({}, {}, {step})", self.start, self.stop),
        }
    }
}

/// As in Python, it is always true, has no length, and gives each item once.
#[derive(Debug)]
pub(super) struct Generator {
    rest: Mutex<std::vec::IntoIter<Value>>,
    weight: usize,
}

pub(crate) fn generator(items: Vec<Value>) -> Value {
    let weight = weight(&items);
    limits::resize(0, weight);
    let rest = Mutex::new(items.into_iter());
    Value::from_object(Generator { rest, weight })
}

impl Drop for Generator {
    fn drop(&mut self) {
        limits::resize(self.weight, 0);
        release(std::mem::take(self.rest.get_mut()));
    }
}

impl Object for Generator {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Iterable
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        let this = Arc::clone(self);
        Enumerator::Iter(Box::new(std::iter::from_fn(move || {
            this.rest.lock().next()
        })))
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        super::print::render(self, f)
    }
}
