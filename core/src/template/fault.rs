//! Errors inside a render, and how they become diagnostics.

use std::error::Error as _;

use minijinja::value::ValueKind;
use minijinja::{ErrorKind, Value};

use crate::diagnostic::{Code, Diagnostic, Error};

/// An error inside a render.
pub(crate) type Fault = minijinja::Error;

pub(super) type Outcome<T = Value> = Result<T, Fault>;

/// A plain template error. The message is shown as it is.
pub(crate) fn fault(message: impl Into<String>) -> Fault {
    Fault::new(ErrorKind::InvalidOperation, message.into())
}

/// Carries diagnostics out through a render. Those without a path get the place of the call.
pub(crate) fn raise(error: Error) -> Fault {
    fault(error.diagnostics()[0].message.clone()).with_source(error)
}

pub(super) fn hinted(message: impl Into<String>, hint: impl Into<String>) -> Fault {
    let diagnostic = Diagnostic::new(Code::TemplateError, message);
    raise(diagnostic.with_hint(hint).into())
}

/// The use of an undefined value. The operation that meets it adds the name.
pub(super) fn undefined() -> Fault {
    Fault::new(ErrorKind::UndefinedError, "a value is undefined")
}

/// `return(value)` on its way to the nearest macro.
#[derive(Debug, thiserror::Error)]
#[error("return")]
struct Returned(Value);

pub(super) fn returning(value: Value) -> Fault {
    fault("return").with_source(Returned(value))
}

pub(super) fn returned(fault: &Fault) -> Option<Value> {
    let Returned(value) = fault.source()?.downcast_ref()?;
    Some(value.clone())
}

pub(crate) fn to_error(fault: &Fault) -> Error {
    if let Some(error) = fault.source().and_then(|source| source.downcast_ref()) {
        return Error::clone(error);
    }
    if returned(fault).is_some() {
        let diagnostic =
            Diagnostic::new(Code::TemplateError, "return() was called outside a macro");
        return diagnostic
            .with_hint("to leave the rest out, put it in an {% if %}")
            .into();
    }
    let message = fault
        .detail()
        .map_or_else(|| fault.kind().to_string(), str::to_owned);
    Error::new(Code::TemplateError, message)
}

/// Attributes and iterators cannot fail in minijinja, so they give a value that holds the error.
pub(super) fn valid(value: Value) -> Outcome {
    if value.as_object().is_some() || value.kind() != ValueKind::Invalid {
        return Ok(value);
    }
    let mut checked = Value::from(vec![value]).try_iter()?.checked();
    checked.next().unwrap_or(Ok(Value::UNDEFINED))
}
