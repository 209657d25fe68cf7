//! A running `for` loop, which is also its `loop` variable.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use minijinja::value::{Enumerator, Object, ObjectRepr};
use minijinja::{ErrorKind, State, Value};
use parking_lot::Mutex;

use super::frame::Frame;
use super::macros::Closure;
use crate::template::arguments::Args;
use crate::template::fault::{Outcome, fault, valid};
use crate::template::limits;
use crate::template::python::{self, Items};

pub(super) struct Loop {
    globals: Value,
    condition: Option<Arc<Closure>>,
    /// The routine that `loop(items)` runs.
    recursion: Option<Arc<Closure>>,
    depth: usize,
    cursor: Mutex<Cursor>,
}

/// Items are taken one at a time, so a list that grows and a condition that the body affects are
/// seen as in Python.
#[derive(Default)]
struct Cursor {
    source: Value,
    rest: Option<Items>,
    /// Items that `last` or `length` took early.
    ahead: VecDeque<Value>,
    count: usize,
    length: Option<usize>,
    previous: Option<Value>,
    current: Option<Value>,
    last_changed: Option<Value>,
}

impl Loop {
    pub(super) fn start(
        frame: &Frame,
        source: &Value,
        condition: Option<&Value>,
        recursive: bool,
    ) -> Outcome {
        if source.downcast_object_ref::<Self>().is_some() {
            return Err(fault("'loop' cannot be looped over"));
        }
        let depth = frame.arguments.get(1).filter(|_| recursive);
        Ok(Value::from_object(Self {
            globals: frame.render.globals.clone(),
            condition: condition.and_then(Value::downcast_object),
            recursion: frame.closure.clone().filter(|_| recursive),
            depth: depth.and_then(|it| it.as_ref()?.as_usize()).unwrap_or(0),
            cursor: Mutex::new(Cursor {
                source: source.clone(),
                rest: Some(python::iterate(source)?),
                ..Cursor::default()
            }),
        }))
    }

    /// The next item of the source that meets the condition.
    fn pull(&self) -> Outcome<Option<Value>> {
        loop {
            limits::step(&self.globals)?;
            let Some(item) = self.cursor.lock().rest.as_mut().and_then(Iterator::next) else {
                return Ok(None);
            };
            let item = [valid(item)?];
            let is_kept = match &self.condition {
                Some(test) => test.invoke(&test.outer, Args::of(&item))?.is_true(),
                None => true,
            };
            if is_kept {
                return Ok(item.into_iter().next());
            }
        }
    }

    fn advance(&self) -> Outcome<Option<Value>> {
        let ready = self.cursor.lock().ahead.pop_front();
        let item = ready.map_or_else(|| self.pull(), |item| Ok(Some(item)))?;
        if item.is_some() {
            let mut cursor = self.cursor.lock();
            cursor.count += 1;
            cursor.previous = std::mem::replace(&mut cursor.current, item.clone());
        }
        Ok(item)
    }

    /// Takes items early until `wanted` are waiting, or none is left.
    fn look_ahead(&self, wanted: usize) -> Outcome<()> {
        let mut waiting = self.cursor.lock().ahead.len();
        while waiting < wanted
            && let Some(item) = self.pull()?
        {
            self.cursor.lock().ahead.push_back(item);
            waiting += 1;
            limits::length(waiting)?;
        }
        Ok(())
    }

    fn next_item(&self) -> Outcome<Option<Value>> {
        self.look_ahead(1)?;
        Ok(self.cursor.lock().ahead.front().cloned())
    }

    fn length(&self) -> Outcome<usize> {
        let cursor = self.cursor.lock();
        let unfiltered = || cursor.source.len().filter(|_| self.condition.is_none());
        let known = cursor.length.or_else(unfiltered);
        drop(cursor);
        if known.is_none() {
            self.look_ahead(usize::MAX)?;
        }
        let mut cursor = self.cursor.lock();
        let length = known.unwrap_or(cursor.count + cursor.ahead.len());
        cursor.length = Some(length);
        Ok(length)
    }

    fn attribute(&self, name: &str) -> Outcome<Option<Value>> {
        let index = self.cursor.lock().count as i64;
        Ok(Some(match name {
            "index" => index.into(),
            "index0" => (index - 1).into(),
            "first" => (index == 1).into(),
            "last" => self.next_item()?.is_none().into(),
            "length" => self.length()?.into(),
            "revindex" => (self.length()? as i64 - index + 1).into(),
            "revindex0" => (self.length()? as i64 - index).into(),
            "depth" => (self.depth + 1).into(),
            "depth0" => self.depth.into(),
            "previtem" => return Ok(self.cursor.lock().previous.clone()),
            "nextitem" => return self.next_item(),
            _ => return Ok(None),
        }))
    }

    fn changed(&self, values: &[Value]) -> Outcome<bool> {
        let now = python::tuple(values.iter().cloned());
        let before = self.cursor.lock().last_changed.replace(now.clone());
        before.map_or(Ok(true), |before| Ok(!python::equal(&before, &now)?))
    }
}

impl Drop for Loop {
    fn drop(&mut self) {
        python::release(std::mem::take(self.cursor.get_mut()));
    }
}

impl fmt::Debug for Loop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<LoopContext>")
    }
}

impl Object for Loop {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Value> {
        self.attribute(name).unwrap_or_else(|it| Some(it.into()))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        let this = Arc::clone(self);
        let next = move || this.advance().unwrap_or_else(|it| Some(it.into()));
        Enumerator::Iter(Box::new(std::iter::from_fn(next)))
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        self.length().ok()
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }

    fn call(self: &Arc<Self>, state: &mut State, args: &[Value]) -> Outcome {
        let Some(recursion) = &self.recursion else {
            return Err(fault(
                "loop() can only be called in a loop marked 'recursive'",
            ));
        };
        let [items] = Args::of(args).exactly("loop", ["items"])?;
        let args = [items.clone(), (self.depth + 1).into()];
        recursion.invoke(&Frame::of(state)?, Args::of(&args))
    }

    fn call_method(self: &Arc<Self>, _: &mut State, name: &str, args: &[Value]) -> Outcome {
        match name {
            "changed" => self.changed(args).map(Value::from),
            "cycle" if args.is_empty() => Err(fault("loop.cycle() needs at least one item")),
            "cycle" => Ok(args[self.cursor.lock().count.saturating_sub(1) % args.len()].clone()),
            _ => Err(ErrorKind::UnknownMethod.into()),
        }
    }
}
