//! Calls values and their methods.

use std::sync::Arc;

use minijinja::{ErrorKind, State, Value};

use super::frame::{Frame, Render};
use super::macros::{Closure, Macro};
use crate::template::arguments::{Args, Arguments, Function};
use crate::template::fault::{Outcome, fault, undefined, valid};
use crate::template::machine;
use crate::template::python::{self, type_name};

/// How one argument is written.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Passing {
    Positional,
    Keyword(String),
    Spread,
    SpreadKeywords,
}

/// How the arguments of a call are written.
#[derive(Debug, Default)]
pub(crate) struct Shape {
    /// Empty when all are positional.
    passing: Vec<Passing>,
}

impl Shape {
    pub(crate) fn new(passing: Vec<Passing>) -> Self {
        if passing.iter().all(|it| *it == Passing::Positional) {
            return Self::default();
        }
        Self { passing }
    }

    /// Runs `call` on the arguments that these values make.
    pub(super) fn with(&self, values: &[Value], call: impl FnOnce(Args) -> Outcome) -> Outcome {
        if self.passing.is_empty() {
            return call(Args::of(values));
        }
        let mut arguments = Arguments::default();
        for (passing, value) in self.passing.iter().zip(values) {
            match passing {
                Passing::Positional => arguments.positional.push(value.clone()),
                Passing::Spread => python::append_all(&mut arguments.positional, value)?,
                Passing::Keyword(name) => arguments.keywords.push((name.clone(), value.clone())),
                Passing::SpreadKeywords => spread_keywords(value, &mut arguments.keywords)?,
            }
        }
        if arguments.keywords.len() > 1 {
            check_distinct(&arguments.keywords)?;
        }
        call(arguments.as_args())
    }
}

fn check_distinct(keywords: &[(String, Value)]) -> Outcome<()> {
    let mut names: Vec<&str> = keywords.iter().map(|(name, _)| &**name).collect();
    names.sort_unstable();
    match names.windows(2).find(|pair| pair[0] == pair[1]) {
        Some([name, _]) => Err(fault(format!("keyword argument '{name}' is given twice"))),
        _ => Ok(()),
    }
}

fn spread_keywords(mapping: &Value, keywords: &mut Vec<(String, Value)>) -> Outcome<()> {
    for (key, value) in python::entries(mapping)? {
        let key = key
            .as_str()
            .ok_or_else(|| fault("keywords must be strings"))?;
        keywords.push((key.to_owned(), value));
    }
    Ok(())
}

pub(crate) fn call_from_host(render: &Arc<Render>, callee: &Value, args: Args) -> Outcome {
    let frame = Arc::new(Frame::new(render));
    if let Some(callee) = callee.downcast_object_ref::<Macro>() {
        return callee.invoke(&frame, args);
    }
    let names = Value::from_dyn_object(Arc::clone(&frame));
    machine::with_state(names, |state| call(state, &frame, callee, args))
}

pub(super) fn call(state: &mut State, frame: &Arc<Frame>, callee: &Value, args: Args) -> Outcome {
    if let Some(callee) = callee.downcast_object_ref::<Macro>() {
        return callee.invoke(frame, args);
    }
    if let Some(callee) = callee.downcast_object_ref::<Function>() {
        return callee.invoke(state, args);
    }
    if let Some(callee) = callee.downcast_object::<Closure>() {
        return callee.invoke(frame, args);
    }
    match callee.as_object() {
        Some(object) => args.packed(|args| object.call(state, args)),
        None if callee.is_undefined() && frame.is_lenient() => Ok(python::lenient("")),
        None if callee.is_undefined() => Err(undefined()),
        None => Err(fault(format!(
            "'{}' object is not callable",
            type_name(callee)
        ))),
    }
}

/// Gives `None` when the receiver has no such method.
pub(super) fn call_method(
    state: &mut State,
    frame: &Arc<Frame>,
    receiver: &Value,
    name: &str,
    args: Args,
) -> Option<Outcome> {
    let mut member = None;
    let host = receiver
        .as_object()
        .filter(|_| !python::is_builtin(receiver));
    if let Some(object) = host {
        match args.packed(|args| object.call_method(state, name, args)) {
            Err(fault) if fault.kind() == ErrorKind::UnknownMethod => {}
            outcome => return Some(outcome),
        }
        member = object.get_value_by_str(name);
    }
    // A host's own `get` wins over the dict method, but its entry named `items` does not.
    let is_own = |member: &Value| !member.is_undefined() && python::is_callable(member);
    if !member.as_ref().is_some_and(is_own) && python::methods(receiver).contains(&name) {
        return Some(python::call_builtin_method(state, receiver, name, args));
    }
    if host.is_none() {
        member = python::attribute(receiver, name);
    }
    let member = member.filter(|member| !member.is_undefined())?;
    Some(valid(member).and_then(|member| call(state, frame, &member, args)))
}
