//! One operation at one place in a script. Compiled code calls it with its operands.

use std::ops::Range;
use std::sync::Arc;

use minijinja::value::{Object, ObjectRepr};
use minijinja::{ErrorKind, State, Value};

use super::call::{Shape, call, call_method};
use super::frame::Frame;
use super::looping::Loop;
use super::macros::Closure;
use crate::diagnostic::{Code, Diagnostic};
use crate::template::fault::{Fault, Outcome, hinted, raise, undefined, valid};
use crate::template::filters::{Filter, Test, Unknown};
use crate::template::limits;
use crate::template::native::Mark;
use crate::template::python::{self, BinaryOp, Comparison, Type, type_name};
use crate::template::syntax::Position;

#[derive(Debug)]
pub(crate) enum Operation {
    List,
    Tuple,
    Dict,
    Attribute(Value),
    SetAttribute(Value),
    Item,
    Slice,
    Unpack(usize),
    Negate,
    Binary(BinaryOp),
    Power,
    Compare(Comparison),
    Concat,
    Call(Shape),
    Method(Value, Shape),
    Filter(Filter, Shape),
    Test(Test, Shape),
    /// Starts a loop over a source, with a condition if one follows.
    Loop {
        recursive: bool,
    },
    /// Makes a value of this routine and the variables that it copies.
    Closure(usize),
    /// Whether this parameter was not given.
    IsMissing(usize),
    /// Shows a variable to the macros defined in the frame.
    Share(Box<str>),
    /// Counts this much literal text as output.
    Write(usize),
    /// Stops counting a block's text as output.
    Captured,
    /// Notes a value that a native render prints.
    Print,
    Mark(Mark),
    /// What cannot run is an error only when it is reached.
    Refuse {
        message: Box<str>,
        hint: Box<str>,
    },
}

impl From<Unknown> for Operation {
    fn from(unknown: Unknown) -> Self {
        Self::Refuse {
            message: unknown.message.into(),
            hint: unknown.hint.into(),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Site {
    pub(crate) operation: Operation,
    pub(crate) position: Position,
    /// Where the first operands are written.
    pub(crate) operands: [Range<u32>; 2],
}

impl Object for Site {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn call(self: &Arc<Self>, state: &mut State, operands: &[Value]) -> Outcome {
        match self.perform(state, operands) {
            Ok(value) => limits::admit(value),
            Err(fault) if fault.kind() == ErrorKind::UndefinedError => {
                Err(self.name_undefined(state, operands).unwrap_or(fault))
            }
            Err(fault) => Err(fault),
        }
    }
}

impl Site {
    fn perform(&self, state: &mut State, operands: &[Value]) -> Outcome {
        match (&self.operation, operands) {
            (Operation::List, _) => Ok(python::list(operands.iter().cloned())),
            (Operation::Tuple, _) => Ok(python::tuple(operands.iter().cloned())),
            (Operation::Dict, _) => {
                let pairs = operands.chunks_exact(2);
                python::checked_dict(pairs.map(|pair| (pair[0].clone(), pair[1].clone())))
            }
            (Operation::Attribute(name), [owner]) => {
                let name = name.as_str().unwrap_or_default();
                member(state, owner, python::attribute(owner, name), name)
            }
            (Operation::Item, [owner, key]) => {
                let name = key.as_str().unwrap_or_default();
                member(state, owner, python::item(owner, key)?, name)
            }
            (Operation::SetAttribute(name), [owner, value]) => python::assign(owner, name, value),
            (Operation::Slice, [owner, start, stop, step]) => {
                python::slice(owner, [start, stop, step])
            }
            (Operation::Unpack(count), [value]) => python::unpack(value, *count).map(Value::from),
            (Operation::Negate, [value]) => python::negate(value),
            (Operation::Binary(op), [left, right]) => python::binary(*op, left, right),
            (Operation::Power, [left, right]) => python::power(left, right),
            (Operation::Compare(how), [left, right]) => how.holds(left, right).map(Value::from),
            (Operation::Concat, _) => python::join("", operands),
            (Operation::Filter(filter, shape), [input, rest @ ..]) => {
                limits::scan(input)?;
                let value = shape.with(rest, |args| filter(input, args))?;
                let found = Some(value).filter(|value| !value.is_undefined());
                found.map_or_else(|| missing(state, ""), Ok)
            }
            (Operation::Test(test, shape), [input, rest @ ..]) => {
                shape.with(rest, |args| test(input, args).map(Value::from))
            }
            (Operation::Write(size), []) => limits::write(*size).map(Value::from),
            (Operation::Captured, [text]) => {
                limits::unwrite(text.as_bytes().map_or(0, <[u8]>::len));
                Ok(text.clone())
            }
            (Operation::Refuse { message, hint }, _) => Err(hinted(&**message, &**hint)),
            _ => self.perform_in_frame(state, operands),
        }
    }

    fn perform_in_frame(&self, state: &mut State, operands: &[Value]) -> Outcome {
        let frame = Frame::of(state)?;
        *frame.position.lock() = self.position;
        match (&self.operation, operands) {
            (Operation::Call(shape), [callee, rest @ ..]) => {
                shape.with(rest, |args| call(state, &frame, callee, args))
            }
            (Operation::Method(name, shape), [receiver, rest @ ..]) => shape.with(rest, |args| {
                let name = name.as_str().unwrap_or_default();
                let outcome = call_method(state, &frame, receiver, name, args);
                outcome.unwrap_or_else(|| self.no_method(&frame, receiver, name))
            }),
            (Operation::Loop { recursive }, [source, condition @ ..]) => {
                Loop::start(&frame, source, condition.first(), *recursive)
            }
            (Operation::Closure(routine), _) => Ok(Closure::make(frame, *routine, operands)),
            (Operation::IsMissing(slot), _) => Ok(frame.arguments[*slot].is_none().into()),
            (Operation::Share(name), [value]) => {
                frame.share(name, value.clone());
                Ok(value.clone())
            }
            (Operation::Print, [value]) => {
                frame.render.printed.lock().push(value);
                Ok(value.clone())
            }
            (Operation::Mark(mark), [value, ..]) => {
                let text = python::text(value)?;
                frame.render.printed.lock().mark(&text, *mark)
            }
            _ => unreachable!("the compiler pushes the operands of each operation"),
        }
    }

    fn written<'f>(&self, frame: &'f Frame, operand: usize) -> Option<&'f str> {
        let Range { start, end } = self.operands.get(operand)?.clone();
        let script = frame.program()?.script();
        Some(script.written(start as usize, end as usize)).filter(|text| !text.is_empty())
    }

    fn no_method(&self, frame: &Frame, receiver: &Value, name: &str) -> Outcome {
        if frame.is_lenient() {
            return Ok(python::lenient(name));
        }
        if receiver.is_undefined() {
            return Err(undefined());
        }
        let written = self.written(frame, 0).unwrap_or("it");
        let message = match python::type_of(receiver) {
            Type::Other | Type::Operand => format!("'{written}' has no attribute '{name}'"),
            _ => format!("'{}' object has no attribute '{name}'", type_name(receiver)),
        };
        let otherwise = format!("check the spelling, and what {written} holds here");
        let keys = keys(receiver);
        let known = keys.iter().filter_map(Value::as_str);
        let known = known.chain(python::methods(receiver).iter().copied());
        let diagnostic = Diagnostic::new(Code::TemplateError, message);
        Err(raise(
            diagnostic.with_near_match(name, known, &otherwise).into(),
        ))
    }

    fn name_undefined(&self, state: &State, operands: &[Value]) -> Option<Fault> {
        let frame = Frame::of(state).ok()?;
        let name = self.written(&frame, operands.iter().position(python::is_undefined)?)?;
        let keys = keys(&frame.render.globals);
        let locals = state.known_variables();
        let known = keys.iter().filter_map(Value::as_str);
        let known = known.chain(locals.iter().map(|name| &**name));
        let otherwise = match self.operation {
            Operation::Call(_) => "define this macro, or install the package that has it",
            _ => "check the spelling, or guard it with `is defined`",
        };
        let diagnostic = Diagnostic::new(Code::TemplateError, format!("'{name}' is undefined"));
        let known = known.filter(|known| *known != name && !known.starts_with('-'));
        Some(raise(
            diagnostic.with_near_match(name, known, otherwise).into(),
        ))
    }
}

/// The names that a mapping or a module lists, to suggest one of them.
fn keys(value: &Value) -> Vec<Value> {
    let keys = value.as_object().and_then(|object| object.try_iter());
    keys.into_iter().flatten().take(limits::RANGE).collect()
}

fn member(state: &State, owner: &Value, found: Option<Value>, name: &str) -> Outcome {
    let value = match found {
        Some(value) => return valid(value),
        None => missing(state, name)?,
    };
    if value.is_undefined() && owner.is_undefined() {
        return Err(undefined());
    }
    Ok(value)
}

fn missing(state: &State, name: &str) -> Outcome {
    if Frame::of(state)?.is_lenient() {
        return Ok(python::lenient(name));
    }
    Ok(Value::UNDEFINED)
}
