//! dbt's native rendering: a template that prints one thing gives a value instead of text.

use std::sync::Arc;

use minijinja::Value;

use super::fault::{Outcome, hinted};
use super::{limits, machine, python};

/// What a filter asks its text to be read as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    Text,
    Bool,
    Number,
    Native,
}

impl Mark {
    pub(super) fn of_filter(name: &str) -> Option<Self> {
        match name {
            "as_text" => Some(Self::Text),
            "as_bool" => Some(Self::Bool),
            "as_number" => Some(Self::Number),
            "as_native" => Some(Self::Native),
            _ => None,
        }
    }
}

/// What a native render has printed.
#[derive(Default)]
pub(super) struct Printed {
    first: Option<Value>,
    several: bool,
    /// A marked value is an ordinary string to the template, and is known again by its address.
    marks: Vec<(Arc<str>, Mark)>,
}

impl Printed {
    pub(super) fn push(&mut self, value: &Value) {
        match self.first {
            Some(_) => self.several = true,
            None => self.first = Some(value.clone()),
        }
    }

    pub(super) fn mark(&mut self, text: &str, mark: Mark) -> Outcome {
        limits::length(self.marks.len())?;
        limits::resize(0, text.len());
        let text: Arc<str> = text.into();
        self.marks.push((Arc::clone(&text), mark));
        Ok(text.into())
    }

    pub(super) fn finish(&mut self, text: String) -> Outcome {
        let Some(value) = self.first.take().filter(|_| !self.several) else {
            return Ok(text.into());
        };
        let is_value = |marked: &str| value.as_str().is_some_and(|it| std::ptr::eq(it, marked));
        let mark = match self.marks.iter().find(|(marked, _)| is_value(marked)) {
            None | Some((_, Mark::Text)) => return Ok(value),
            Some((_, mark)) => *mark,
        };
        let literal = machine::literal(&text).unwrap_or(value);
        let (expected, hint) = match (mark, python::type_of(&literal)) {
            (Mark::Native, _) | (Mark::Bool, python::Type::Bool) => return Ok(literal),
            (Mark::Number, python::Type::Int | python::Type::Float) => return Ok(literal),
            (Mark::Bool, _) => ("bool", "as_bool takes True or False, with a capital letter"),
            _ => ("number", "as_number takes a number such as 4 or 0.5"),
        };
        Err(hinted(
            format!("cannot read '{text}' as a {expected}"),
            hint,
        ))
    }
}
