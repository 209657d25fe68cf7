//! Python's list, and the methods that all sequences share.

use std::fmt;
use std::sync::Arc;

use minijinja::value::{Enumerator, Object, ObjectRepr};
use minijinja::{State, Value};
use parking_lot::Mutex;

use super::access::{Window, position};
use super::memory::{Age, Holder, note_link, release};
use super::{equal, integer, items, repr, sort};
use crate::template::arguments::{Args, flag, given, required};
use crate::template::fault::{Outcome, fault};
use crate::template::limits;

/// The methods that change nothing come first.
pub(super) const METHODS: [&str; 11] = [
    "count", "index", "copy", "append", "clear", "extend", "insert", "pop", "remove", "reverse",
    "sort",
];
pub(super) const TUPLE_METHODS: usize = 2;
pub(super) const READING_METHODS: usize = 3;

/// No lock is held while other code runs, since that code may reach the same list.
#[derive(Debug)]
pub(super) struct List {
    items: Mutex<Vec<Value>>,
    age: Age,
}

/// A list that templates can change.
pub(crate) fn list(items: impl IntoIterator<Item = Value>) -> Value {
    let items: Vec<Value> = items.into_iter().collect();
    limits::resize(0, weight(&items));
    Value::from_object(List {
        items: Mutex::new(items),
        age: Age::default(),
    })
}

/// About the bytes that a sequence takes.
pub(super) fn weight(items: &[Value]) -> usize {
    64 + size_of_val(items)
}

impl List {
    pub(super) fn snapshot(&self) -> Vec<Value> {
        self.items.lock().clone()
    }

    fn get(&self, index: usize) -> Option<Value> {
        self.items.lock().get(index).cloned()
    }

    fn len(&self) -> usize {
        self.items.lock().len()
    }

    fn change<T>(&self, change: impl FnOnce(&mut Vec<Value>) -> T) -> T {
        let mut items = self.items.lock();
        let before = weight(&items);
        let result = change(&mut items);
        limits::resize(before, weight(&items));
        result
    }

    fn insert(self: &Arc<Self>, index: i64, value: &Value) -> Outcome<()> {
        note_link(self, value);
        self.change(|items| {
            let index = Window::clamp(index, items.len());
            limits::length(items.len() + 1)?;
            limits::items((items.len() - index) / 16)?;
            items.insert(index, value.clone());
            Ok(())
        })
    }

    fn take(&self, index: i64) -> Outcome {
        self.change(|items| {
            let index = position(index, items.len()).ok_or_else(|| match items.len() {
                0 => fault("pop from empty list"),
                _ => fault("pop index out of range"),
            })?;
            limits::items((items.len() - index) / 16)?;
            Ok(items.remove(index))
        })
    }

    fn sort(&self, state: &mut State, args: Args) -> Outcome<()> {
        let [key, reverse] = args.bind("sort", ["key", "reverse"], 0)?;
        let sorted = sort(self.snapshot(), flag(reverse), |item| match given(key) {
            Some(key) => key.call(state, std::slice::from_ref(item)),
            None => Ok(item.clone()),
        })?;
        self.change(|items| *items = sorted);
        Ok(())
    }
}

pub(super) fn call(state: &mut State, receiver: &Value, name: &str, args: Args) -> Outcome {
    let list = receiver.downcast_object::<List>();
    let Some(list) = list.filter(|_| !METHODS[..READING_METHODS].contains(&name)) else {
        return read(receiver, name, args);
    };
    match name {
        "append" => list.insert(i64::MAX, args.exactly(name, ["object"])?[0])?,
        "insert" => {
            let [index, value] = args.exactly(name, ["index", "object"])?;
            list.insert(integer(index)?, value)?;
        }
        "extend" => {
            let more = items(args.exactly(name, ["iterable"])?[0])?;
            limits::length(list.len() + more.len())?;
            more.iter().for_each(|value| note_link(&list, value));
            list.change(|items| items.extend(more));
        }
        "pop" => {
            let [index] = args.bind(name, ["index"], 0)?;
            return list.take(index.map_or(Ok(-1), integer)?);
        }
        "remove" => {
            let [value] = args.exactly(name, ["value"])?;
            list.take(find(&items(receiver)?, value)? as i64)?;
        }
        "sort" => list.sort(state, args)?,
        "reverse" => {
            args.none(name)?;
            limits::items(list.len())?;
            list.change(|items| items.reverse());
        }
        _ => args.none(name).map(|()| list.clear())?,
    }
    Ok(().into())
}

fn read(receiver: &Value, name: &str, args: Args) -> Outcome {
    let items = items(receiver)?;
    match name {
        "count" => {
            let [value] = args.exactly(name, ["value"])?;
            let matches = items.iter().map(|item| equal(item, value).map(usize::from));
            matches.sum::<Outcome<usize>>().map(Value::from)
        }
        "index" => {
            let [value, start, stop] = args.bind(name, ["value", "start", "stop"], 1)?;
            let range = Window::forward(start, stop, items.len())?;
            let within = items.get(range.clone()).unwrap_or_default();
            Ok((range.start + find(within, required(value))?).into())
        }
        _ => args.none(name).map(|()| list(items)),
    }
}

fn find(items: &[Value], value: &Value) -> Outcome<usize> {
    for (index, item) in items.iter().enumerate() {
        if equal(item, value)? {
            return Ok(index);
        }
    }
    Err(fault(format!("{} is not in list", repr(value))))
}

impl Holder for List {
    fn age(&self) -> Option<&Age> {
        Some(&self.age)
    }

    fn each_held(&self, visit: &mut dyn FnMut(&Value)) {
        self.items.lock().iter().for_each(visit);
    }

    fn clear(&self) {
        release(self.change(std::mem::take));
    }
}

impl Drop for List {
    fn drop(&mut self) {
        let items = std::mem::take(self.items.get_mut());
        limits::resize(weight(&items), 0);
        release(items);
    }
}

impl Object for List {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get(key.as_usize()?)
    }

    fn get_value_by_str(self: &Arc<Self>, _: &str) -> Option<Value> {
        None
    }

    /// A loop sees the items that its body adds or removes.
    fn enumerate(self: &Arc<Self>) -> Enumerator {
        let this = Arc::clone(self);
        Enumerator::Iter(Box::new((0..).map_while(move |index| this.get(index))))
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(self.len())
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        super::print::render(self, f)
    }
}
