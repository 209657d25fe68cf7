//! The ways into a render, and the boundary that errors and panics do not cross.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use minijinja::Value;

use super::arguments::Args;
use super::fault::{Outcome, to_error};
use super::limits::{self, Level};
use super::machine::{Form, Program};
use super::python;
use super::runtime::{self, Render};
use super::syntax::Script;
use crate::diagnostic::{Code, Diagnostic, Result};

/// A template and where it stands.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) path: &'a str,
    pub(crate) text: &'a str,
    /// The line of the file on which `text` starts.
    pub(crate) first_line: usize,
}

/// What a missing name or attribute gives in the template itself. Macros are always strict.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Undefined {
    /// Jinja's default: it prints as nothing, and most other uses are errors.
    Strict,
    /// dbt's parse phase: its attributes, items and calls are undefined too.
    Lenient,
}

/// Renders templates over a set of globals.
#[derive(Debug)]
pub(crate) struct Engine {
    pub(super) steps: u64,
}

/// Whether the text opens a Jinja tag.
pub(crate) fn has_jinja(text: &str) -> bool {
    text.match_indices('{')
        .any(|(at, _)| matches!(text.as_bytes().get(at + 1), Some(b'{' | b'%' | b'#')))
}

fn closes_tag(text: &str) -> bool {
    text.match_indices('}')
        .any(|(at, _)| text[..at].ends_with(['}', '%', '#']))
}

impl Default for Engine {
    fn default() -> Self {
        Self::new()
    }
}

impl Engine {
    pub(crate) fn new() -> Self {
        Self {
            steps: limits::STEPS,
        }
    }

    /// `globals` is asked for names after local variables and before Jinja's own functions.
    pub(crate) fn render(
        &self,
        source: Source,
        globals: &Value,
        undefined: Undefined,
    ) -> Result<String> {
        // As in dbt, such text also keeps the last line break, which Jinja would drop.
        if !has_jinja(source.text) && !closes_tag(source.text) {
            return Ok(source.text.to_owned());
        }
        self.guarded(Some(source.path), globals, |render| {
            let program = Program::compile(Script::template(source)?, Form::Text, undefined)?;
            Ok(runtime::run_template(render, program)?.text)
        })
    }

    /// dbt's rendering of YAML values. A template that prints one thing gives that value itself,
    /// read as a literal if it went through `as_bool`, `as_number` or `as_native`.
    pub(crate) fn render_native(
        &self,
        source: Source,
        globals: &Value,
        undefined: Undefined,
    ) -> Result<Value> {
        let text = source.text;
        if !has_jinja(text) && !text.contains('\r') {
            return Ok(text.strip_suffix('\n').unwrap_or(text).into());
        }
        self.guarded(Some(source.path), globals, |render| {
            let script = Script::template(source)?;
            let program = Program::compile(Arc::clone(&script), Form::Native, undefined)?;
            let text = runtime::run_template(render, program)?.text;
            let value = render.printed.lock().finish(text);
            value.map_err(|fault| script.place(&fault, 0))
        })
    }

    /// Calls a macro or a function. A macro gives what it returns, or else its text.
    pub(crate) fn call(
        &self,
        callable: &Value,
        globals: &Value,
        args: &[Value],
        kwargs: Vec<(String, Value)>,
        undefined: Undefined,
    ) -> Result<Value> {
        if undefined == Undefined::Lenient && python::is_undefined(callable) {
            return Ok(callable.clone());
        }
        let args = Args {
            positional: args,
            keywords: &kwargs,
        };
        self.guarded(None, globals, |render| {
            runtime::call_from_host(render, callable, args)
        })
    }

    fn guarded<T>(
        &self,
        path: Option<&str>,
        globals: &Value,
        work: impl FnOnce(&Arc<Render>) -> Outcome<T>,
    ) -> Result<T> {
        self.contained(path, || {
            let level = Level::enter(self.steps)?;
            let render = Render::new(globals.clone());
            let outcome = work(&render);
            render.close();
            if level.is_outermost() {
                python::collect_cycles();
            }
            outcome
        })
    }

    /// Turns faults and panics into diagnostics.
    pub(super) fn contained<T>(
        &self,
        path: Option<&str>,
        work: impl FnOnce() -> Outcome<T>,
    ) -> Result<T> {
        let panic = match catch_unwind(AssertUnwindSafe(work)) {
            Ok(outcome) => return outcome.map_err(|fault| to_error(&fault)),
            Err(panic) => panic,
        };
        let cause: &str = match panic.downcast_ref::<String>() {
            Some(cause) => cause,
            None => panic.downcast_ref().copied().unwrap_or("no cause given"),
        };
        let message = format!("the template engine failed: {cause}");
        let mut diagnostic = Diagnostic::new(Code::Internal, message)
            .with_hint("this is a fault in weirline; please report it with the template");
        diagnostic.path = path.map(str::to_owned);
        Err(diagnostic.into())
    }
}
