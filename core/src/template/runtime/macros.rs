//! Macros as values: those of a project's files, and those that a template defines as it runs.

use std::fmt;
use std::sync::{Arc, OnceLock};

use minijinja::value::{Object, ObjectRepr};
use minijinja::{State, Value};

use super::frame::Frame;
use super::signature::Role;
use crate::diagnostic::Result;
use crate::template::arguments::Args;
use crate::template::fault::Outcome;
use crate::template::machine::{self, Form, Program, Survey};
use crate::template::syntax::Script;
use crate::template::{Block, BlockKind, Engine, Source, Undefined, limits, python};

/// A macro, generic test or materialization. It runs over the globals of whoever calls it.
pub(crate) struct Macro {
    name: String,
    script: Arc<Script>,
    survey: Survey,
    /// Most macros of a project are never called, and code takes far more room than text.
    program: OnceLock<Arc<Program>>,
}

impl Macro {
    /// Checks the block's syntax.
    pub(crate) fn compile(
        engine: &Engine,
        path: &str,
        file_text: &str,
        block: &Block,
    ) -> Result<Arc<Self>> {
        let name = match &block.kind {
            BlockKind::Test => format!("test_{}", block.name),
            BlockKind::Materialization { adapter, .. } => {
                format!("materialization_{}_{adapter}", block.name)
            }
            _ => block.name.clone(),
        };
        engine.contained(Some(path), || {
            let tag = block.span.end - file_text[block.span.clone()].trim_start().len();
            // The indentation keeps the columns of the first line true.
            let start = file_text[..tag].trim_end_matches([' ', '\t']).len();
            let script = Script::template(Source {
                path,
                text: &file_text[start..block.span.end],
                first_line: block.line,
            })?;
            Ok(Arc::new(Self {
                name,
                survey: machine::survey(&script)?,
                script,
                program: OnceLock::new(),
            }))
        })
    }

    pub(crate) fn value(self: &Arc<Self>) -> Value {
        Value::from_dyn_object(Arc::clone(self))
    }

    /// What it calls by name: `foo`, `package.foo`, `dispatch:foo` or `dispatch:namespace.foo`.
    pub(crate) fn calls(&self) -> &[String] {
        &self.survey.calls
    }

    pub(super) fn invoke(&self, caller: &Arc<Frame>, args: Args) -> Outcome {
        super::calls::note(caller, Some(&self.script.path), &self.name);
        let program = match self.program.get() {
            Some(program) => program,
            None => {
                let (script, form) = (Arc::clone(&self.script), Form::Macro(&self.name));
                let program = Program::compile(script, form, Undefined::Strict)?;
                self.program.get_or_init(|| program)
            }
        };
        caller.invoke((program, program.main()), None, args)
    }
}

impl fmt::Debug for Macro {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<Macro '{}'>", self.name)
    }
}

impl Object for Macro {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn call(self: &Arc<Self>, state: &mut State, args: &[Value]) -> Outcome {
        Args::unpacked(args, |args| self.invoke(&Frame::of(state)?, args))
    }
}

/// A routine with the variables of the place that defines it.
pub(super) struct Closure {
    program: Arc<Program>,
    routine: usize,
    copies: Vec<Value>,
    pub(super) outer: Arc<Frame>,
}

impl Closure {
    pub(super) fn make(outer: Arc<Frame>, routine: usize, copies: &[Value]) -> Value {
        let Some(program) = outer.program().cloned() else {
            return Value::UNDEFINED;
        };
        limits::resize(0, size_of::<Self>() + size_of_val(copies));
        Value::from_object(Self {
            program,
            routine,
            copies: copies.to_vec(),
            outer,
        })
    }

    pub(super) fn invoke(self: &Arc<Self>, caller: &Arc<Frame>, args: Args) -> Outcome {
        caller.invoke((&self.program, self.routine), Some(self), args)
    }

    pub(super) fn variable(self: &Arc<Self>, name: &str) -> Option<Option<Value>> {
        let signature = self.program.signature(self.routine);
        if signature.role == Role::Macro && signature.name == name {
            return Some(Some(Value::from_dyn_object(Arc::clone(self))));
        }
        match signature.copied.iter().position(|copied| copied == name) {
            Some(index) => Some(self.copies.get(index).cloned()),
            None => self.outer.shared_variable(name),
        }
    }
}

impl Drop for Closure {
    fn drop(&mut self) {
        limits::resize(size_of::<Self>() + size_of_val(&*self.copies), 0);
        python::release(std::mem::take(&mut self.copies));
    }
}

impl fmt::Debug for Closure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<Macro '{}'>", self.program.signature(self.routine).name)
    }
}

impl Object for Closure {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn call(self: &Arc<Self>, state: &mut State, args: &[Value]) -> Outcome {
        Args::unpacked(args, |args| self.invoke(&Frame::of(state)?, args))
    }
}
