//! The macros that a template calls itself, as against those that its macros call.

use minijinja::State;
use minijinja::value::Object;
use parking_lot::Mutex;

use super::frame::Frame;

/// The key under which the globals give a [`CallLog`], if they want one kept. No template can spell it.
pub(crate) const CALL_LOG: &str = "\0calls";

/// Each macro once, in the order of the first calls.
#[derive(Debug, Default)]
pub(crate) struct CallLog(Mutex<Vec<Called>>);

#[derive(Debug)]
pub(crate) struct Called {
    /// `None` for a native function.
    pub(crate) path: Option<String>,
    pub(crate) name: String,
}

impl Object for CallLog {}

impl CallLog {
    pub(crate) fn add(&self, path: Option<&str>, name: &str) {
        let mut calls = self.0.lock();
        let is_same = |it: &Called| it.name == name && it.path.as_deref() == path;
        if !calls.iter().any(is_same) {
            calls.push(Called {
                path: path.map(str::to_owned),
                name: name.to_owned(),
            });
        }
    }

    pub(crate) fn take(&self) -> Vec<Called> {
        std::mem::take(&mut self.0.lock())
    }
}

pub(super) fn note(caller: &Frame, path: Option<&str>, name: &str) {
    if caller.is_in_macro {
        return;
    }
    let globals = caller.render.globals.as_object();
    let log = globals.and_then(|it| it.get_value_by_str(CALL_LOG));
    if let Some(log) = log
        .as_ref()
        .and_then(|it| it.downcast_object_ref::<CallLog>())
    {
        log.add(path, name);
    }
}

/// For a native function that stands for a macro.
pub(crate) fn note_native_call(state: &State, name: &str) {
    if let Ok(caller) = Frame::of(state) {
        note(&caller, None, name);
    }
}
