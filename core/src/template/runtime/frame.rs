//! One running routine: its arguments, the names it can see, and who called it.

use std::fmt;
use std::sync::Arc;

use minijinja::value::{Object, ObjectRepr};
use minijinja::{State, Value};
use parking_lot::Mutex;

use super::functions;
use super::macros::Closure;
use super::signature::{Role, Signature};
use crate::diagnostic::MacroFrame;
use crate::template::arguments::Args;
use crate::template::fault::{self, Fault, Outcome, raise};
use crate::template::limits::{self, Level};
use crate::template::machine::{Finished, Program};
use crate::template::native::Printed;
use crate::template::syntax::Position;
use crate::template::{Undefined, python};

/// The name under which a frame answers with itself. No template can spell it.
const FRAME: &str = "";
/// A diagnostic of endless recursion names only the innermost macros.
const SHOWN_MACROS: usize = 32;

/// What all the frames of one render share.
pub(crate) struct Render {
    pub(super) globals: Value,
    pub(crate) printed: Mutex<Printed>,
    /// Frames that hold macros which in turn hold them.
    sharing: Mutex<Vec<Arc<Frame>>>,
}

impl Render {
    pub(crate) fn new(globals: Value) -> Arc<Self> {
        Arc::new(Self {
            globals,
            printed: Mutex::default(),
            sharing: Mutex::default(),
        })
    }

    /// Breaks the circles that would keep the render alive.
    pub(crate) fn close(&self) {
        *self.printed.lock() = Printed::default();
        for frame in std::mem::take(&mut *self.sharing.lock()) {
            frame.shared.lock().clear();
        }
    }
}

pub(super) struct Frame {
    pub(super) render: Arc<Render>,
    /// The program and its routine. A call from the host has none.
    code: Option<(Arc<Program>, usize)>,
    pub(super) arguments: Vec<Option<Value>>,
    pub(super) closure: Option<Arc<Closure>>,
    caller: Option<Arc<Frame>>,
    /// Whether it or a caller runs a macro of a file.
    pub(super) is_in_macro: bool,
    /// The call that it is making.
    pub(super) position: Mutex<Position>,
    /// Its top-level variables, if it defines macros.
    shared: Mutex<Vec<(Box<str>, Value)>>,
}

pub(crate) fn run_template(render: &Arc<Render>, program: Arc<Program>) -> Outcome<Finished> {
    let mut frame = Frame::new(render);
    let routine = program.main();
    frame.code = Some((Arc::clone(&program), routine));
    let finished = program.run(routine, Value::from_object(frame));
    finished.map_err(|fault| placed(&program, &fault))
}

fn placed(program: &Program, fault: &Fault) -> Fault {
    let offset = fault.range().map_or(0, |range| range.start);
    program.script().place(fault, offset)
}

impl Frame {
    pub(super) fn new(render: &Arc<Render>) -> Self {
        Self {
            render: Arc::clone(render),
            code: None,
            arguments: Vec::new(),
            closure: None,
            caller: None,
            is_in_macro: false,
            position: Mutex::default(),
            shared: Mutex::default(),
        }
    }

    pub(super) fn of(state: &State) -> Outcome<Arc<Self>> {
        let frame = state.lookup(FRAME).and_then(|it| it.downcast_object());
        frame.ok_or_else(|| fault::fault("this can only be called while a template renders"))
    }

    /// Runs a routine in a new frame above this one.
    pub(super) fn invoke(
        self: &Arc<Self>,
        (program, routine): (&Arc<Program>, usize),
        closure: Option<&Arc<Closure>>,
        args: Args,
    ) -> Outcome {
        let signature = program.signature(routine);
        let _level = Level::enter(limits::STEPS)?;
        limits::step(&self.render.globals)?;
        let mut frame = Self::new(&self.render);
        frame.arguments = signature.bind(args)?;
        frame.code = Some((Arc::clone(program), routine));
        frame.closure = closure.cloned();
        frame.caller = Some(Arc::clone(self));
        frame.is_in_macro = self.is_in_macro || closure.is_none();

        let fault = match program.run(routine, Value::from_object(frame)) {
            Ok(finished) => return Ok(finished.into_value()),
            Err(fault) => fault,
        };
        match (fault::returned(&fault), signature.role) {
            (Some(value), Role::Macro) => Ok(value),
            (Some(value), _) => Err(fault::returning(value)),
            (None, Role::Macro) => Err(self.note_call(placed(program, &fault), signature)),
            (None, _) => Err(placed(program, &fault)),
        }
    }

    /// Adds the call that this frame made to a failure's stack of macros.
    fn note_call(&self, fault: Fault, callee: &Signature) -> Fault {
        let Some((path, line)) = self.place() else {
            return fault;
        };
        let call = MacroFrame {
            name: callee.name.clone(),
            path,
            line: Some(line),
        };
        raise(fault::to_error(&fault).map(|mut diagnostic| {
            let stack = &mut diagnostic.macro_stack;
            if stack.last() != Some(&call) {
                // The last place always goes to the outermost call.
                stack.truncate(SHOWN_MACROS - 1);
                stack.push(call.clone());
            }
            diagnostic
        }))
    }

    pub(super) fn program(&self) -> Option<&Arc<Program>> {
        self.code.as_ref().map(|(program, _)| program)
    }

    fn signature(&self) -> Option<&Signature> {
        let (program, routine) = self.code.as_ref()?;
        Some(program.signature(*routine))
    }

    pub(super) fn is_lenient(&self) -> bool {
        self.program()
            .is_some_and(|program| program.undefined == Undefined::Lenient)
    }

    fn place(&self) -> Option<(String, usize)> {
        let script = self.program()?.script();
        Some((script.path.clone(), script.line(*self.position.lock())))
    }

    /// This frame and its callers, innermost first.
    fn stack(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |frame| frame.caller.as_deref())
    }

    pub(super) fn share(self: &Arc<Self>, name: &str, value: Value) {
        let mut shared = self.shared.lock();
        if shared.is_empty() {
            limits::resize(0, size_of::<Self>());
            self.render.sharing.lock().push(Arc::clone(self));
        }
        match shared.iter_mut().find(|(known, _)| **known == *name) {
            Some((_, slot)) => *slot = value,
            None => shared.push((name.into(), value)),
        }
    }

    /// A variable as the routines defined inside this one see it.
    pub(super) fn shared_variable(&self, name: &str) -> Option<Option<Value>> {
        let shared = self.shared.lock();
        let found = shared.iter().find(|(known, _)| **known == *name);
        let found = found.map(|(_, value)| Some(value.clone()));
        drop(shared);
        found.or_else(|| self.variable(name))
    }

    /// `Some(None)` is a variable with no value, which still hides a global.
    fn variable(&self, name: &str) -> Option<Option<Value>> {
        let signature = self.signature()?;
        if let Some(slot) = signature.slot(name) {
            return self.arguments.get(slot).cloned();
        }
        if signature.hidden.iter().any(|hidden| hidden == name) {
            return Some(None);
        }
        self.closure.as_ref()?.variable(name)
    }

    fn global(&self, name: &str) -> Option<Value> {
        let globals = self.render.globals.as_object();
        let found = globals.and_then(|globals| globals.get_value_by_str(name));
        let Some(found) = found else {
            return functions::named(name);
        };
        match found.downcast_object_ref::<WithMacroStack>() {
            Some(WithMacroStack(make)) => Some(make(&self.running_macros())),
            None => Some(found),
        }
    }

    fn running_macros(&self) -> Vec<(&str, &str)> {
        let frames = self.stack();
        let routines = frames.filter_map(|frame| frame.program().zip(frame.signature()));
        let mut macros: Vec<(&str, &str)> = routines
            .filter(|(_, signature)| signature.role == Role::Macro)
            .map(|(program, signature)| (&*program.script().path, &*signature.name))
            .collect();
        macros.reverse();
        macros
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        let arguments = std::mem::take(&mut self.arguments);
        python::release((arguments, self.closure.take(), self.caller.take()));
    }
}

impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<frame>")
    }
}

impl Object for Frame {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Value> {
        if name == FRAME {
            return Some(Value::from_dyn_object(Arc::clone(self)));
        }
        let found = self.variable(name).unwrap_or_else(|| self.global(name));
        found.or_else(|| self.is_lenient().then(|| python::lenient(name)))
    }
}

/// The path and line of the call that the outermost template is making.
pub(crate) fn call_site(state: &State) -> Option<(String, usize)> {
    let frame = Frame::of(state).ok()?;
    // A call block or a loop's routine is part of the template that it is written in.
    let outermost = frame.stack().filter_map(Frame::program).last()?;
    let is_written_there = |it: &&Frame| it.program().is_some_and(|it| Arc::ptr_eq(it, outermost));
    frame.stack().find(is_written_there)?.place()
}

type FromStack = dyn Fn(&[(&str, &str)]) -> Value + Send + Sync;

struct WithMacroStack(Box<FromStack>);

/// A global that is made where it is read, from the path and name of each running macro,
/// outermost first.
pub(crate) fn with_macro_stack(
    make: impl Fn(&[(&str, &str)]) -> Value + Send + Sync + 'static,
) -> Value {
    Value::from_object(WithMacroStack(Box::new(make)))
}

impl fmt::Debug for WithMacroStack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<macro stack>")
    }
}

impl Object for WithMacroStack {}

/// The globals of the render in progress.
pub(crate) fn globals(state: &State) -> Value {
    Frame::of(state).map_or(Value::UNDEFINED, |frame| frame.render.globals.clone())
}
