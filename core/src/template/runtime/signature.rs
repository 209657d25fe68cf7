//! What a routine takes, and how a call's arguments fill it.

use minijinja::Value;

use crate::diagnostic::{Code, Diagnostic, counted};
use crate::template::arguments::Args;
use crate::template::fault::{Fault, Outcome, hinted, raise};
use crate::template::python;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Template,
    /// The only role that `return` stops at.
    Macro,
    /// The body of a call block.
    Caller,
    /// A recursive loop, or a loop's condition.
    Block,
}

impl Role {
    pub(crate) fn takes_specials(self) -> bool {
        matches!(self, Self::Macro | Self::Caller)
    }
}

/// A variable that a macro is given because it reads it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Special {
    Caller,
    Varargs,
    Kwargs,
}

impl Special {
    pub(crate) fn named(name: &str) -> Option<Self> {
        match name {
            "caller" => Some(Self::Caller),
            "varargs" => Some(Self::Varargs),
            "kwargs" => Some(Self::Kwargs),
            _ => None,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Signature {
    pub(crate) name: String,
    pub(crate) role: Role,
    pub(crate) parameters: Vec<String>,
    pub(crate) specials: Vec<Special>,
    /// Variables of the routine around it, copied when the closure is made.
    pub(crate) copied: Vec<String>,
    /// Globals that it cannot see.
    pub(crate) hidden: Vec<String>,
    /// A guess at the size of its output.
    pub(crate) text_size: usize,
}

impl Signature {
    /// Where `bind` puts a name.
    pub(super) fn slot(&self, name: &str) -> Option<usize> {
        if let Some(slot) = self.parameters.iter().position(|it| it == name) {
            return Some(slot);
        }
        let is_named = |special: &Special| Special::named(name) == Some(*special);
        Some(self.parameters.len() + self.specials.iter().position(is_named)?)
    }

    /// The parameters and then the specials. What was not given is `None`.
    pub(super) fn bind(&self, args: Args) -> Outcome<Vec<Option<Value>>> {
        let count = args.positional.len().min(self.parameters.len());
        let (given, extra) = args.positional.split_at(count);
        if !extra.is_empty() && !self.specials.contains(&Special::Varargs) {
            return Err(self.too_many(args.positional.len()));
        }
        let mut slots = Vec::with_capacity(self.parameters.len() + self.specials.len());
        slots.extend(given.iter().cloned().map(Some));
        slots.resize(self.parameters.len(), None);

        let mut caller = None;
        let mut others = Vec::new();
        for (name, value) in args.keywords {
            if let Some(slot) = self.parameters[count..].iter().position(|it| it == name) {
                slots[count + slot] = Some(value.clone());
            } else if name == "caller" && self.specials.contains(&Special::Caller) {
                caller = Some(value.clone()).filter(|caller| !caller.is_none());
            } else if self.specials.contains(&Special::Kwargs) {
                others.push((Value::from(name.as_str()), value.clone()));
            } else {
                return Err(self.unexpected(name));
            }
        }
        slots.extend(self.specials.iter().map(|special| match special {
            Special::Caller => caller.take(),
            Special::Varargs => Some(python::tuple(extra.iter().cloned())),
            Special::Kwargs => Some(python::dict(others.drain(..))),
        }));
        Ok(slots)
    }

    fn usage(&self) -> String {
        let parameters = self.parameters.join(", ");
        format!("it is defined as {}({parameters})", self.name)
    }

    fn too_many(&self, given: usize) -> Fault {
        let (name, most) = (&self.name, counted(self.parameters.len(), "argument"));
        let message = format!("macro '{name}' takes at most {most} ({given} given)");
        hinted(message, self.usage())
    }

    fn unexpected(&self, keyword: &str) -> Fault {
        let name = &self.name;
        if self.parameters.iter().any(|it| it == keyword) {
            let message = format!("macro '{name}' got multiple values for argument '{keyword}'");
            return hinted(message, self.usage());
        }
        if keyword == "caller" {
            let message = format!("macro '{name}' takes no call block");
            return hinted(message, "a macro prints its call block with {{ caller() }}");
        }
        let message = format!("macro '{name}' takes no keyword argument '{keyword}'");
        let known = self.parameters.iter().map(String::as_str);
        let diagnostic = Diagnostic::new(Code::TemplateError, message);
        raise(
            diagnostic
                .with_near_match(keyword, known, &self.usage())
                .into(),
        )
    }
}
